// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finds and starts a rank's program. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "program.h"

#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127

const char *program_name(const struct plan *plan, int rank)
{
	return plan->argv[0] ?: plan->nif->nodes[rank].program;
}

static bool find_beside(const char *file, const char *name, char path[PATH_MAX])
{
	const char *slash = strrchr(file, '/');
	int length = slash ? snprintf(path, PATH_MAX, "%.*s/%s", (int)(slash - file), file, name) :
			     snprintf(path, PATH_MAX, "./%s", name);
	struct stat status;

	return name[0] != '/' && length < PATH_MAX && !stat(path, &status) &&
	       S_ISREG(status.st_mode);
}

void program_exec(const struct plan *plan, int rank)
{
	const char *name = program_name(plan, rank);
	char path[PATH_MAX];

	if (plan->argv[0]) {
		execvp(name, plan->argv);
		return;
	}
	if (find_beside(plan->nif_path, name, path))
		name = path;
	execlp(name, name, NULL);
}

int program_exec_status(int error)
{
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

int program_export(const char *name, int value)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", value);
	return setenv(name, text, 1);
}
