// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "core.h"

struct triggered {
	TAILQ_ENTRY(triggered) link;
	u64 threshold;
	u32 rank;
	u32 count;
	struct nicam_transfer transfers[2];
};

/* One counter's operations, in rising order of threshold, so a pass reads each counter once. */
struct nicam_watch {
	LIST_ENTRY(nicam_watch) link;
	const u64 *counter;
	TAILQ_HEAD(triggered_list, triggered) waiting;
};

static struct nicam_watch *get_watch(struct nicam_whens *whens, const u64 *counter)
{
	struct nicam_watch *watch;

	LIST_FOREACH(watch, &whens->watches, link) {
		if (watch->counter == counter)
			return watch;
	}
	watch = malloc(sizeof(*watch));
	if (!watch)
		return NULL;
	watch->counter = counter;
	TAILQ_INIT(&watch->waiting);
	LIST_INSERT_HEAD(&whens->watches, watch, link);
	nicam_store(&whens->count, whens->count + 1);
	return watch;
}

static void insert(struct nicam_watch *watch, struct triggered *added)
{
	struct triggered *before;

	TAILQ_FOREACH_REVERSE(before, &watch->waiting, triggered_list, link) {
		if (before->threshold <= added->threshold) {
			TAILQ_INSERT_AFTER(&watch->waiting, before, added, link);
			return;
		}
	}
	TAILQ_INSERT_HEAD(&watch->waiting, added, link);
}

int nicam_when_add(struct nicam_core *core, const struct nicam_when *when, int rank,
		   const struct nicam_transfer *transfers, u32 count)
{
	struct nicam_port *port = &core->port;
	struct nicam_watch *watch = NULL;
	struct triggered *added;

	if (!when || !when->counter == !when->team || (uintptr_t)when->counter % sizeof(u64) ||
	    (when->team && when->team->core != core))
		return nicam_report(
			port, -EINVAL,
			"a trigger is either an aligned counter or a team of this port");
	added = malloc(sizeof(*added));
	nicam_lock(port);
	if (added)
		watch = get_watch(&core->whens,
				  when->team ? &when->team->completed : (const u64 *)when->counter);
	if (!watch) {
		nicam_unlock(port);
		free(added);
		return nicam_report(port, -ENOMEM, "no memory for a triggered operation");
	}
	added->threshold = when->team ? when->team->started : when->threshold;
	added->rank = rank;
	added->count = count;
	memcpy(added->transfers, transfers, count * sizeof(*transfers));
	nicam_request_hold(transfers->request);
	insert(watch, added);
	nicam_progress_listen(core);
	nicam_leave(core);
	return 0;
}

/* Sends the operations that are due, or with an error ends them all. */
static void release(struct nicam_core *core, struct nicam_watch *watch, int error)
{
	u64 value = error ? UINT64_MAX : nicam_acquire(watch->counter);
	struct nicam_port *port = &core->port;
	struct triggered *due = TAILQ_FIRST(&watch->waiting), *next;

	if (due && due->threshold > value)
		return;
	for (; due && due->threshold <= value; due = next) {
		next = TAILQ_NEXT(due, link);
		TAILQ_REMOVE(&watch->waiting, due, link);
		nicam_request_release(
			due->transfers->request,
			error ?:
				nicam_outbox_submit(port, due->rank, NICAM_LANE_REQUEST,
						    due->transfers, due->count, false));
		port->events |= NICAM_EVENT_SENT;
		nicam_note_activity(port);
		free(due);
	}
	if (!error)
		nicam_outbox_flush(port);
	if (due)
		return;
	LIST_REMOVE(watch, link);
	nicam_store(&core->whens.count, core->whens.count - 1);
	free(watch);
}

void nicam_whens_fire(struct nicam_core *core)
{
	struct nicam_watch *watch, *next;

	for (watch = LIST_FIRST(&core->whens.watches); watch; watch = next) {
		next = LIST_NEXT(watch, link);
		release(core, watch, nicam_job_failure(&core->port));
	}
}

void nicam_whens_cancel(struct nicam_core *core, const void *start, size_t length)
{
	struct nicam_watch *watch, *next;

	nicam_whens_fire(core);
	for (watch = LIST_FIRST(&core->whens.watches); watch; watch = next) {
		next = LIST_NEXT(watch, link);
		if ((uintptr_t)watch->counter - (uintptr_t)start < length)
			release(core, watch, -ECANCELED);
	}
}

/* The requests may be gone by now. */
void nicam_whens_stop(struct nicam_core *core)
{
	struct nicam_watch *watch, *next;

	for (watch = LIST_FIRST(&core->whens.watches); watch; watch = next) {
		struct triggered *waiting;

		next = LIST_NEXT(watch, link);
		TAILQ_FOREACH(waiting, &watch->waiting, link)
			waiting->transfers->request = NULL;
		release(core, watch, -ECANCELED);
	}
}
