// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "nic.h"
#include "ring.h"

/* Another CPU's run is short, so a few looks are cheaper than a not-ready answer. */
#define HANDLER_TRIES 200

#define RESULT_WORDS (1 + NICAM_NIC_REPLY_MAX / 8)

static u64 *result(struct nicam_peer *peer, const struct nicam_op *op, u32 word)
{
	return &peer->results[(op->first_ticket + word) % NICAM_TICKETS];
}

/* Returns NICAM_APPLY_NIC with the handler claimed and its message filled in, if it is to run. */
NICAM_VERIFIED int nicam_nic_prepare(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
				     const struct nicam_frame *frame)
{
	struct nicam_nic_message *message;
	struct nicam_mapped *mapped;
	const struct nicam_op *op;

	if (!rx || !peer || !frame)
		return NICAM_APPLY_REFUSED;
	op = nicam_current_op(rx, frame);
	mapped = nicam_board_mapped(ctx, rx);
	if (!mapped || op->length > NICAM_NIC_DATA_MAX || op->tickets > RESULT_WORDS ||
	    !op->tickets != !op->token || rx->out_length + op->tickets * 8 > peer->frame_size)
		return NICAM_APPLY_REFUSED;
	if (rx->cursor < rx->replay_until || peer->nic_owed)
		return NICAM_APPLY_MORE;
	if (!nicam_load(&mapped->nic[op->detail].runs_here)) {
		peer->nic_owed = NICAM_OWED_RUN;
		return NICAM_APPLY_MORE;
	}

	message = nicam_board_nic_message(ctx, rx);
	for (int try = 0; message && try < HANDLER_TRIES; try++) {
		if (nicam_nic_claim(&mapped->nic[op->detail])) {
			rx->handler = op->detail;
			nicam_nic_fill(message, rx->peer, op + 1, nicam_bound(op->length));
			return NICAM_APPLY_NIC;
		}
	}
	return NICAM_APPLY_NOT_READY;
}

/* Keeps what the handler answered, for this reply and for any duplicate's. */
NICAM_VERIFIED int nicam_nic_collect(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
				     const struct nicam_frame *frame)
{
	struct nicam_nic_message *message;
	struct nicam_mapped *mapped;
	const struct nicam_op *op;
	u32 outcome;

	if (!rx || !peer || !frame)
		return NICAM_APPLY_REFUSED;
	op = nicam_current_op(rx, frame);
	mapped = nicam_board_mapped(ctx, rx);
	message = nicam_board_nic_message(ctx, rx);
	if (!mapped)
		return NICAM_APPLY_REFUSED;

	outcome = message ? nicam_load(&message->outcome) : 0;
	if (outcome) {
		nicam_nic_raise_counter(ctx, rx, &mapped->nic[op->detail], message);
		nicam_count(mapped, nic_runs, 1);
		rx->events |= NICAM_EVENT_MEMORY;
		if (outcome != 1 + NICAM_NIC_DONE)
			peer->nic_owed = NICAM_OWED_PASS_UP;
		if (op->tickets)
			*result(peer, op, 0) = nicam_nic_reply_length(message);
		for (u32 i = 1; i < RESULT_WORDS && i < op->tickets; i++)
			*result(peer, op, i) = nicam_load(&message->reply[i - 1]);
	}
	nicam_nic_unclaim(&mapped->nic[op->detail]);
	return outcome ? NICAM_APPLY_MORE : NICAM_APPLY_NOT_READY;
}

/*
 * If the ring is full, peer->nic_owed stays set, and keeps the next try from
 * running the handler.
 */
static bool hand_to_library(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
			    const struct nicam_op *op)
{
	struct nicam_mapped *mapped = nicam_board_mapped(ctx, rx);
	struct nicam_op whole = *op;
	u32 ring;

	if (!mapped)
		return false;
	ring = nicam_inbox_route(&mapped->inbox, op->detail);
	whole.offset = 0;
	whole.total = op->length;
	if (!nicam_ring_push(&mapped->inbox.rings[ring], &peer->ring_end[ring], rx->peer, &whole,
			     op + 1,
			     peer->nic_owed == NICAM_OWED_PASS_UP ? NICAM_RECORD_PASSED_UP :
								    NICAM_RECORD_MESSAGE,
			     false))
		return false;
	rx->events |= NICAM_EVENT_MESSAGE(ring);
	peer->nic_owed = 0;
	if (op->tickets)
		*result(peer, op, 0) = NICAM_RESULT_LATER;
	return true;
}

NICAM_VERIFIED int nicam_nic_finish(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
				    const struct nicam_frame *frame)
{
	const struct nicam_op *op;
	u64 *to;

	if (!rx || !peer || !frame)
		return NICAM_APPLY_REFUSED;
	op = nicam_current_op(rx, frame);
	if (rx->cursor >= rx->replay_until && peer->nic_owed && !hand_to_library(ctx, rx, peer, op))
		return NICAM_APPLY_NOT_READY;

	to = (u64 *)&rx->out.bytes[nicam_bound(rx->out_length) & ~7U];
	for (u32 i = 0; i < RESULT_WORDS && i < op->tickets; i++)
		to[i] = *result(peer, op, i);
	rx->out_length += op->tickets * 8;
	rx->cursor += sizeof(*op) + nicam_pad(op->length);
	return NICAM_APPLY_MORE;
}
