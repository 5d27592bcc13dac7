// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "port.h"

struct nicam_conn *nicam_conn_get(struct nicam_port *port, u32 index)
{
	struct nicam_entry *entry = &port->entries[index];
	struct nicam_conn *conn = entry->conn;

	if (likely(conn))
		return conn;
	conn = calloc(1, sizeof(*conn));
	if (!conn)
		return NULL;
	conn->index = index;
	conn->frame_size = port->frame_size;
	conn->state = entry->neighbour == NICAM_REMOTE ? NICAM_CONN_IDLE : NICAM_CONN_LIVE;
	for (int lane = 0; lane < NICAM_LANES; lane++) {
		conn->queues[lane].conn = conn;
		conn->queues[lane].lane = lane;
		conn->queues[lane].waits_seen = nicam_load(&port->outbox.waits) - 1;
		STAILQ_INIT(&conn->queues[lane].backlog);
		STAILQ_INIT(&conn->queues[lane].unanswered);
	}
	entry->conn = conn;
	return conn;
}

/* Keys are random, and the table is at most half full. */
static u32 *find_place(const struct nicam_port *port, u64 key)
{
	u32 size = 2 * port->peer_room, place = key % size;

	while (port->by_key[place] && port->entries[port->by_key[place] - 1].identity.key != key)
		place = (place + 1) % size;
	return &port->by_key[place];
}

int nicam_peer_find(const struct nicam_port *port, u64 key)
{
	return (int)*find_place(port, key) - 1;
}

int nicam_peer_enter(struct nicam_port *port, const struct nicam_identity *identity)
{
	u32 index = port->peer_count;

	if (index == port->peer_room)
		return -ENOSPC;
	port->entries[index].identity = *identity;
	port->entries[index].neighbour = NICAM_REMOTE;
	*find_place(port, identity->key) = index + 1;
	nicam_release(&port->peer_count, index + 1);
	return (int)index;
}

int nicam_peer_check(struct nicam_port *port, const struct nicam_identity *identity, u32 index)
{
	if (identity->version == NICAM_WIRE_VERSION)
		return 0;
	return nicam_report(
		port, -EPROTO,
		"%s %u speaks protocol version %u, and this library version %u; use one release of nicam everywhere",
		nicam_peer_word(port), index, identity->version, NICAM_WIRE_VERSION);
}

void nicam_conn_go_live(struct nicam_port *port, struct nicam_conn *conn)
{
	if (conn->state != NICAM_CONN_IDLE)
		TAILQ_REMOVE(&port->contacts, conn, contact_link);
	conn->state = NICAM_CONN_LIVE;
	port->events |= NICAM_EVENT_SENT;
}

static void explain(struct nicam_port *port, struct nicam_conn *conn, int error)
{
	const char *word = nicam_peer_word(port);
	char theirs[256], ours[256];

	if (error == -EFAULT) {
		nicam_say(port, "%s %u refused an operation outside its memory; was it freed?",
			  word, conn->index);
	} else if (error == -ECONNABORTED) {
		nicam_say(port, "%s %u cannot answer, since an operation of its was refused here",
			  word, conn->index);
	} else if (error == -EPROTONOSUPPORT) {
		nicam_say(
			port,
			"of this port and %s %u, only one is on the verbs board; set NICAM_BOARD alike",
			word, conn->index);
	} else if (error != -ETIMEDOUT) {
		nicam_say(port, "cannot send to %s %u: %s", word, conn->index, strerror(-error));
	} else if (conn->state == NICAM_CONN_LIVE) {
		nicam_say(
			port,
			"no answer from %s %u at %s for %llu s; is its node or its link down? See NICAM_TIMEOUT in nicam(7).",
			word, conn->index, nicam_endpoint_text(&conn->path.remote, theirs),
			port->settings.timeout / NICAM_SECOND);
	} else {
		nicam_identity_text(&port->entries[conn->index].identity, theirs, sizeof(theirs));
		nicam_identity_text(&port->identity, ours, sizeof(ours));
		nicam_say(
			port,
			"no answer from %s %u at %s to %s for %llu s; is UDP blocked? See NICAM_PORTS in nicam(7).",
			word, conn->index, theirs, ours, conn->waited / NICAM_SECOND);
	}
}

void nicam_conn_fail(struct nicam_port *port, struct nicam_conn *conn, int error)
{
	if (conn->error)
		return;
	if (!port->board->peer_lose || !port->board->peer_lose(port, conn, error))
		explain(port, conn, error);
	conn->error = error;
	/* For good, so that no later transfer to a neighbour goes round the error. */
	nicam_release(&port->entries[conn->index].backlog, port->entries[conn->index].backlog + 1);
	port->lost_peers++;
	nicam_port_fail(port, error);
}
