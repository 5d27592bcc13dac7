/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_PROGRAM_H
#define RUN_PROGRAM_H

#include <stdbool.h>

#include "plan.h"

#define PROGRAM_NEVER_JOINED \
	"exited without joining the job, though it has channels; build its program with conc.h"

/* The program as the user wrote it. */
const char *program_name(const struct plan *plan, int rank);

/* Sets a variable for the program. Returns as setenv() does. */
int program_export(const char *name, int value);

/* Replaces this process with the rank's program. Returns only on failure, with errno set. */
void program_exec(const struct plan *plan, int rank);

/* The exit status for a program_exec() that failed with @error. */
int program_exec_status(int error);

#endif
