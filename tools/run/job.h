/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_JOB_H
#define RUN_JOB_H

#include <signal.h>

#include "plan.h"

/* Runs the job to its end and returns its exit status. @signals is guard_fork()'s list. */
int job_run(const struct plan *plan, const sigset_t *signals);

#endif
