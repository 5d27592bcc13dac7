// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The operations in a frame: puts, gets, atomics and messages. */
#include "apply.h"
#include "atomic.h"
#include "ring.h"

#define OPS_MAX (NICAM_FRAME_MAX / sizeof(struct nicam_op))

static void *aligned_object(nicam_ctx *ctx, struct nicam_rx *rx, u64 address, u32 size)
{
	return address & (size - 1) ? NULL : nicam_board_object(ctx, rx, address, size);
}

/* Takes length bytes of the reply. Returns NULL if that would outgrow a frame. */
static void *reply_room(struct nicam_rx *rx, struct nicam_peer *peer, u32 length)
{
	u32 start = rx->out_length;

	if (length > NICAM_FRAME_MAX || start + nicam_pad(length) > peer->frame_size)
		return NULL;
	rx->out_length = start + nicam_pad(length);
	return &rx->out.bytes[nicam_bound(start) & ~7U];
}

/* An aligned word is stored whole, since a rank may be polling it. */
static int apply_put(nicam_ctx *ctx, struct nicam_rx *rx, const struct nicam_op *op)
{
	u64 address = op->address;
	u32 length = op->length;
	u64 *wide = length == 8 ? aligned_object(ctx, rx, address, 8) : NULL;
	u32 *narrow = length == 4 ? aligned_object(ctx, rx, address, 4) : NULL;

	if (wide)
		nicam_release(wide, *(const u64 *)(op + 1));
	else if (narrow)
		nicam_release(narrow, *(const u32 *)(op + 1));
	else if (!nicam_board_write(ctx, rx, address, op + 1, nicam_bound(length)))
		return NICAM_APPLY_REFUSED;
	rx->events |= NICAM_EVENT_MEMORY;
	return NICAM_APPLY_MORE;
}

/* A duplicate reads again. The sender holds back its own writes until it has the answer. */
static int apply_get(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		     const struct nicam_op *op)
{
	u32 wanted = op->wanted;
	u64 *to = reply_room(rx, peer, wanted);
	u64 *word;

	if (!to || !wanted)
		return NICAM_APPLY_REFUSED;
	word = wanted == 8 ? aligned_object(ctx, rx, op->address, 8) : NULL;
	if (word) {
		*to = nicam_load(word);
		return NICAM_APPLY_MORE;
	}
	/* The padding would otherwise carry an earlier run's bytes, which may be another user's. */
	to[nicam_bound(wanted - 1) / 8] = 0;
	if (!nicam_board_read(ctx, rx, op->address, to, nicam_bound(wanted)))
		return NICAM_APPLY_REFUSED;
	return NICAM_APPLY_MORE;
}

static bool change_word(nicam_ctx *ctx, struct nicam_rx *rx, const struct nicam_op *op, u64 *old)
{
	const u64 *operands = (const u64 *)(op + 1);
	u32 code = op->detail & NICAM_ATOMIC_CODE;
	u64 compare = 0;

	if (op->length != (code == NICAM_WIRE_CAS ? 16 : 8))
		return false;
	if (code == NICAM_WIRE_CAS)
		compare = operands[1];

	if (op->detail & NICAM_ATOMIC_NARROW) {
		u32 *word = aligned_object(ctx, rx, op->address, 4);

		if (!word)
			return false;
		*old = nicam_atomic_apply32(word, code, operands[0], compare);
	} else {
		u64 *word = aligned_object(ctx, rx, op->address, 8);

		if (!word)
			return false;
		*old = nicam_atomic_apply64(word, code, operands[0], compare);
	}
	rx->events |= NICAM_EVENT_MEMORY;
	return true;
}

static int apply_atomic(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
			const struct nicam_op *op, bool replay)
{
	u64 *kept = &peer->results[op->ticket % NICAM_TICKETS];
	u64 *to, old;

	if (!(op->detail & NICAM_ATOMIC_FETCH))
		return replay || change_word(ctx, rx, op, &old) ? NICAM_APPLY_MORE :
								  NICAM_APPLY_REFUSED;
	to = reply_room(rx, peer, sizeof(*to));
	if (!to || (!replay && !change_word(ctx, rx, op, kept)))
		return NICAM_APPLY_REFUSED;
	*to = *kept;
	return NICAM_APPLY_MORE;
}

static int apply_message(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
			 const struct nicam_op *op)
{
	struct nicam_mapped *mapped = nicam_board_mapped(ctx, rx);
	u32 ring;

	if (!mapped)
		return NICAM_APPLY_REFUSED;
	ring = nicam_inbox_route(&mapped->inbox, rx->lane, op->detail);
	if (!nicam_ring_push(&mapped->inbox.rings[ring], &peer->ring_end[ring], rx->peer, op,
			     op + 1))
		return NICAM_APPLY_NOT_READY;
	rx->events |= NICAM_EVENT_MESSAGE(ring);
	return NICAM_APPLY_MORE;
}

static int apply_op(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		    const struct nicam_op *op, bool replay)
{
	if (op->code == NICAM_OP_MESSAGE)
		return replay ? NICAM_APPLY_MORE : apply_message(ctx, rx, peer, op);
	if (rx->lane != NICAM_LANE_REQUEST)
		return NICAM_APPLY_REFUSED;

	switch (op->code) {
	case NICAM_OP_PUT:
		return replay ? NICAM_APPLY_MORE : apply_put(ctx, rx, op);
	case NICAM_OP_GET:
		return apply_get(ctx, rx, peer, op);
	case NICAM_OP_ATOMIC:
		return apply_atomic(ctx, rx, peer, op, replay);
	default:
		return NICAM_APPLY_REFUSED;
	}
}

NICAM_VERIFIED int nicam_apply_next(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
				    const struct nicam_frame *frame)
{
	const struct nicam_op *op;
	u32 start, end;
	int result;

	if (!rx || !peer || !frame)
		return NICAM_APPLY_REFUSED;
	start = rx->cursor;
	if (start + sizeof(*op) > rx->length)
		return NICAM_APPLY_DONE;
	op = (const struct nicam_op *)&frame->bytes[nicam_bound(start) & ~7U];
	if (op->code == NICAM_OP_END)
		return NICAM_APPLY_DONE;
	end = start + sizeof(*op) + nicam_pad(op->length);
	if (end > rx->length)
		return NICAM_APPLY_REFUSED;

	result = apply_op(ctx, rx, peer, op, start < rx->replay_until);
	if (result == NICAM_APPLY_MORE)
		rx->cursor = end;
	return result;
}

NICAM_VERIFIED int nicam_apply(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
			       const struct nicam_frame *frame)
{
	if (!rx)
		return NICAM_APPLY_REFUSED;
	rx->cursor = sizeof(struct nicam_header);
	rx->out_length = sizeof(struct nicam_header);
	for (u32 i = 0; i < OPS_MAX; i++) {
		int result = nicam_apply_next(ctx, rx, peer, frame);

		if (result != NICAM_APPLY_MORE)
			return result;
	}
	return NICAM_APPLY_REFUSED;
}
