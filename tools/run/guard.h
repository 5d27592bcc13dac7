/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_GUARD_H
#define RUN_GUARD_H

#include <signal.h>

/*
 * Returns in a new process, the supervisor, with SIGCHLD and the signals that end a job blocked
 * and listed in @signals. The caller stays behind as the guard, and exits as the supervisor does.
 */
void guard_fork(sigset_t *signals);

#endif
