// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A silent node is missed only if it is spoken to, and a wait on memory speaks to nobody. So it
 * pings the ranks that the port is in contact with. Since start-up, those contacts span all nodes.
 */
#include "roll_call.h"

#define CALLS_PER_TIMEOUT 8

static bool is_in_contact(struct nicam_port *port, u32 rank)
{
	const struct nicam_entry *entry = &port->entries[rank];

	return entry->neighbour == NICAM_REMOTE && entry->conn && !entry->conn->error &&
	       entry->conn->state == NICAM_CONN_LIVE &&
	       !nicam_load(&nicam_port_peer(port, rank)->refused);
}

/* Only ranks are called: the peers of a port without a job are free to leave. */
void nicam_roll_call(struct nicam_core *core, u64 now)
{
	struct nicam_port *port = &core->port;

	nicam_lock(port);
	for (u32 rank = 0; core->roll_call_due && rank < port->size; rank++) {
		if (is_in_contact(port, rank))
			nicam_outbox_ping(port, rank,
					  (struct nicam_transfer){ .code = NICAM_OP_END });
	}
	nicam_store(&core->roll_call_due, now + port->settings.timeout / CALLS_PER_TIMEOUT);
	nicam_leave(core);
}
