// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "pack.h"
#include "packer.h"
#include "system_message.h"

/* Replies wait in a ring on some boards, with a record's overhead each. */
#define FETCH_BYTES (NICAM_RING_BYTES * 3 / 4)

/* From here on, waking a progress thread costs less than a kernel board's work on each frame. */
#define BULK_BYTES 16384

/* A sender that keeps up with a peer's stream acknowledges it with its own frames. */
#define POLLS_PER_BATCH 4

/* A batch leaves while it is still in the cache, and its acknowledgement frees slots that are. */
static void ring_for_batch(struct nicam_port *port, u32 frame_length)
{
	u32 unrung = port->outbox.unrung;

	if (unrung < NICAM_BATCH_FRAMES && (unrung + 1) * frame_length <= NICAM_BATCH_BYTES)
		return;
	nicam_outbox_ring(port, nicam_now());
	port->outbox.batched_at = nicam_now();
	for (int i = 0; i < POLLS_PER_BATCH && !nicam_port_is_backed_up(port); i++) {
		if (!port->board->poll(port, port->outbox.batched_at))
			break;
	}
}

/* A board would hand each to the library through a line of memory that moves between cores. */
static bool is_burst_of_messages(const struct nicam_packer *packer, const struct nicam_slot *slot)
{
	const struct nicam_outbox *outbox = &packer->port->outbox;

	return packer->transfer->code == NICAM_OP_MESSAGE && !slot->nic_ops &&
	       (outbox->holding || outbox->backlog);
}

struct nicam_slot *nicam_pack_room(struct nicam_packer *packer, u32 bytes, u32 reply_bytes)
{
	struct nicam_slot *slot = packer->queue->open;
	u32 frame_size = packer->conn->frame_size;

	if (slot && slot->system == packer->system && slot->length + bytes <= frame_size &&
	    nicam_reply_used(slot) + reply_bytes <= frame_size) {
		slot->hints |= packer->hints;
		return slot;
	}
	/* Frames of one size can share a segmented send. */
	if (slot && slot->length + bytes > frame_size) {
		if (is_burst_of_messages(packer, slot)) {
			slot->hints |= NICAM_COMMAND_BULK;
			packer->hints |= NICAM_COMMAND_BULK;
		}
		memset(slot->data + slot->length, NICAM_OP_END, frame_size - slot->length);
		slot->length = frame_size;
	}
	nicam_slot_close(packer->port, packer->queue, 0);
	if (slot)
		ring_for_batch(packer->port, nicam_max(slot->length, slot->reply_length));
	slot = nicam_slot_open(packer->port, packer->queue, packer->owner);
	if (!slot)
		return NULL;
	slot->hints = packer->hints;
	if (unlikely(packer->system))
		nicam_system_open(packer->port, slot);
	return slot;
}

bool nicam_pack_put_inline(struct nicam_port *port, struct nicam_conn *conn, u64 address,
			   const void *from, size_t length)
{
	struct nicam_op op = { .code = NICAM_OP_PUT, .length = length, .address = address };

	return nicam_pack_needs_no_hint(address) && nicam_pack_inline(conn, op, from);
}

int nicam_pack_bytes(struct nicam_packer *packer)
{
	struct nicam_transfer *transfer = packer->transfer;
	bool put = transfer->code == NICAM_OP_PUT;

	do {
		u32 least = nicam_min(transfer->length - transfer->done, NICAM_WHOLE_PAYLOAD);
		struct nicam_slot *slot =
			nicam_pack_room(packer, NICAM_OP_BYTES + nicam_pad(least), 0);
		struct nicam_op op;

		if (!slot)
			return -EAGAIN;
		op = nicam_transfer_fragment(transfer, packer->conn->frame_size - slot->length -
							       NICAM_OP_BYTES);
		if (put)
			op.address = transfer->address + transfer->done;
		if (transfer->length - transfer->done > NICAM_PREFETCH_BYTES)
			nicam_prefetch_after(transfer->from + transfer->done, op.length);
		nicam_pack_append(slot, op, transfer->from + transfer->done);
		transfer->done += op.length;
	} while (transfer->done < transfer->length);
	return 0;
}

