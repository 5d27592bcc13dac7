// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Exactly once and in order: duplicates, frames ahead of a gap, replies and acknowledgements. */
#include "apply.h"
#include "lane.h"
#include "receive.h"

static struct nicam_lane *lane_of(struct nicam_rx *rx, struct nicam_peer *peer)
{
	return &peer->lanes[rx->lane & NICAM_FLAG_LANE];
}

static u64 *held_word(struct nicam_lane *lane, u32 seq)
{
	return &lane->held[seq / 64 % NICAM_WINDOW_WORDS];
}

static bool is_held(struct nicam_lane *lane, u32 seq)
{
	return *held_word(lane, seq) >> (seq % 64) & 1;
}

static void flip_held(struct nicam_lane *lane, u32 seq)
{
	u64 *word = held_word(lane, seq);

	nicam_store(word, *word ^ 1ULL << (seq % 64));
}

/* A frame has one possible slot. Lanes start far apart, since their numbers run in step. */
static u32 hold_slot(struct nicam_state *state, struct nicam_rx *rx, u32 seq)
{
	u32 slots = NICAM_HOLD_BYTES / state->frame_size;

	return (seq + (rx->peer * NICAM_LANES + rx->lane) * 71) % slots % NICAM_HOLD_SLOTS;
}

/* If the slot is taken the frame is lost, and the sender repeats it. */
NICAM_VERIFIED int nicam_lane_hold(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_lane *lane,
				   const struct nicam_frame *frame, u32 length)
{
	struct nicam_state *state;
	u32 seq, slot;

	if (!rx || !lane || !frame)
		return 0;
	state = nicam_board_state(ctx, rx);
	seq = frame->header.seq;
	if (!state || seq - lane->next >= NICAM_WINDOW || is_held(lane, seq))
		return 0;
	slot = hold_slot(state, rx, seq);
	if (nicam_cas(&state->hold_length[slot], 0, length))
		return 0;
	nicam_board_copy_in(state->hold, sizeof(state->hold), slot * state->frame_size, frame,
			    nicam_bound(length));
	flip_held(lane, seq);
	if ((frame->header.flags & NICAM_FLAG_REGISTERED) &&
	    !nicam_just_before(seq, lane->registered_until))
		nicam_store(&lane->registered_until, seq + 1);
	return 0;
}

static void advance(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_lane *lane)
{
	struct nicam_state *state = nicam_board_state(ctx, rx);
	u32 seq = lane->next;

	if (state && is_held(lane, seq)) {
		flip_held(lane, seq);
		nicam_release(&state->hold_length[hold_slot(state, rx, seq)], 0);
	}
	lane->applied = 0;
	nicam_store(&lane->blocked, 0);
	/* The frame's effects, and its cleared bit, come before its acknowledgement. */
	nicam_release(&lane->next, seq + 1);
}

static void owe_ack(struct nicam_rx *rx)
{
	rx->owed[rx->lane & NICAM_FLAG_LANE] = 1;
}

static void reply(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		  const struct nicam_header *request)
{
	nicam_peer_header(peer, &rx->out.header, NICAM_FRAME_REPLY,
			  rx->lane | NICAM_FLAG_ECHO | (request->flags & NICAM_FLAG_BULK));
	rx->out.header.seq = request->seq;
	rx->out.header.serial = request->serial;
	nicam_board_send(ctx, rx, rx->peer, rx->out_length);
}

/* Applies the lane's next frame, or repeats the results of an older one. True on success. */
NICAM_VERIFIED int nicam_lane_apply(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
				    const struct nicam_frame *frame, u32 length)
{
	struct nicam_mapped *mapped;
	struct nicam_lane *lane;
	bool fresh;
	int result;

	if (!rx || !peer || !frame)
		return false;
	lane = lane_of(rx, peer);
	fresh = frame->header.seq == lane->next;
	rx->length = length;
	rx->replay_until = fresh ? lane->applied : length;

	result = nicam_apply(ctx, rx, peer, frame);
	if (result == NICAM_APPLY_DONE) {
		if (fresh)
			advance(ctx, rx, lane);
		if (frame->header.flags & NICAM_FLAG_FETCH)
			reply(ctx, rx, peer, &frame->header);
		else if (frame->header.flags & NICAM_FLAG_ACK_NOW)
			owe_ack(rx);
		return true;
	}

	owe_ack(rx);
	mapped = nicam_board_mapped(ctx, rx);
	if (!mapped)
		return false;
	if (result == NICAM_APPLY_NOT_READY) {
		lane->applied = rx->cursor;
		nicam_store(&lane->blocked, 1);
		nicam_count(mapped, not_ready, 1);
	} else if (fresh) {
		/* Nothing more is applied, so no flag can announce data that never landed. */
		nicam_store(&peer->refused, 1);
		nicam_count(mapped, refused, 1);
	}
	return false;
}

