// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Transfers into frames. */
#include <stdlib.h>
#include <string.h>

#include "slot.h"

/* Replies wait in a ring on some boards, with a record's overhead each. */
#define FETCH_BYTES (NICAM_RING_BYTES * 3 / 4)

/* Smaller payloads are never split, so that a word or a short message stays in one piece. */
#define WHOLE_PAYLOAD 128

#define OP_BYTES ((u32)sizeof(struct nicam_op))

struct packer {
	struct nicam_port *port;
	struct nicam_queue *queue;
	struct nicam_conn *conn;
	struct nicam_transfer *transfer;
	struct nicam_pending *owner;
};

static u32 reply_used(const struct nicam_slot *slot)
{
	return slot->reply_length ?: sizeof(struct nicam_header);
}

/* A batch leaves while it is still in the cache, and its acknowledgement frees slots that are. */
static void ring_for_batch(struct nicam_port *port, u32 frame_length)
{
	u32 unrung = port->outbox.unrung;

	if (unrung < NICAM_BATCH_FRAMES && (unrung + 1) * frame_length <= NICAM_BATCH_BYTES)
		return;
	nicam_outbox_ring(port, nicam_now());
	port->board->poll(port, nicam_now());
}

/* The open frame, with room for so many more bytes in it and in its reply. NULL if there is none.
 */
static struct nicam_slot *frame_with_room(struct packer *packer, u32 bytes, u32 reply_bytes)
{
	struct nicam_slot *slot = packer->queue->open;
	u32 frame_size = packer->conn->frame_size;

	if (slot && slot->length + bytes <= frame_size &&
	    reply_used(slot) + reply_bytes <= frame_size)
		return slot;
	/* Frames of one size can share a segmented send. */
	if (slot && slot->length + bytes > frame_size) {
		memset(slot->data + slot->length, NICAM_OP_END, frame_size - slot->length);
		slot->length = frame_size;
	}
	nicam_slot_close(packer->port, packer->queue, 0);
	if (slot)
		ring_for_batch(packer->port, slot->length);
	return nicam_slot_open(packer->port, packer->queue, packer->owner);
}

static void append(struct nicam_slot *slot, const struct nicam_op *op, const void *payload)
{
	u64 *end = (u64 *)(slot->data + slot->length + OP_BYTES + nicam_pad(op->length));

	end[-1] = 0;
	memcpy(slot->data + slot->length, op, OP_BYTES);
	if (op->length == sizeof(u64))
		memcpy(end - 1, payload, sizeof(u64));
	else if (op->length)
		memcpy(slot->data + slot->length + OP_BYTES, payload, op->length);
	slot->length += OP_BYTES + nicam_pad(op->length);
}

/* A repeated get reads memory again, so nothing of ours may change it until the reply is in. */
static bool disturbs_get(const struct nicam_conn *conn, u64 address, u64 length)
{
	return conn->gets && address < conn->gets_end && conn->gets_start < address + length;
}

static int pack_bytes(struct packer *packer)
{
	struct nicam_transfer *transfer = packer->transfer;
	bool put = transfer->code == NICAM_OP_PUT;

	if (put ? disturbs_get(packer->conn, transfer->address, transfer->length) :
		  packer->conn->gets && packer->queue->lane == NICAM_LANE_REQUEST)
		return -EAGAIN;
	do {
		u32 least = nicam_min(transfer->length - transfer->done, WHOLE_PAYLOAD);
		struct nicam_slot *slot = frame_with_room(packer, OP_BYTES + nicam_pad(least), 0);
		struct nicam_op op;

		if (!slot)
			return -EAGAIN;
		op = nicam_transfer_fragment(transfer,
					     packer->conn->frame_size - slot->length - OP_BYTES);
		if (put) {
			op.code = NICAM_OP_PUT;
			op.address = transfer->address + transfer->done;
		}
		append(slot, &op, transfer->from + transfer->done);
		transfer->done += op.length;
	} while (transfer->done < transfer->length);
	return 0;
}

