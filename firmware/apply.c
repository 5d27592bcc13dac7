// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The operations in a frame: puts, gets, atomics and messages. */
#include "apply.h"
#include "atomic.h"
#include "nic.h"
#include "ring.h"

#define OPS_MAX (NICAM_FRAME_MAX / sizeof(struct nicam_op))

#define WORD_WINDOW 65536
#define WORDS_PER_STEP 32

static void *aligned_object(nicam_ctx *ctx, struct nicam_rx *rx, u64 address, u32 size)
{
	return address & (size - 1) ? NULL : nicam_board_object(ctx, rx, address, size);
}

/* Takes length bytes of the reply. Returns NULL for none, or if that would outgrow a frame. */
static void *reply_room(struct nicam_rx *rx, struct nicam_peer *peer, u32 length)
{
	u32 start = rx->out_length;

	if (!length || length > NICAM_FRAME_MAX || start + nicam_pad(length) > peer->frame_size)
		return NULL;
	rx->out_length = start + nicam_pad(length);
	/* The padding would otherwise carry an earlier run's bytes, which may be another user's. */
	*(u64 *)&rx->out.bytes[nicam_bound(rx->out_length - 8) & ~7U] = 0;
	return &rx->out.bytes[nicam_bound(start) & ~7U];
}

/* An aligned word is stored whole, since a rank may be polling it. */
static bool store(nicam_ctx *ctx, struct nicam_rx *rx, u64 address, const void *from, u32 length)
{
	u64 *wide = length == 8 ? aligned_object(ctx, rx, address, 8) : NULL;
	u32 *narrow = length == 4 ? aligned_object(ctx, rx, address, 4) : NULL;

	if (wide)
		nicam_release(wide, *(const u64 *)from);
	else if (narrow)
		nicam_release(narrow, *(const u32 *)from);
	else if (!nicam_board_write(ctx, rx, address, from, nicam_bound(length)))
		return false;
	rx->events |= NICAM_EVENT_MEMORY;
	return true;
}

static bool load(nicam_ctx *ctx, struct nicam_rx *rx, u64 address, void *to, u32 length)
{
	u64 *wide = length == 8 ? aligned_object(ctx, rx, address, 8) : NULL;

	if (!wide)
		return nicam_board_read(ctx, rx, address, to, nicam_bound(length));
	*(u64 *)to = nicam_load(wide);
	return true;
}

static int apply_put(nicam_ctx *ctx, struct nicam_rx *rx, const struct nicam_op *op)
{
	return store(ctx, rx, op->address, op + 1, op->length) ? NICAM_APPLY_MORE :
								 NICAM_APPLY_REFUSED;
}

/* A duplicate reads again. The sender holds back its own writes until it has the answer. */
static int apply_get(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		     const struct nicam_op *op)
{
	void *to = reply_room(rx, peer, op->wanted);

	return to && load(ctx, rx, op->address, to, op->wanted) ? NICAM_APPLY_MORE :
								  NICAM_APPLY_REFUSED;
}

/*
 * Finding a segment costs more than moving a word, so words that share a window
 * share the search.
 */
static bool move_words(nicam_ctx *ctx, struct nicam_rx *rx, const struct nicam_op *op, u64 address,
		       u64 *words)
{
	u64 stride = *(const u64 *)(op + 1), offset = address % WORD_WINDOW;
	bool put = op->code == NICAM_OP_PUT_STRIDED;
	u32 left = op->blocks - rx->block, moved = 0;
	u8 *window;

	if (op->block != sizeof(u64) || (address | stride) % sizeof(u64))
		return false;
	window = nicam_board_object(ctx, rx, address - offset, WORD_WINDOW);
	if (!window)
		return false;
	for (; moved < WORDS_PER_STEP && moved < left && offset < WORD_WINDOW; offset += stride) {
		u64 *word = (u64 *)(window + nicam_mask(offset, WORD_WINDOW - sizeof(u64)));

		if (put)
			nicam_store(word, words[moved++]);
		else
			words[moved++] = nicam_load(word);
	}
	rx->block += moved;
	rx->events |= put ? NICAM_EVENT_MEMORY : 0;
	return true;
}

/*
 * Moves the block rx->block, and maybe more. A get's blocks end where the reply
 * does, but for padding.
 */
