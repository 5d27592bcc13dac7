// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Naming, adding, connecting and pinging peers. */
#include <string.h>

#include "issue.h"

void nicam_port_name(const struct nicam_port *port, struct nicam_name *name)
{
	memcpy(name, &port->identity, sizeof(*name));
}

int nicam_peer_add(struct nicam_port *port, const struct nicam_name *name)
{
	struct nicam_identity identity;
	struct nicam_endpoint first;
	int index;

	memcpy(&identity, name, sizeof(identity));
	if (!identity.version || !nicam_identity_endpoint(&identity, 0, &first))
		return nicam_report(port, -EINVAL,
				    "that is not the name of a port with an address");
	if (nicam_peer_check(port, &identity, nicam_load(&port->peer_count)))
		return -EPROTO;

	nicam_lock(port);
	index = nicam_peer_find(port, identity.key);
	if (index < 0)
		index = nicam_peer_enter(port, &identity);
	nicam_unlock(port);
	if (index < 0)
		return nicam_report(port, index, "the port has room for %u peers, and no more",
				    port->peer_room - 1);
	return index;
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