/* Copies the lane's next frame, which is held, to rx->unheld. Returns its length, or 0. */
NICAM_VERIFIED int nicam_lane_unhold(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer)
{
	struct nicam_state *state;
	struct nicam_lane *lane;
	u32 slot, length;

	if (!rx || !peer)
		return 0;
	lane = lane_of(rx, peer);
	state = nicam_board_state(ctx, rx);
	if (!state)
		return 0;

	slot = hold_slot(state, rx, lane->next);
	length = nicam_bound(nicam_load(&state->hold_length[slot]));
	nicam_board_copy_out(state->hold, sizeof(state->hold), slot * state->frame_size,
			     &rx->unheld, length);
	owe_ack(rx);
	return length;
}

static void sort_frame(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		       const struct nicam_frame *frame, u32 length)
{
	struct nicam_lane *lane = lane_of(rx, peer);
	struct nicam_mapped *mapped;
	u32 seq = frame->header.seq;

	if (seq == lane->next) {
		if (!nicam_lane_apply(ctx, rx, peer, frame, length))
			return;
		for (int i = 0; i < NICAM_WINDOW && is_held(lane, lane->next); i++) {
			length = nicam_lane_unhold(ctx, rx, peer);
			if (!length || !nicam_lane_apply(ctx, rx, peer, &rx->unheld, length))
				break;
		}
		return;
	}

	mapped = nicam_board_mapped(ctx, rx);
	if (!mapped)
		return;
	owe_ack(rx);
	if (nicam_before(lane->next, seq)) {
		nicam_count(mapped, reordered, 1);
		nicam_lane_hold(ctx, rx, lane, frame, length);
		return;
	}
	nicam_count(mapped, duplicates, 1);
	if (frame->header.flags & NICAM_FLAG_FETCH)
		nicam_lane_apply(ctx, rx, peer, frame, length);
}

int nicam_lane_receive(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		       const struct nicam_frame *frame, u32 length)
{
	u32 *claimed = &rx->claimed[rx->lane & NICAM_FLAG_LANE];

	if (!*claimed && nicam_cas(&lane_of(rx, peer)->busy, 0, 1))
		return NICAM_BUSY;
	*claimed = 1;
	if (nicam_load(&peer->refused))
		owe_ack(rx);
	else
		sort_frame(ctx, rx, peer, frame, length);
	return NICAM_TAKEN;
}

/*
 * Needs no claim. The header's ack is read first, so a bit that changes
 * meanwhile belongs to a frame that this ack already places correctly.
 */
NICAM_VERIFIED int nicam_lane_acknowledge(nicam_ctx *ctx, struct nicam_rx *rx,
					  struct nicam_peer *peer, u32 flags, u32 serial)
{
	struct nicam_lane *lane;
	u64 *held;

	if (!rx || !peer)
		return 0;
	lane = lane_of(rx, peer);
	nicam_peer_header(peer, &rx->out.header, NICAM_FRAME_ACK, flags | rx->lane);
	rx->out.header.serial = serial;
	if (nicam_load(&lane->blocked))
		rx->out.header.flags |= NICAM_FLAG_NOT_READY;
	held = (u64 *)&rx->out.bytes[sizeof(struct nicam_header)];
	for (int i = 0; i < NICAM_WINDOW_WORDS; i++)
		held[i] = nicam_load(&lane->held[i]);
	nicam_board_send(ctx, rx, rx->peer, sizeof(struct nicam_header) + sizeof(lane->held));
	return 0;
}
