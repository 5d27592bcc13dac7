// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <string.h>

#include "firmware/ring.h"
#include "rank.h"

#define REPLY_SLOTS 64

struct sim_slot {
	struct sim_slot *next;
	struct sim_fetch *fetches, **last_fetch;
	u32 node, lane;
	u32 length, reply_length;
	bool posted;
};

struct sim_route {
	struct sim_slot *open[NICAM_LANES];
	u64 tickets;
};

_Static_assert(NICAM_TICKETS == 64, "a word has a bit for each ticket");

static u8 *slot_bytes(struct sim_rank *rank, struct sim_slot *slot)
{
	return rank->port->tx.slots + (slot - rank->slots) * rank->port->tx.slot_size;
}

static void free_slot(struct sim_rank *rank, struct sim_slot *slot)
{
	slot->next = rank->free_slots[slot->lane];
	rank->free_slots[slot->lane] = slot;
}

static void post(struct sim_rank *rank, u32 node, u32 lane, u16 flags)
{
	struct sim_slot *slot = rank->routes[node].open[lane];
	struct nicam_command command = { .lane = lane, .flags = flags };

	if (slot) {
		command.slot = slot - rank->slots;
		command.length = slot->length;
		command.flags |= NICAM_COMMAND_SEND | (slot->fetches ? NICAM_COMMAND_FETCH : 0);
		slot->posted = true;
		rank->routes[node].open[lane] = NULL;
	}
	if (command.flags)
		sim_check(!nicam_tx_post(&rank->port->tx, &sim_port_peer(rank->port, node)->tx,
					 &command));
}

void sim_rank_post(struct sim_rank *rank, u32 node, u16 flags)
{
	for (u32 lane = 0; lane < NICAM_LANES; lane++)
		post(rank, node, lane, flags);
}

void sim_rank_send(struct sim_rank *rank, u32 node)
{
	sim_rank_post(rank, node, NICAM_COMMAND_HURRY);
	sim_port_wake(rank->port);
}

/* Finds a slot that has room for an operation, and whose reply has room for the result. */
static struct sim_slot *find_room(struct sim_rank *rank, u32 node, u32 lane, u32 length,
				  u32 reply_length)
{
	struct sim_slot *slot = rank->routes[node].open[lane];
	u32 limit = rank->port->tx.slot_size;

	if (slot && slot->length + length <= limit && slot->reply_length + reply_length <= limit)
		return slot;
	post(rank, node, lane, 0);
	slot = rank->free_slots[lane];
	if (!slot)
		return NULL;
	rank->free_slots[lane] = slot->next;
	*slot = (struct sim_slot){
		.last_fetch = &slot->fetches,
		.node = node,
		.lane = lane,
		.length = sizeof(struct nicam_header),
		.reply_length = sizeof(struct nicam_header),
	};
	rank->routes[node].open[lane] = slot;
	rank->outstanding++;
	return slot;
}

bool sim_operation(struct sim_rank *rank, u32 node, u32 lane, const struct nicam_op *op,
		   const void *payload, struct sim_fetch *fetch)
{
	u32 length = sizeof(*op) + (payload ? nicam_pad(op->length) : 0);
	u32 reply_length = fetch ? nicam_pad(fetch->length) : 0;
	struct sim_slot *slot = find_room(rank, node, lane, length, reply_length);
	u8 *to;

	if (!slot)
		return false;
	to = slot_bytes(rank, slot) + slot->length;
	memcpy(to, op, sizeof(*op));
	if (payload)
		memcpy(to + sizeof(*op), payload, op->length);
	slot->length += length;
	slot->reply_length += reply_length;
	if (fetch) {
		fetch->done = false;
		fetch->next = NULL;
		*slot->last_fetch = fetch;
		slot->last_fetch = &fetch->next;
		rank->routes[node].tickets |= fetch->tickets;
	}
	return true;
}

u32 sim_rank_payload(const struct sim_rank *rank)
{
	return rank->port->tx.slot_size - sizeof(struct nicam_header) - sizeof(struct nicam_op);
}

