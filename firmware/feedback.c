// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the transmit half learns from acknowledgements and replies. */
#include "congestion.h"

/* A frame is lost once a transmission this much later has arrived. */
#define REORDER_TOLERANCE 3
/* With less evidence than that, a probe follows this soon after a round trip. */
#define REORDER_WAIT 20000ULL

/* A peer that is not ready is tried again after this long, doubling up to the limit. */
#define STALL_FIRST 20000ULL
#define STALL_LIMIT 20000000ULL

static void measure(struct nicam_tx_lane *lane, u32 echo, u64 now)
{
	struct nicam_tx_peer *peer = lane->peer;
	u64 limit = 2 * nicam_tx_patience(peer, 0);
	u64 sample, error;

	if (!lane->timed_at || nicam_before(echo, lane->timed_serial))
		return;
	sample = now > lane->timed_at ? now - lane->timed_at : 1;
	lane->timed_at = 0;
	if (echo != lane->timed_serial)
		return;
	/* One pause says little about the path. A lasting change still gets through. */
	if (sample > limit)
		sample = limit;
	if (!peer->rtt) {
		peer->rtt = sample;
		peer->rtt_spread = sample / 2;
		return;
	}
	error = sample > peer->rtt ? sample - peer->rtt : peer->rtt - sample;
	peer->rtt_spread = (3 * peer->rtt_spread + error) / 4;
	peer->rtt = (7 * peer->rtt + sample) / 8;
}

/* Unlinks the frame after previous, or the head if that is NULL. */
static void complete(struct nicam_tx *tx, struct nicam_tx_lane *lane,
		     struct nicam_tx_frame *previous, const void *reply, u32 length)
{
	struct nicam_tx_frame **link = previous ? &previous->next : &lane->head;
	struct nicam_tx_frame *frame = *link;

	*link = frame->next;
	if (lane->tail == frame)
		lane->tail = previous;
	nicam_tx_set_state(lane, frame, NICAM_TX_FREE);
	nicam_congestion_grow(&lane->congestion, frame->serial);
	nicam_board_complete(tx->ctx, frame - tx->frames, 0, reply, length);
}

static void note_progress(struct nicam_tx *tx, struct nicam_tx_lane *lane, u64 now)
{
	lane->silence = 0;
	lane->backoff = 0;
	lane->deadline = NICAM_NEVER;
	/* Acknowledgements that ride on the peer's own frames spare it the others. */
	if (lane->unasked > lane->flying)
		lane->unasked = lane->flying;
	if (!lane->head)
		return;
	nicam_tx_set_timer(tx, lane, now, nicam_tx_patience(lane->peer, 0));
	nicam_tx_wake_lane(tx, lane);
}

/* A frame that fetches stays until its reply comes, even though it has been applied. */
static void take_ack(struct nicam_tx *tx, struct nicam_tx_lane *lane, u32 ack, u64 now)
{
	u32 sent = lane->unsent ? lane->unsent->seq : lane->next_seq;
	struct nicam_tx_frame *previous = NULL, *frame = lane->head;

	if (ack == lane->acked || ack - lane->acked > sent - lane->acked)
		return;
	lane->acked = ack;
	lane->stalled = false;
	while (frame && nicam_before(frame->seq, ack)) {
		struct nicam_tx_frame *next = frame->next;

		if (frame->fetch)
			previous = frame;
		else
			complete(tx, lane, previous, NULL, 0);
		frame = next;
	}
	note_progress(tx, lane, now);
}

static void take_reply(struct nicam_tx *tx, struct nicam_tx_lane *lane,
		       const struct nicam_header *header, u32 length, u64 now)
{
	struct nicam_tx_frame *previous = NULL, *frame = lane->head;

	while (frame != lane->unsent && nicam_before(frame->seq, header->seq)) {
		previous = frame;
		frame = frame->next;
	}
	if (frame == lane->unsent || frame->seq != header->seq ||
	    !nicam_before(frame->seq, lane->acked))
		return;
	complete(tx, lane, previous, header + 1, length - sizeof(*header));
	note_progress(tx, lane, now);
}

static void stall(struct nicam_tx *tx, struct nicam_tx_lane *lane, u64 now)
{
	u64 wait = STALL_FIRST << lane->backoff;

	/* A peer that answers is alive, however long it leaves its messages unread. */
	lane->silence = 0;
	lane->stalled = true;
	nicam_tx_set_timer(tx, lane, now, wait < STALL_LIMIT ? wait : STALL_LIMIT);
}

/* Whatever left before the echoed transmission should be applied, answered or held by now. */
static void find_losses(struct nicam_tx *tx, struct nicam_tx_lane *lane, u32 echo, const u64 *held,
			u64 now)
{
	u32 tolerance = echo == lane->probe_serial ? 1 : REORDER_TOLERANCE;

	for (struct nicam_tx_frame *frame = lane->head; frame != lane->unsent;
	     frame = frame->next) {
		bool applied = nicam_before(frame->seq, lane->acked);
		u32 seq = frame->seq;

		/* A reply has no bits, so it cannot tell a lost frame from a held one. */
		if (!applied && !held)
			break;
		if (!applied && held[seq / 64 % NICAM_WINDOW_WORDS] >> (seq % 64) & 1)
			nicam_tx_set_state(lane, frame, NICAM_TX_HELD);
		if (!nicam_before(frame->serial, echo)) {
			if (!frame->repeated)
				break;
			continue;
		}
		if (frame->state == NICAM_TX_LOST || (frame->state == NICAM_TX_HELD && !applied))
			continue;

		if (echo - frame->serial >= tolerance) {
			nicam_tx_set_state(lane, frame, NICAM_TX_LOST);
			lane->peer->calm = 0;
			nicam_congestion_cut(&lane->congestion, frame->serial, lane->serial);
		} else if (now + lane->peer->rtt + REORDER_WAIT < lane->deadline) {
			nicam_tx_set_timer(tx, lane, now, lane->peer->rtt + REORDER_WAIT);
		}
	}
	nicam_tx_wake_lane(tx, lane);
}

static void take_answer(struct nicam_tx *tx, struct nicam_tx_lane *lane,
			const struct nicam_header *header, u32 length, u64 now)
{
	u32 sent = lane->unsent ? lane->unsent->seq : lane->next_seq;
	const u64 *held = NULL;

	measure(lane, header->serial, now);
	if (header->type == NICAM_FRAME_REPLY)
		take_reply(tx, lane, header, length, now);
	else if (length >= sizeof(*header) + NICAM_WINDOW / 8)
		held = (const u64 *)(header + 1);

	/* An answer that was overtaken describes a past that no longer matters. */
	if (!lane->head || header->ack[lane->id] != lane->acked)
		return;
	if ((header->flags & NICAM_FLAG_NOT_READY) && lane->acked != sent)
		stall(tx, lane, now);
	else if (!lane->stalled)
		find_losses(tx, lane, header->serial, held, now);
}

void nicam_tx_feedback(struct nicam_tx *tx, struct nicam_tx_peer *peer,
		       const struct nicam_header *header, u32 length, u64 now)
{
	for (int id = 0; id < NICAM_LANES; id++)
		take_ack(tx, &peer->lanes[id], header->ack[id], now);
	if (header->flags & NICAM_FLAG_ECHO)
		take_answer(tx, &peer->lanes[header->flags & NICAM_FLAG_LANE], header, length, now);
	if (header->flags & NICAM_FLAG_REFUSED)
		nicam_tx_fail(tx, peer, -EFAULT);
}