NICAM_VERIFIED int nicam_apply_blocks(nicam_ctx *ctx, struct nicam_rx *rx,
				      const struct nicam_frame *frame)
{
	const struct nicam_op *op;
	u32 offset;
	u64 address;
	void *bytes;

	if (!rx || !frame)
		return false;
	op = nicam_current_op(rx, frame);
	address = op->address + rx->block * *(const u64 *)(op + 1);
	offset = rx->block * op->block;
	if (op->code == NICAM_OP_PUT_STRIDED)
		bytes = (void *)&frame->bytes[nicam_bound(offset + rx->cursor + sizeof(*op) +
							  sizeof(u64))];
	else
		bytes = &rx->out.bytes[nicam_bound(offset + rx->out_length -
						   nicam_pad(op->blocks * op->block))];
	if (move_words(ctx, rx, op, address, bytes))
		return true;
	rx->block++;
	return op->code == NICAM_OP_PUT_STRIDED ? store(ctx, rx, address, bytes, op->block) :
						  load(ctx, rx, address, bytes, op->block);
}

/* The last byte is tried first, so that a refusal touches nothing. */
static bool strides_fit(nicam_ctx *ctx, struct nicam_rx *rx, const struct nicam_op *op)
{
	u64 stride = *(const u64 *)(op + 1);
	u64 last = op->address + (op->blocks - 1) * stride + op->block - 1;

	return op->block && op->blocks && op->blocks <= NICAM_STRIDED_BLOCKS &&
	       !((stride | (last ^ op->address)) >> NICAM_SEGMENT_SHIFT) &&
	       nicam_board_object(ctx, rx, last, 1);
}

NICAM_VERIFIED int nicam_apply_strided(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
				       const struct nicam_frame *frame)
{
	const struct nicam_op *op;
	u32 bytes;
	bool put;

	if (!rx || !peer || !frame)
		return NICAM_APPLY_REFUSED;
	op = nicam_current_op(rx, frame);
	put = op->code == NICAM_OP_PUT_STRIDED;
	bytes = (u32)op->blocks * op->block;
	if (op->length != sizeof(u64) + (put ? bytes : 0) || !strides_fit(ctx, rx, op) ||
	    (!put && !reply_room(rx, peer, bytes)))
		return NICAM_APPLY_REFUSED;

	rx->block = 0;
	for (u32 i = 0; i < NICAM_STRIDED_BLOCKS && rx->block < nicam_load(&op->blocks); i++) {
		if (!nicam_apply_blocks(ctx, rx, frame))
			return NICAM_APPLY_REFUSED;
	}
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
	bool system = op->code == NICAM_OP_SYSTEM;
	u32 ring;

	if (!mapped)
		return NICAM_APPLY_REFUSED;
	if (rx->lane == NICAM_LANE_REQUEST && !op->offset)
		peer->request_ring = system ? NICAM_RING_BACKGROUND :
					      nicam_inbox_route(&mapped->inbox, op->detail);
	ring = nicam_ring_for(peer, rx->lane);
	if (!nicam_ring_push(&mapped->inbox.rings[ring], &peer->ring_end[ring], rx->peer, op,
			     op + 1, nicam_record_kind(op), false))
		return NICAM_APPLY_NOT_READY;
	rx->events |= NICAM_EVENT_MESSAGE(ring);
	return NICAM_APPLY_MORE;
}

static int apply_op(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		    const struct nicam_frame *frame, const struct nicam_op *op)
{
	bool replay = rx->cursor < rx->replay_until;

	if (op->code == NICAM_OP_MESSAGE || op->code == NICAM_OP_SYSTEM)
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
	case NICAM_OP_NIC:
		return NICAM_APPLY_NIC;
	case NICAM_OP_PUT_STRIDED:
		return replay ? NICAM_APPLY_MORE : nicam_apply_strided(ctx, rx, peer, frame);
	case NICAM_OP_GET_STRIDED:
		return nicam_apply_strided(ctx, rx, peer, frame);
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
	op = nicam_current_op(rx, frame);
	if (op->code == NICAM_OP_END)
		return NICAM_APPLY_DONE;
	end = start + sizeof(*op) + nicam_pad(op->length);
	if (end > rx->length)
		return NICAM_APPLY_REFUSED;

	result = apply_op(ctx, rx, peer, frame, op);
	if (result == NICAM_APPLY_MORE)
		rx->cursor = end;
	return result;
}

int nicam_apply(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		const struct nicam_frame *frame)
{
	rx->cursor = sizeof(struct nicam_header);
	rx->out_length = sizeof(struct nicam_header);
	for (u32 i = 0; i < OPS_MAX; i++) {
		int result = nicam_apply_next(ctx, rx, peer, frame);

		if (result == NICAM_APPLY_NIC)
			result = nicam_nic_apply(ctx, rx, peer, frame);
		if (result != NICAM_APPLY_MORE)
			return result;
		/* That saves a call. */
		if (rx->cursor == rx->length)
			return NICAM_APPLY_DONE;
	}
	return NICAM_APPLY_REFUSED;
}
