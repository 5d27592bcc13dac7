/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the work queue's handler and its users share. */
#ifndef WORK_QUEUE_H
#define WORK_QUEUE_H

#include <stdint.h>

#define QUEUE_ROOM 1024

struct task {
	uint64_t first, end;
};

struct queue {
	uint64_t taken, added;
	uint64_t total; /* Of the results. */
	struct task tasks[QUEUE_ROOM];
};

/*
 * One message hands in a result and asks for more. The reply is a task, or empty
 * if none is left.
 */
struct queue_request {
	uint64_t has_result, result;
};

extern const struct nicam_nic_handler work_queue;

#endif
