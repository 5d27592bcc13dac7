/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A port with all that the core adds to it. */
#ifndef NICAM_CORE_H
#define NICAM_CORE_H

#include "../job/job.h"
#include "../port/port.h"
#include "heap.h"
#include "inquiry.h"
#include "message.h"
#include "progress.h"
#include "team.h"
#include "when.h"

struct nicam_core {
	struct nicam_port port;
	struct nicam_job job;
	bool crowded; /* Spinning would keep the awaited rank off the CPU. */
	u64 roll_call_due; /* 0 until the first wait. Changed under the port's lock. */
	struct nicam_progress progress;
	struct nicam_teams teams;
	struct nicam_whens whens;
	struct nicam_heap heap;
	struct nicam_mail mail;
	struct nicam_desk desk;
	LIST_HEAD(, waiter) sleepers; /* Under the port's lock. Waits that have slept. */
	struct nicam_closer *closers; /* Under the port's lock. */
};

static inline struct nicam_core *nicam_core_of(struct nicam_port *port)
{
	return container_of(port, struct nicam_core, port);
}

extern __thread bool nicam_in_handler __attribute__((tls_model("initial-exec")));

/* For every public function that could wait. */
static inline int nicam_check_caller(const struct nicam_port *port)
{
	if (likely(!nicam_in_handler))
		return 0;
	return nicam_report(port, -EDEADLK, "a handler may make no call that could wait");
}

static inline int nicam_check_buffer(const struct nicam_port *port, const void *buffer,
				     size_t length)
{
	if (likely(buffer || !length))
		return 0;
	return nicam_report(port, -EINVAL, "the buffer for %zu bytes is NULL", length);
}

static inline int nicam_check_handler(const struct nicam_port *port, int index)
{
	if (likely((u32)index < NICAM_HANDLERS))
		return 0;
	return nicam_report(port, -EINVAL, "there is no handler %d; the highest is %d", index,
			    NICAM_HANDLERS - 1);
}

static inline int nicam_check_rank(const struct nicam_port *port, int rank)
{
	u32 count = nicam_acquire(&port->peer_count);

	if (likely((u32)rank < count))
		return 0;
	return nicam_report(port, -EINVAL, "there is no %s %d; the highest is %u",
			    nicam_peer_word(port), rank, count - 1);
}

#endif
