/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What workload.c needs of an interface. Each call checks its own results, and ends the rank. */
#ifndef NICAM_WORKLOAD_H
#define NICAM_WORKLOAD_H

#include "../lib/case.h"

#define NOBODY (-1)

/* Sets rank and size. No message will be longer than longest. */
void interface_start(size_t longest);
void interface_finish(void);
void interface_abort(int status);

/* Sends and receives at once. The two ranks of a message are adjacent, or one of them is 0. */
void interface_pass(int to, const void *out, int from, void *in, size_t length);

/* A collective. */
uint64_t interface_sum(uint64_t value);

/* A collective, of what only this interface has. Rounds count from 0. */
void interface_exercise(uint64_t round);

/* These wait for a message and leave it: one from any rank, and by polling one from that rank. */
void interface_await_any(void);
void interface_poll_for(int from);

#endif
