/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_RANKS_H
#define RUN_RANKS_H

#include <sys/types.h>

#include "plan.h"

/* Why a rank never reached its program. */
struct start_error {
	const char *step; /* NULL if it was the exec itself */
	int error;
};

/* Notes the limits and signal mask that ranks inherit, so it runs before either is changed. */
void ranks_prepare(const struct plan *plan);

int ranks_start(const struct plan *plan, int rank);

/* Returns the rank that had @pid, which has been reaped, or -1 if it was another process. */
int ranks_forget(pid_t pid);

int ranks_running(void);

/* Signals the ranks and all that they started. */
void ranks_signal(int signo);

/* For a rank that has exited: NULL if it did reach its program. */
const struct start_error *ranks_start_error(int rank);

#endif