bool sim_put(struct sim_rank *rank, u32 node, u64 address, const void *from, u32 length)
{
	struct nicam_op op = { .code = NICAM_OP_PUT, .length = length, .address = address };

	return sim_operation(rank, node, NICAM_LANE_REQUEST, &op, from, NULL);
}

bool sim_get(struct sim_rank *rank, u32 node, u64 address, u32 length, struct sim_fetch *fetch)
{
	struct nicam_op op = { .code = NICAM_OP_GET, .wanted = length, .address = address };

	fetch->length = length;
	fetch->tickets = 0;
	return sim_operation(rank, node, NICAM_LANE_REQUEST, &op, NULL, fetch);
}

static struct nicam_op strided_op(u8 code, const struct sim_strides *strides, u32 bytes)
{
	return (struct nicam_op){
		.code = code,
		.length = sizeof(u64) + bytes,
		.block = strides->block,
		.blocks = strides->blocks,
		.address = strides->address,
	};
}

bool sim_put_strided(struct sim_rank *rank, u32 node, const struct sim_strides *strides,
		     const void *from)
{
	u32 bytes = strides->block * strides->blocks;
	struct nicam_op op = strided_op(NICAM_OP_PUT_STRIDED, strides, bytes);
	u64 payload[NICAM_FRAME_MAX / 8];

	payload[0] = strides->stride;
	memcpy(payload + 1, from, bytes);
	return sim_operation(rank, node, NICAM_LANE_REQUEST, &op, payload, NULL);
}

bool sim_get_strided(struct sim_rank *rank, u32 node, const struct sim_strides *strides,
		     struct sim_fetch *fetch)
{
	struct nicam_op op = strided_op(NICAM_OP_GET_STRIDED, strides, 0);

	fetch->length = strides->block * strides->blocks;
	fetch->tickets = 0;
	return sim_operation(rank, node, NICAM_LANE_REQUEST, &op, &strides->stride, fetch);
}

bool sim_nic(struct sim_rank *rank, u32 node, struct nicam_op *op, const void *from,
	     struct sim_fetch *fetch)
{
	u32 start = sim_below(NICAM_TICKETS);

	if (!fetch)
		return sim_operation(rank, node, NICAM_LANE_REQUEST, op, from, NULL);
	op->tickets = fetch->length / sizeof(u64);
	for (u32 i = 0; i < NICAM_TICKETS; i++) {
		u64 run = (1ULL << op->tickets) - 1;

		op->first_ticket = (start + i) % NICAM_TICKETS;
		fetch->tickets =
			run << op->first_ticket | run >> (-op->first_ticket % NICAM_TICKETS);
		if (!(fetch->tickets & rank->routes[node].tickets))
			return sim_operation(rank, node, NICAM_LANE_REQUEST, op, from, fetch);
	}
	return false;
}

bool sim_atomic(struct sim_rank *rank, u32 node, u64 address, u8 detail, u64 operand, u64 compare,
		struct sim_fetch *fetch)
{
	u64 operands[] = { operand, compare };
	u64 spare_tickets = ~rank->routes[node].tickets;
	struct nicam_op op = {
		.code = NICAM_OP_ATOMIC,
		.detail = detail,
		.length = (detail & NICAM_ATOMIC_CODE) == NICAM_WIRE_CAS ? 16 : 8,
		.address = address,
	};

	if (fetch) {
		if (!spare_tickets)
			return false;
		op.detail |= NICAM_ATOMIC_FETCH;
		op.ticket = __builtin_ctzll(spare_tickets);
		fetch->length = sizeof(u64);
		fetch->tickets = 1ULL << op.ticket;
	}
	return sim_operation(rank, node, NICAM_LANE_REQUEST, &op, operands, fetch);
}

bool sim_message(struct sim_rank *rank, u32 node, u32 lane, u8 handler, u32 token, const void *from,
		 u32 length)
{
	struct nicam_op op = {
		.code = NICAM_OP_MESSAGE,
		.detail = handler,
		.length = length,
		.token = token,
		.total = length,
	};

	return sim_operation(rank, node, lane, &op, from, NULL);
}