/* Where the library has the transmit half, it reads a large get's replies from the socket. */
static u32 fetch_limit(const struct nicam_packer *packer)
{
	bool skips_ring = (packer->hints & NICAM_COMMAND_BULK) && packer->port->tx.frames;

	return skips_ring ? 2 * FETCH_BYTES : FETCH_BYTES;
}

/* Every peer may have one frame out, so that a stopped one cannot hold up the others. */
int nicam_pack_reserve(struct nicam_packer *packer)
{
	struct nicam_outbox *outbox = &packer->port->outbox;

	if (packer->conn->fetch_bytes && outbox->fetch_bytes > fetch_limit(packer))
		return -EAGAIN;
	if (!outbox->free_fetches)
		outbox->free_fetches = calloc(1, sizeof(*outbox->free_fetches));
	return outbox->free_fetches ? 0 : -ENOMEM;
}

struct nicam_fetch *nicam_pack_fetch(struct nicam_packer *packer, struct nicam_slot *slot, void *to,
				     u32 length, u64 tickets)
{
	struct nicam_outbox *outbox = &packer->port->outbox;
	struct nicam_fetch *fetch = outbox->free_fetches;
	u32 growth = nicam_reply_used(slot) + nicam_pad(length) - slot->reply_length;

	outbox->free_fetches = fetch->next;
	*fetch = (struct nicam_fetch){
		.to = to, .request = packer->transfer->request, .length = length, .tickets = tickets
	};
	*slot->last_fetch = fetch;
	slot->last_fetch = &fetch->next;
	slot->reply_length += growth;
	packer->conn->fetch_bytes += growth;
	outbox->fetch_bytes += growth;
	packer->conn->tickets |= tickets;
	packer->conn->gets += !tickets;
	nicam_request_hold(fetch->request);
	return fetch;
}

int nicam_pack_get(struct nicam_packer *packer)
{
	struct nicam_transfer *transfer = packer->transfer;

	while (transfer->done < transfer->length) {
		struct nicam_op op = { .code = NICAM_OP_GET,
				       .address = transfer->address + transfer->done };
		size_t left = transfer->length - transfer->done;
		int error = nicam_pack_reserve(packer);
		struct nicam_slot *slot;

		if (error)
			return error;
		slot = nicam_pack_room(packer, NICAM_OP_BYTES,
				       nicam_pad(nicam_min(left, NICAM_WHOLE_PAYLOAD)));
		if (!slot)
			return -EAGAIN;
		op.wanted = nicam_min(left, packer->conn->frame_size - nicam_reply_used(slot));
		nicam_pack_op(slot, op);
		nicam_pack_fetch(packer, slot, (u8 *)transfer->to + transfer->done, op.wanted, 0);
		transfer->done += op.wanted;
	}
	return 0;
}

static int pack_atomic(struct nicam_packer *packer)
{
	struct nicam_transfer *transfer = packer->transfer;
	bool compares = (transfer->detail & NICAM_ATOMIC_CODE) == NICAM_WIRE_CAS;
	struct nicam_op op = { .code = NICAM_OP_ATOMIC,
			       .detail = transfer->detail,
			       .length = (1 + compares) * sizeof(u64),
			       .address = transfer->address };
	struct nicam_slot *slot;

	if (transfer->to) {
		int error = ~packer->conn->tickets ? nicam_pack_reserve(packer) : -EAGAIN;

		if (error)
			return error;
		op.detail |= NICAM_ATOMIC_FETCH;
		op.ticket = __builtin_ctzll(~packer->conn->tickets);
	}
	slot = nicam_pack_room(packer, NICAM_OP_BYTES + op.length, transfer->to ? sizeof(u64) : 0);
	if (!slot)
		return -EAGAIN;
	nicam_pack_append(slot, op, transfer->operands);
	if (transfer->to)
		nicam_pack_fetch(packer, slot, transfer->to, nicam_transfer_width(transfer),
				 1ULL << op.ticket);
	return 0;
}

