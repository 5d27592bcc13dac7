// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "board.h"

#define FEEDBACK_MAX 64

static void push(struct sim_queue *queue, struct sim_packet *packet)
{
	packet->next = NULL;
	if (queue->count++)
		queue->tail->next = packet;
	else
		queue->head = packet;
	queue->tail = packet;
}

static struct sim_packet *pop(struct sim_queue *queue)
{
	struct sim_packet *packet = queue->head;

	queue->head = packet->next;
	queue->count--;
	return packet;
}

struct nicam_state *nicam_board_state(nicam_ctx *port, struct nicam_rx *rx)
{
	return port->state;
}

struct nicam_mapped *nicam_board_mapped(nicam_ctx *port, struct nicam_rx *rx)
{
	return port->mapped;
}

struct nicam_peer *nicam_board_peer(nicam_ctx *port, struct nicam_rx *rx, u32 index)
{
	return index < port->nodes && port->peers[index] ? &port->peers[index]->rx : NULL;
}

static void *locate(struct nicam_port *port, u64 address, u32 length)
{
	u64 number = address >> NICAM_SEGMENT_SHIFT;
	u64 offset = address - SIM_ADDRESS(number, 0);

	if (number >= SIM_SEGMENTS || !port->segments[number].bytes ||
	    offset + length > port->segments[number].size)
		return NULL;
	return port->segments[number].bytes + offset;
}

void *nicam_board_object(nicam_ctx *port, struct nicam_rx *rx, u64 address, u32 size)
{
	sim_check(address % size == 0);
	return locate(port, address, size);
}

bool nicam_board_write(nicam_ctx *port, struct nicam_rx *rx, u64 address, const void *from,
		       u32 length)
{
	void *to = locate(port, address, length);

	if (to)
		memcpy(to, from, length);
	return to;
}

bool nicam_board_read(nicam_ctx *port, struct nicam_rx *rx, u64 address, void *to, u32 length)
{
	const void *from = locate(port, address, length);

	if (from)
		memcpy(to, from, length);
	return from;
}

void nicam_board_copy_in(void *area, u32 size, u32 offset, const void *from, u32 length)
{
	sim_check((u64)offset + length <= size);
	memcpy((u8 *)area + offset, from, length);
}

void nicam_board_copy_out(void *area, u32 size, u32 offset, void *to, u32 length)
{
	sim_check((u64)offset + length <= size);
	memcpy(to, (u8 *)area + offset, length);
}

static void send_frame(struct nicam_port *port, u32 index, const void *bytes, u32 length)
{
	struct sim_peer *peer = port->peers[index];

	sim_check(length % 8 == 0 && length <= peer->rx.frame_size);
	sim_network_send(&port->link, &peer->port->link, bytes, length);
}

void nicam_board_send(nicam_ctx *port, struct nicam_rx *rx, u32 peer, u32 length)
{
	send_frame(port, peer, &rx->out, length);
}

bool nicam_board_feedback(nicam_ctx *port, struct nicam_rx *rx, const struct nicam_frame *frame,
			  u32 length)
{
	struct sim_packet *copy;

	if (port->feedback.count >= FEEDBACK_MAX && !port->peers[rx->peer]->tx.lossless)
		return false;
	copy = sim_packet_new(&port->peers[rx->peer]->port->link, &port->link, frame, length);
	copy->arrived = sim_now();
	push(&port->feedback, copy);
	return true;
}

struct nicam_nic_message *nicam_board_nic_message(nicam_ctx *port, struct nicam_rx *rx)
{
	return &port->message;
}

void nicam_board_nic_run(nicam_ctx *port, struct nicam_rx *rx)
{
	sim_check(port->mapped->nic[rx->handler].busy);
	port->run_handler(port, rx->handler, &port->message);
}

u64 nicam_board_now(nicam_ctx *port)
{
	return sim_now();
}

void nicam_board_transmit(nicam_ctx *port, struct nicam_tx_peer *peer,
			  struct nicam_tx_frame *const *frames, u32 count, bool cautious)
{
	u32 bytes = 0;

	for (u32 i = 0; i < count; i++) {
		sim_check(frames[i]->length == frames[0]->length ||
			  (i == count - 1 && frames[i]->length < frames[0]->length));
		bytes += frames[i]->length;
		send_frame(port, peer->index, frames[i]->data, frames[i]->length);
	}
	sim_check(count && count <= NICAM_BATCH_FRAMES && bytes <= NICAM_BATCH_BYTES);
}

void nicam_board_complete(nicam_ctx *port, u32 slot, int status, const void *reply, u32 length)
{
	port->complete(port, slot, status, reply, length);
	port->woken = true;
}

static void take_feedback(struct nicam_port *port)
{
	while (port->feedback.count && !port->stopped) {
		struct sim_packet *packet = pop(&port->feedback);
		const struct nicam_header *header = sim_header(packet);

		nicam_tx_feedback(&port->tx, &port->peers[header->peer]->tx, header, packet->length,
				  packet->arrived);
		free(packet);
	}
}

static void ring_alarm(void *argument);

