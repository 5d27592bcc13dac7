// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "inbox.h"
#include "meet.h"
#include "parcel.h"

#define CHECK_INTERVAL (100 * NICAM_MILLISECOND)

/* A parcel that is lost is like a frame that is: first contact tries again. */
static void send_station(struct nicam_port *port, struct nicam_conn *conn, bool is_answer)
{
	struct nicam_label label = { .key = port->entries[conn->index].identity.key,
				     .giver = conn->index,
				     .is_answer = is_answer,
				     .giver_key = port->identity.key,
				     .giver_tag = port->node.tag };

	nicam_parcel_send(port, conn->tag, label,
			  &(struct nicam_parcel){ .count = 1, .fds = { port->node.station_fd } });
}

void nicam_meet_offer(struct nicam_port *port, struct nicam_conn *conn)
{
	send_station(port, conn, false);
}

static int add_neighbour(struct nicam_port *port, struct nicam_conn *conn,
			 const struct nicam_label *label, int fd)
{
	struct nicam_node *node = &port->node;
	u32 index = node->count + node->met;
	struct nicam_station *station;

	if (index == node->room)
		return -ENOSPC;
	station = nicam_map(fd, 0, sizeof(*station));
	if (!station)
		return -errno;
	node->neighbours[index] = (struct nicam_neighbour){ .rank = conn->index,
							    .index_there = label->giver,
							    .station = station,
							    .tag = label->giver_tag };
	nicam_release(&node->met, node->met + 1);
	conn->tag = label->giver_tag;
	conn->frame_size = port->frame_size;
	/* Pairs with senders, which take no lock for a neighbour. */
	nicam_release(&port->entries[conn->index].neighbour, (int)index);
	nicam_conn_go_live(port, conn);
	return 0;
}

static void take_station(struct nicam_port *port, const struct nicam_label *label,
			 const struct nicam_parcel *parcel)
{
	int index = nicam_peer_find(port, label->giver_key), error = 0;
	struct nicam_conn *conn = index > 0 ? port->entries[index].conn : NULL;

	if (!conn || conn->error)
		return;
	if (conn->state != NICAM_CONN_LIVE)
		error = parcel->status ?:
				parcel->count != 1 ?
				-EPROTO :
				add_neighbour(port, conn, label, parcel->fds[0]);
	if (error)
		nicam_conn_fail(port, conn, error);
	else if (!label->is_answer && conn->tag)
		send_station(port, conn, true);
}

void nicam_meet_receive(struct nicam_port *port)
{
	struct nicam_parcel parcel;
	struct nicam_label label;

	while (nicam_parcel_collect(port, &label, &parcel)) {
		take_station(port, &label, &parcel);
		nicam_parcel_close(&parcel);
	}
}

/* A sender that dies between claiming its room and filling it stops that ring for good. */
static bool is_jammed(struct nicam_port *port, struct nicam_neighbour *neighbour)
{
	u64 jam = 0;

	for (int kind = 0; kind < NICAM_RINGS; kind++) {
		struct nicam_ring *ring = &neighbour->station->inbox.rings[kind];
		u64 head = nicam_load(&ring->head);

		if (nicam_load(&ring->tail) != head && !nicam_ring_peek(ring))
			jam += head + 1;
	}
	if (!jam || jam != neighbour->jam)
		neighbour->jammed_at = nicam_now();
	neighbour->jam = jam;
	return nicam_now() - neighbour->jammed_at > port->settings.timeout;
}

int nicam_meet_check(struct nicam_port *port, u32 peer)
{
	const struct nicam_entry *entry = &port->entries[peer];
	struct nicam_conn *conn = entry->conn;

	if (entry->neighbour < (int)port->node.count)
		return 0;
	if (!conn->error && nicam_now() >= conn->retry_at) {
		conn->retry_at = nicam_now() + CHECK_INTERVAL;
		if (!nicam_node_is_alive(port, entry->neighbour))
			nicam_conn_fail(port, conn, -ECONNRESET);
		else if (is_jammed(port, &port->node.neighbours[entry->neighbour]))
			nicam_conn_fail(port, conn, -EIO);
	}
	return conn->error;
}