/* A run of free tickets, counted round the end, or none. */
static u64 find_tickets(const struct nicam_conn *conn, struct nicam_op *op)
{
	u64 run = (1ULL << op->tickets) - 1;

	for (op->first_ticket = 0; op->first_ticket < NICAM_TICKETS; op->first_ticket++) {
		if (!(run & conn->tickets))
			return run;
		run = run << 1 | run >> 63;
	}
	return 0;
}

static int pack_nic(struct nicam_packer *packer)
{
	struct nicam_transfer *transfer = packer->transfer;
	struct nicam_op op = { .code = NICAM_OP_NIC,
			       .detail = transfer->detail,
			       .length = transfer->length,
			       .token = transfer->token };
	struct nicam_slot *slot;
	u64 tickets = 0;

	if (transfer->token) {
		int error = nicam_pack_reserve(packer);

		op.tickets =
			1 + nicam_pad(nicam_min(transfer->room, NICAM_NIC_REPLY_MAX)) / sizeof(u64);
		tickets = find_tickets(packer->conn, &op);
		if (error || !tickets)
			return error ?: -EAGAIN;
	}
	slot = nicam_pack_room(packer, NICAM_OP_BYTES + nicam_pad(op.length),
			       op.tickets * sizeof(u64));
	if (!slot)
		return -EAGAIN;
	nicam_pack_append(slot, op, transfer->from);
	if (tickets)
		nicam_pack_fetch(packer, slot, NULL, op.tickets * sizeof(u64), tickets)->token =
			op.token;
	if (++slot->nic_ops == NICAM_NIC_OPS_PER_FRAME)
		nicam_slot_close(packer->port, packer->queue, 0);
	return 0;
}

/*
 * A repeated get reads memory again. Any later write or message might let that
 * memory change first, if only by raising a flag, so each waits for the reply.
 */
static bool must_follow_gets(const struct nicam_transfer *transfer)
{
	return transfer->code != NICAM_OP_GET && transfer->code != NICAM_OP_GET_STRIDED &&
	       (transfer->code != NICAM_OP_ATOMIC ||
		(transfer->detail & NICAM_ATOMIC_CODE) != NICAM_WIRE_READ);
}

static u16 hints_for(const struct nicam_transfer *transfer)
{
	bool large = transfer->code != NICAM_OP_ATOMIC && transfer->length >= BULK_BYTES;
	u16 hints = large && transfer->code != NICAM_OP_PUT ? NICAM_COMMAND_BULK : 0;

	if (nicam_transfer_is_rma(transfer) &&
	    nicam_segment_of(transfer->address) >= NICAM_SHARED_SEGMENTS)
		hints |= NICAM_COMMAND_REGISTERED;
	return hints;
}

int nicam_pack(struct nicam_port *port, struct nicam_queue *queue, struct nicam_transfer *transfer,
	       struct nicam_pending *owner, bool system)
{
	struct nicam_packer packer = {
		port, queue, queue->conn, transfer, owner, system, system ? 0 : hints_for(transfer)
	};

	if (queue->conn->gets && queue->lane == NICAM_LANE_REQUEST && must_follow_gets(transfer))
		return -EAGAIN;
	switch (transfer->code) {
	case NICAM_OP_PUT:
	case NICAM_OP_MESSAGE:
	case NICAM_OP_SYSTEM:
		return nicam_pack_bytes(&packer);
	case NICAM_OP_GET:
		return nicam_pack_get(&packer);
	case NICAM_OP_ATOMIC:
		return pack_atomic(&packer);
	case NICAM_OP_NIC:
		return pack_nic(&packer);
	case NICAM_OP_PUT_STRIDED:
	case NICAM_OP_GET_STRIDED:
		return nicam_pack_strided(&packer);
	default:
		return nicam_pack_room(&packer, 0, 0) ? 0 : -EAGAIN;
	}
}