static void serve(struct nicam_port *port)
{
	if (port->stopped)
		return;
	take_feedback(port);
	do {
		if (port->woken && port->run)
			port->run(port);
		if (port->woken && port->run_member)
			port->run_member(port);
		port->woken = false;
		nicam_tx_run(&port->tx, sim_now());
	} while (port->woken);

	if (port->tx.deadline < port->alarm) {
		sim_check(port->tx.deadline > sim_now());
		port->alarm = port->tx.deadline;
		sim_after(port->alarm - sim_now(), ring_alarm, port);
	}
}

/* Events cannot be cancelled, so one that an earlier alarm replaced is ignored. */
static void ring_alarm(void *argument)
{
	struct nicam_port *port = argument;

	if (port->alarm != sim_now())
		return;
	port->alarm = NICAM_NEVER;
	serve(port);
}

struct nicam_rx *sim_port_begin(void)
{
	static struct nicam_rx rx;

	nicam_receive_begin(&rx);
	return &rx;
}

/* A run takes consecutive frames of one sender, as from a device that merges them. */
static void receive_run(struct nicam_port *port)
{
	struct sim_link *from = port->arrivals.head->from;
	struct nicam_rx *rx = sim_port_begin();

	while (port->arrivals.count && port->arrivals.head->from == from) {
		struct sim_packet *packet = pop(&port->arrivals);
		bool stray;

		rx->source = packet->source;
		stray = nicam_receive(port, rx, (void *)packet->bytes, packet->length) ==
			NICAM_STRAY;
		sim_check(stray || !packet->corrupt);
		port->corrupt_frames += packet->corrupt;
		nicam_count(port->mapped, strays, stray);
		free(packet);
		take_feedback(port);
	}
	if (nicam_receive_end(port, rx))
		port->woken = true;
}

void sim_port_receive(struct nicam_port *port)
{
	while (port->arrivals.count)
		receive_run(port);
	serve(port);
}

static void receive(void *port)
{
	sim_port_receive(port);
}

void sim_port_queue(struct sim_packet *packet)
{
	push(&((struct nicam_port *)packet->to)->arrivals, packet);
}

static void deliver(struct sim_packet *packet)
{
	struct nicam_port *port = (struct nicam_port *)packet->to;

	sim_port_queue(packet);
	if (!port->lag)
		receive(port);
	else if (port->arrivals.count == 1)
		sim_after(sim_below(port->lag), receive, port);
}

static void open_port(struct nicam_port *port, u32 frame_size)
{
	port->link.address.ip[2] = __builtin_bswap32(0xffff);
	port->link.address.ip[3] = __builtin_bswap32(10 << 24 | port->node);
	port->link.address.port = sim_random();
	port->link.deliver = deliver;
	port->state = sim_allocate(sizeof(*port->state));
	port->state->key = sim_random();
	port->state->frame_size = frame_size;
	port->mapped = sim_allocate(sizeof(*port->mapped));
	port->peers = sim_allocate(port->nodes * sizeof(*port->peers));
	port->alarm = NICAM_NEVER;
	port->tx = (struct nicam_tx){
		.ctx = port,
		.mapped = port->mapped,
		.slot_size = frame_size,
		.timeout = SIM_TIMEOUT,
		.deadline = NICAM_NEVER,
	};
}

struct nicam_port *sim_ports_open(u32 nodes, u32 frame_size)
{
	struct nicam_port *ports = sim_allocate(nodes * sizeof(*ports));

	for (u32 node = 0; node < nodes; node++) {
		ports[node].node = node;
		ports[node].nodes = nodes;
		open_port(&ports[node], frame_size);
	}
	return ports;
}

void *sim_port_add_segment(struct nicam_port *port, u32 segment, u64 size)
{
	void *bytes;

	sim_check(!posix_memalign(&bytes, NICAM_RING_CELL, size));
	port->segments[segment] = (struct sim_segment){ bytes, size };
	return memset(bytes, 0, size);
}

void sim_port_add_slots(struct nicam_port *port)
{
	port->tx.frames = sim_allocate(SIM_SLOTS * sizeof(*port->tx.frames));
	port->tx.slots = sim_allocate(SIM_SLOTS * port->tx.slot_size);
	port->tx.slot_count = SIM_SLOTS;
}

void sim_port_connect(struct nicam_port *port, struct nicam_port *other)
{
	struct sim_peer *peer = sim_allocate(sizeof(*peer));
	u32 index = sim_port_index(port, other->node);

	nicam_peer_init(&peer->rx, other->state->key, sim_port_index(other, port->node),
			port->state->frame_size, &other->link.address);
	nicam_tx_peer_init(&peer->tx, &peer->rx, index);
	peer->rx.live = 1;
	peer->port = other;
	port->peers[index] = peer;
}

void sim_port_wake(struct nicam_port *port)
{
	port->woken = true;
	serve(port);
}

void sim_port_stop(struct nicam_port *port)
{
	port->stopped = true;
}

void sim_port_continue(struct nicam_port *port)
{
	port->stopped = false;
	sim_port_wake(port);
}
