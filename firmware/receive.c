// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Who may talk to a port, and where each kind of frame goes. */
#include "lane.h"
#include "receive.h"
#include "trigger.h"

/* The last acknowledgement is not asked for again, so it goes more than once. */
#define FAREWELLS 3

int nicam_receive_screen(nicam_ctx *ctx, struct nicam_rx *rx, const struct nicam_header *header,
			 u32 length)
{
	struct nicam_state *state;
	struct nicam_peer *peer;

	if (length < sizeof(*header) || length % 8)
		return NICAM_STRAY;
	state = nicam_board_state(ctx, rx);
	if (!state || header->version != NICAM_WIRE_VERSION || header->key != state->key)
		return NICAM_STRAY;
	if (header->type == NICAM_FRAME_CONTACT)
		return NICAM_CONTACT;

	peer = nicam_board_peer(ctx, rx, header->peer);
	if (!peer || !nicam_acquire(&peer->live) ||
	    !nicam_endpoint_equal(&peer->remote, &rx->source) || length > peer->frame_size ||
	    header->type > NICAM_FRAME_CONTACT)
		return NICAM_STRAY;
	return NICAM_TAKEN;
}

static void feed_back(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		      const struct nicam_frame *frame, u32 length)
{
	if (!nicam_board_feedback(ctx, rx, frame, length))
		return;
	for (int lane = 0; lane < NICAM_LANES; lane++)
		nicam_store(&peer->acks_seen[lane], frame->header.ack[lane]);
}

static bool brings_new_acks(struct nicam_peer *peer, const struct nicam_header *header)
{
	return header->ack[NICAM_LANE_REQUEST] !=
		       nicam_load(&peer->acks_seen[NICAM_LANE_REQUEST]) ||
	       header->ack[NICAM_LANE_REPLY] != nicam_load(&peer->acks_seen[NICAM_LANE_REPLY]);
}

NICAM_VERIFIED int nicam_receive(nicam_ctx *ctx, struct nicam_rx *rx,
				 const struct nicam_frame *frame, u32 length)
{
	struct nicam_peer *peer;
	int verdict;
	u32 lane;

	if (!rx || !frame)
		return NICAM_STRAY;
	verdict = nicam_receive_screen(ctx, rx, &frame->header, length);
	if (verdict != NICAM_TAKEN)
		return verdict;
	peer = nicam_board_peer(ctx, rx, frame->header.peer);
	if (!peer || (rx->frames && rx->peer != frame->header.peer))
		return NICAM_STRAY;
	lane = frame->header.flags & NICAM_FLAG_LANE;
	rx->peer = frame->header.peer;
	rx->lane = lane;

	switch (frame->header.type) {
	case NICAM_FRAME_SIGNAL:
		if (!nicam_trigger_receive(ctx, rx, frame, length))
			return NICAM_STRAY;
		break;
	case NICAM_FRAME_DATA:
		if (nicam_lane_receive(ctx, rx, peer, frame, length) == NICAM_BUSY)
			return NICAM_BUSY;
		rx->echo[lane] = frame->header.serial;
		if (brings_new_acks(peer, &frame->header))
			feed_back(ctx, rx, peer, frame, sizeof(frame->header));
		break;
	case NICAM_FRAME_PROBE:
		rx->owed[lane] = 1;
		rx->echo[lane] = frame->header.serial;
		break;
	default:
		feed_back(ctx, rx, peer, frame, length);
	}
	rx->frames++;
	return NICAM_TAKEN;
}

int nicam_receive_end(nicam_ctx *ctx, struct nicam_rx *rx)
{
	struct nicam_mapped *mapped;
	struct nicam_peer *peer;

	if (!rx->frames)
		return false;
	peer = nicam_board_peer(ctx, rx, rx->peer);
	for (int lane = 0; peer && lane < NICAM_LANES; lane++) {
		/* Also orders the frames' effects before the look at the armed events. */
		if (rx->claimed[lane])
			nicam_swap(&peer->lanes[lane].busy, 0);
		rx->lane = lane;
		if (rx->owed[lane])
			nicam_lane_acknowledge(ctx, rx, peer, NICAM_FLAG_ECHO, rx->echo[lane]);
	}
	mapped = nicam_board_mapped(ctx, rx);
	if (!mapped)
		return false;
	nicam_count(mapped, frames_in, rx->frames);
	return nicam_disarm(mapped, rx->events);
}

void nicam_receive_farewell(nicam_ctx *ctx, struct nicam_rx *rx, u32 index)
{
	struct nicam_peer *peer = nicam_board_peer(ctx, rx, index);

	if (!peer || !nicam_acquire(&peer->live))
		return;
	rx->peer = index;
	rx->lane = NICAM_LANE_REQUEST;
	for (int i = 0; i < FAREWELLS; i++)
		nicam_lane_acknowledge(ctx, rx, peer, 0, 0);
}
