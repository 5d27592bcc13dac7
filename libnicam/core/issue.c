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
	if (unlikely(core->port.outbox.batched_at != batched_at) && !nicam_in_handler)
		nicam_store(&core->progress.attended_at, core->port.outbox.batched_at);
	nicam_leave(core);
	return error;
}

/* A transfer leaves its backlog when first contact has been made. */
int nicam_connect(struct nicam_port *port, int rank)
{
	struct nicam_request request;
	struct nicam_transfer nothing = { .code = NICAM_OP_END, .request = &request };
	int error = nicam_issue_check(port, rank, &request);

	if (error || nicam_acquire(&port->entries[rank].neighbour) != NICAM_REMOTE)
		return error;
	return nicam_issue_and_wait(port, &request, nicam_issue(port, rank, &nothing, 1, true));
}

int nicam_ping(struct nicam_port *port, int rank)
{
	int error = nicam_check_rank(port, rank);

	if (error)
		return error;
	nicam_lock(port);
	nicam_outbox_ping(port, rank, (struct nicam_transfer){ .code = NICAM_OP_END });
	error = port->entries[rank].conn ? port->entries[rank].conn->error : 0;
	nicam_leave(nicam_core_of(port));
	return error;
}
