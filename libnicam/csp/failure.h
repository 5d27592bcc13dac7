/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_FAILURE_H
#define NICAM_FAILURE_H

#include "process.h"

/* From then on, messages start with this node's number. */
void nicam_failure_name_node(int node);

/* Catches overflows into a guard: the first for the caller's thread too, the second for others. */
void nicam_failure_watch(void);
void nicam_failure_watch_thread(void);

/* For the running process. */
NICAM_ASIDE void nicam_failure_check_stack(const struct nicam_process *process);

/* For when no process can ever run again. */
void nicam_failure_deadlock(void) __attribute__((noreturn));

#endif