static void scatter(struct sim_rank *rank, struct sim_slot *slot, const u8 *reply, u32 length)
{
	sim_check(sizeof(struct nicam_header) + length == slot->reply_length);
	while (slot->fetches) {
		struct sim_fetch *fetch = slot->fetches;

		slot->fetches = fetch->next;
		memcpy(fetch->to, reply, fetch->length);
		/* Padding must not leak what the target's working memory held before. */
		for (u32 i = fetch->length; i < nicam_pad(fetch->length); i++)
			sim_check(!reply[i]);
		reply += nicam_pad(fetch->length);
		rank->routes[slot->node].tickets &= ~fetch->tickets;
		fetch->done = true;
		if (fetch->finished)
			fetch->finished(fetch);
	}
}

static void complete(struct nicam_port *port, u32 number, int status, const void *reply, u32 length)
{
	struct sim_rank *rank = port->rank;
	struct sim_slot *slot = &rank->slots[number];

	sim_check(slot->posted);
	slot->posted = false;
	if (status) {
		rank->failed++;
		rank->error = status;
	} else {
		rank->completed++;
		scatter(rank, slot, reply, length);
	}
	rank->outstanding--;
	free_slot(rank, slot);
}

static void read_ring(struct sim_rank *rank, u32 id)
{
	struct nicam_ring *ring = &rank->port->mapped->inbox.rings[id];

	for (;;) {
		struct nicam_record *record = nicam_ring_record(ring, ring->head);
		u64 end = ring->head + record->size;

		if (!record->size ||
		    !rank->consume(rank, id, rank->port->peers[record->peer]->port->node, record))
			return;
		for (; ring->head != end; ring->head += NICAM_RING_CELL)
			nicam_ring_record(ring, ring->head)->size = 0;
	}
}

static void run(struct nicam_port *port)
{
	struct sim_rank *rank = port->rank;

	for (u32 id = 0; id < NICAM_RINGS; id++) {
		port->mapped->armed |= NICAM_EVENT_MESSAGE(id);
		if (rank->consume)
			read_ring(rank, id);
	}
	if (rank->produce)
		rank->produce(rank);
	for (u32 node = 0; node < port->nodes; node++)
		sim_rank_post(rank, node, 0);
}

static void start(struct sim_rank *rank, struct nicam_port *port, u64 segment_size)
{
	rank->port = port;
	rank->stats = &port->mapped->stats;
	rank->memory = sim_port_add_segment(port, SIM_SEGMENT_DATA, segment_size);
	rank->routes = sim_allocate(port->nodes * sizeof(*rank->routes));
	rank->slots = sim_allocate(SIM_SLOTS * sizeof(*rank->slots));
	for (u32 i = 0; i < SIM_SLOTS; i++) {
		rank->slots[i].lane = i < REPLY_SLOTS ? NICAM_LANE_REPLY : NICAM_LANE_REQUEST;
		free_slot(rank, &rank->slots[i]);
	}
	for (u32 handler = SIM_HANDLER_BACKGROUND; handler < NICAM_HANDLER_SLOTS; handler++)
		port->mapped->inbox.route[handler] = NICAM_RING_BACKGROUND;
	sim_port_add_slots(port);
	port->rank = rank;
	port->run = run;
	port->complete = complete;
	sim_port_wake(port);
}

struct sim_rank *sim_ranks_start(u32 nodes, u32 frame_size, u64 segment_size)
{
	struct nicam_port *ports = sim_ports_open(nodes, frame_size);
	struct sim_rank *ranks = sim_allocate(nodes * sizeof(*ranks));

	for (u32 node = 0; node < nodes; node++) {
		for (u32 other = 0; other < nodes; other++) {
			if (other != node)
				sim_port_connect(&ports[node], &ports[other]);
		}
		start(&ranks[node], &ports[node], segment_size);
	}
	return ranks;
}
