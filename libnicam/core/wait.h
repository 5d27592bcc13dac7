/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_WAIT_H
#define NICAM_WAIT_H

#include "core.h"

/*
 * Keeps the port moving and runs handlers until done() says so. It wakes for puts
 * if memory is set.
 */
void nicam_await(struct nicam_core *core, bool (*done)(struct nicam_core *, void *), void *argument,
		 bool memory);

int nicam_await_pending(struct nicam_core *core, struct nicam_request *request);

static inline int nicam_await_request(struct nicam_core *core, struct nicam_request *request)
{
	return nicam_acquire(&request->pending) ? nicam_await_pending(core, request) :
						  request->status;
}

/* Under the lock. */
void nicam_waits_describe(struct nicam_core *core, struct nicam_inquiry *inquiry);

#endif
