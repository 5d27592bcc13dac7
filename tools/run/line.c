// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "line.h"

static int open_temporary(void)
{
	const char *directory = getenv("TMPDIR");
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/nicam_run.XXXXXX",
		 directory && *directory ? directory : "/tmp");
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return -errno;
	unlink(path);
	return fd;
}

static int spill(struct line *line, const char *text, size_t length)
{
	const struct iovec pieces[] = { { line->rest, line->length }, { (char *)text, length } };
	ssize_t total = line->length + length;

	if (!line->spilled)
		line->file = open_temporary();
	if (line->file < 0)
		return line->file;
	if (pwritev(line->file, pieces, 2, line->spilled) != total) {
		if (!line->spilled)
			close(line->file);
		return -ENOSPC;
	}
	line->spilled += total;
	line->length = 0;
	return 0;
}

int line_append(struct line *line, const char *text, size_t length)
{
	if (length > sizeof(line->rest) - line->length)
		return spill(line, text, length);
	memcpy(line->rest + line->length, text, length);
	line->length += length;
	return 0;
}

void line_drain(struct line *line, void (*consume)(void *context, const char *text, size_t length),
		void *context)
{
	char piece[LINE_MEMORY];

	for (off_t done = 0; done < line->spilled;) {
		off_t left = line->spilled - done;
		ssize_t length =
			pread(line->file, piece, left < LINE_MEMORY ? left : LINE_MEMORY, done);

		if (length <= 0)
			break;
		consume(context, piece, length);
		done += length;
	}
	if (line->spilled)
		close(line->file);
	consume(context, line->rest, line->length);
	line->spilled = 0;
	line->length = 0;
}
