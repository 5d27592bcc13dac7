// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Standard input, which the nodes of a job share line by line. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "../csp/failure.h"
#include "input.h"

static int input_lock;

/* Takes a line and no more, so that the next goes to whichever node asks for it. */
static ssize_t read_line(void *cookie, char *line, size_t room)
{
	size_t length = 0;
	ssize_t got;

	if (TEMP_FAILURE_RETRY(lockf(input_lock, F_LOCK, 0)))
		return -1;
	do
		got = TEMP_FAILURE_RETRY(read(STDIN_FILENO, line + length, 1));
	while (got > 0 && line[length++] != '\n' && length < room);
	if ((got <= 0 || line[length - 1] == '\n') && lockf(input_lock, F_ULOCK, 0))
		return -1;
	return length ? (ssize_t)length : got;
}

void nicam_input_share(int lock)
{
	input_lock = lock;
	stdin = fopencookie(NULL, "r", (cookie_io_functions_t){ .read = read_line });
	if (!stdin)
		nicam_fail("no memory for standard input");
	stdin->_fileno = STDIN_FILENO;
}