/* Makes sure of a fetch record and of room for the reply. Every peer may have one frame out. */
static int reserve_fetch(struct packer *packer)
{
	struct nicam_outbox *outbox = &packer->port->outbox;

	if (packer->conn->fetch_bytes && outbox->fetch_bytes > FETCH_BYTES)
		return -EAGAIN;
	if (!outbox->free_fetches)
		outbox->free_fetches = calloc(1, sizeof(*outbox->free_fetches));
	return outbox->free_fetches ? 0 : -ENOMEM;
}

static void add_fetch(struct packer *packer, struct nicam_slot *slot, void *to, u32 length,
		      u64 tickets)
{
	struct nicam_outbox *outbox = &packer->port->outbox;
	struct nicam_fetch *fetch = outbox->free_fetches;
	u32 growth = reply_used(slot) + nicam_pad(length) - slot->reply_length;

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
	nicam_request_hold(fetch->request);
}

static void note_get(struct nicam_conn *conn, u64 start, u64 end)
{
	if (!conn->gets || start < conn->gets_start)
		conn->gets_start = start;
	if (!conn->gets || end > conn->gets_end)
		conn->gets_end = end;
	conn->gets++;
}

static int pack_get(struct packer *packer)
{
	struct nicam_transfer *transfer = packer->transfer;

	while (transfer->done < transfer->length) {
		struct nicam_op op = { .code = NICAM_OP_GET,
				       .address = transfer->address + transfer->done };
		size_t left = transfer->length - transfer->done;
		int error = reserve_fetch(packer);
		struct nicam_slot *slot;

		if (error)
			return error;
		slot = frame_with_room(packer, OP_BYTES, nicam_pad(nicam_min(left, WHOLE_PAYLOAD)));
		if (!slot)
			return -EAGAIN;
		op.wanted = nicam_min(left, packer->conn->frame_size - reply_used(slot));
		append(slot, &op, NULL);
		add_fetch(packer, slot, (u8 *)transfer->to + transfer->done, op.wanted, 0);
		note_get(packer->conn, op.address, op.address + op.wanted);
		transfer->done += op.wanted;
	}
	return 0;
}

static int pack_atomic(struct packer *packer)
{
	struct nicam_transfer *transfer = packer->transfer;
	bool compares = (transfer->detail & NICAM_ATOMIC_CODE) == NICAM_WIRE_CAS;
	struct nicam_op op = { .code = NICAM_OP_ATOMIC,
			       .detail = transfer->detail,
			       .length = (1 + compares) * sizeof(u64),
			       .address = transfer->address };
	struct nicam_slot *slot;

	if (disturbs_get(packer->conn, op.address, sizeof(u64)))
		return -EAGAIN;
	if (transfer->to) {
		int error = ~packer->conn->tickets ? reserve_fetch(packer) : -EAGAIN;

		if (error)
			return error;
		op.detail |= NICAM_ATOMIC_FETCH;
		op.ticket = __builtin_ctzll(~packer->conn->tickets);
	}
	slot = frame_with_room(packer, OP_BYTES + op.length, transfer->to ? sizeof(u64) : 0);
	if (!slot)
		return -EAGAIN;
	append(slot, &op, transfer->operands);
	if (transfer->to)
		add_fetch(packer, slot, transfer->to, nicam_transfer_width(transfer),
			  1ULL << op.ticket);
	return 0;
}

int nicam_pack(struct nicam_port *port, struct nicam_queue *queue, struct nicam_transfer *transfer,
	       struct nicam_pending *owner)
{
	struct packer packer = { port, queue, queue->conn, transfer, owner };

	switch (transfer->code) {
	case NICAM_OP_PUT:
	case NICAM_OP_MESSAGE:
		return pack_bytes(&packer);
	case NICAM_OP_GET:
		return pack_get(&packer);
	case NICAM_OP_ATOMIC:
		return pack_atomic(&packer);
	default:
		return frame_with_room(&packer, 0, 0) ? 0 : -EAGAIN;
	}
}
