// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "issue.h"

#define BACKLOG_MAX 1024

static bool has_room(struct nicam_core *core, void *argument)
{
	const struct nicam_entry *entry = argument;

	return nicam_load(&entry->backlog) < BACKLOG_MAX;
}

void nicam_issue_lock(struct nicam_core *core, int rank)
{
	struct nicam_entry *entry = &core->port.entries[rank];

	if (unlikely(!has_room(core, entry)) && !nicam_in_handler)
		nicam_await(core, has_room, entry, false);
	nicam_lock(&core->port);
}

int nicam_issue_locked(struct nicam_core *core, int rank, struct nicam_transfer *transfers,
		       u32 count, bool urgent)
{
	u64 batched_at;
	int error;

	nicam_issue_lock(core, rank);
	batched_at = core->port.outbox.batched_at;
	error = nicam_outbox_submit(&core->port, rank, NICAM_LANE_REQUEST, transfers, count,
				    urgent);
	/* A caller that sends batches polls too, and the thread would only compete for its CPU. */
	if (unlikely(core->port.outbox.batched_at != batched_at) &&
	    !pthread_equal(pthread_self(), core->progress.thread))
		nicam_store(&core->progress.attended_at, core->port.outbox.batched_at);
	nicam_leave(core);
	return error;
}

/* What has left the backlog has been copied, unless the board moves it by itself. */
int nicam_test_sources(struct nicam_port *port, int rank)
{
	int result = nicam_check_rank(port, rank);
	const struct nicam_conn *conn;

	if (result)
		return result;
	nicam_lock(port);
	conn = port->entries[rank].conn;
	result = !port->entries[rank].backlog && !(conn && conn->queues[NICAM_LANE_REQUEST].runs);
	if (conn && conn->error)
		result = conn->error;
	nicam_unlock(port);
	return result;
}
