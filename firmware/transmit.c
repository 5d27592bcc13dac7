// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Queues, windows and timers: what leaves, and when. */
#include "board.h"
#include "congestion.h"

#define FIRST_PATIENCE 1000000ULL
#define MIN_PATIENCE 200000ULL
#define MAX_PATIENCE 100000000ULL
#define MAX_BACKOFF 12

/* The least patience doubles for each so many idle probes, twice. */
#define CALM_STEP 4
#define CALM_MAX (2 * CALM_STEP)

struct batch {
	struct nicam_tx_frame *frames[NICAM_BATCH_FRAMES];
	u32 count;
	u32 bytes;
	bool cautious;
};

void nicam_tx_peer_init(struct nicam_tx_peer *peer, struct nicam_peer *rx, u32 index)
{
	peer->rx = rx;
	peer->index = index;
	for (int id = 0; id < NICAM_LANES; id++) {
		struct nicam_tx_lane *lane = &peer->lanes[id];

		lane->peer = peer;
		lane->id = id;
		lane->next_seq = NICAM_FIRST_NUMBER;
		lane->acked = NICAM_FIRST_NUMBER;
		lane->serial = NICAM_FIRST_NUMBER;
		lane->probe_serial = NICAM_FIRST_NUMBER - 1;
		lane->deadline = NICAM_NEVER;
		nicam_congestion_init(&lane->congestion);
	}
}

void nicam_tx_peer_trust(struct nicam_tx_peer *peer, u32 window)
{
	peer->lossless = true;
	for (int id = 0; id < NICAM_LANES; id++) {
		peer->lanes[id].congestion.window = window;
		peer->lanes[id].congestion.fixed = true;
	}
}

void nicam_tx_set_state(struct nicam_tx_lane *lane, struct nicam_tx_frame *frame, u8 state)
{
	lane->flying += (state == NICAM_TX_FLYING) - (frame->state == NICAM_TX_FLYING);
	lane->lost += (state == NICAM_TX_LOST) - (frame->state == NICAM_TX_LOST);
	frame->state = state;
}

void nicam_tx_wake_lane(struct nicam_tx *tx, struct nicam_tx_lane *lane)
{
	if (lane->ready)
		return;
	lane->ready = true;
	lane->next_ready = tx->ready;
	tx->ready = lane;
}

void nicam_tx_set_timer(struct nicam_tx *tx, struct nicam_tx_lane *lane, u64 now, u64 interval)
{
	lane->interval = interval;
	lane->deadline = now + interval;
	if (lane->deadline < tx->deadline)
		nicam_store(&tx->deadline, lane->deadline);
	if (lane->timed)
		return;
	lane->timed = true;
	lane->next_timed = tx->timed;
	tx->timed = lane;
}

/* How long to wait before a probe. Probing too early costs one small frame, and no window. */
u64 nicam_tx_patience(const struct nicam_tx_peer *peer, u32 backoff)
{
	u64 patience =
		peer->rtt && !peer->lossless ? peer->rtt + 4 * peer->rtt_spread : FIRST_PATIENCE;

	/* Most frames ask for no acknowledgement, so on a clean path most probes are wasted. */
	if (patience < MIN_PATIENCE << peer->calm / CALM_STEP)
		patience = MIN_PATIENCE << peer->calm / CALM_STEP;
	patience <<= backoff;
	return patience < MAX_PATIENCE ? patience : MAX_PATIENCE;
}

void nicam_tx_fail(struct nicam_tx *tx, struct nicam_tx_peer *peer, int error)
{
	if (!peer->error)
		peer->error = error;
	for (int id = 0; id < NICAM_LANES; id++) {
		struct nicam_tx_lane *lane = &peer->lanes[id];

		while (lane->head) {
			struct nicam_tx_frame *frame = lane->head;

			lane->head = frame->next;
			nicam_tx_set_state(lane, frame, NICAM_TX_FREE);
			nicam_board_complete(tx->ctx, frame - tx->frames, peer->error, NULL, 0);
		}
		lane->tail = NULL;
		lane->unsent = NULL;
		lane->deadline = NICAM_NEVER;
	}
}

static int enqueue(struct nicam_tx *tx, struct nicam_tx_lane *lane,
		   const struct nicam_command *command)
{
	struct nicam_tx_frame *frame;

	if (command->slot >= tx->slot_count || command->length < sizeof(struct nicam_header) ||
	    command->length > lane->peer->rx->frame_size || command->length % 8)
		return -EINVAL;
	frame = &tx->frames[command->slot];
	if (frame->state != NICAM_TX_FREE)
		return -EINVAL;

	*frame = (struct nicam_tx_frame){
		.data = tx->slots + (u64)command->slot * tx->slot_size,
		.length = command->length,
		.seq = lane->next_seq++,
		.state = NICAM_TX_QUEUED,
		.hints = command->flags & NICAM_FLAG_HINTS,
		.fetch = command->flags & NICAM_COMMAND_FETCH,
		.alone = command->flags & NICAM_COMMAND_ALONE,
	};
	if (lane->tail)
		lane->tail->next = frame;
	else
		lane->head = frame;
	lane->tail = frame;
	if (!lane->unsent)
		lane->unsent = frame;
	return 0;
}

int nicam_tx_post(struct nicam_tx *tx, struct nicam_tx_peer *peer,
		  const struct nicam_command *command)
{
	struct nicam_tx_lane *lane;

	if (command->lane >= NICAM_LANES)
		return -EINVAL;
	lane = &peer->lanes[command->lane];
	if ((command->flags & NICAM_COMMAND_SEND) && enqueue(tx, lane, command))
		return -EINVAL;
	if (command->flags & NICAM_COMMAND_HURRY)
		lane->hurry = true;
	if (peer->error)
		nicam_tx_fail(tx, peer, peer->error);
	nicam_tx_wake_lane(tx, lane);
	return 0;
}

/* The peer will answer the transmission before lane->serial. */
static void expect_answer(struct nicam_tx_lane *lane, u64 now)
{
	lane->unasked = 0;
	if (lane->timed_at)
		return;
	lane->timed_serial = lane->serial - 1;
	lane->timed_at = now;
}

static void probe(struct nicam_tx *tx, struct nicam_tx_lane *lane, u64 now, bool cautious)
{
	struct nicam_header header;
	struct nicam_tx_frame frame = { .data = &header, .length = sizeof(header) };
	struct nicam_tx_frame *frames = &frame;

	nicam_peer_header(lane->peer->rx, &header, NICAM_FRAME_PROBE, lane->id);
	header.serial = lane->serial++;
	expect_answer(lane, now);
	nicam_count(tx->mapped, frames_out, 1);
	nicam_board_transmit(tx->ctx, lane->peer, &frames, 1, cautious);
}

static bool window_is_open(const struct nicam_tx_lane *lane)
{
	return lane->flying < lane->congestion.window;
}

static bool may_send_new(const struct nicam_tx_lane *lane)
{
	return lane->unsent && window_is_open(lane) &&
	       lane->unsent->seq - lane->head->seq < NICAM_WINDOW;
}

/*
 * Acknowledgements cost half a send, so a stream asks for two a window: one half
 * flies while the other is answered. To ask whenever the window closes would
 * let each small opening breed another, down to an answer for every frame.
 */
static bool needs_ack(const struct nicam_tx_lane *lane)
{
	return lane->unasked >= lane->congestion.window / 2 ||
	       (lane->unasked && lane->hurry && !lane->unsent);
}

static void flush(struct nicam_tx *tx, struct nicam_tx_lane *lane, struct batch *batch, u64 now)
{
	struct nicam_tx_frame *last;

	if (!batch->count)
		return;
	last = batch->frames[batch->count - 1];
	if (last->fetch || batch->cautious || needs_ack(lane)) {
		((struct nicam_header *)last->data)->flags |= NICAM_FLAG_ACK_NOW;
		expect_answer(lane, now);
	}
	nicam_count(tx->mapped, frames_out, batch->count);
	nicam_board_transmit(tx->ctx, lane->peer, batch->frames, batch->count, batch->cautious);
	batch->count = 0;
	batch->bytes = 0;
	batch->cautious = false;
}

static bool batch_takes(const struct batch *batch, const struct nicam_tx_frame *frame)
{
	u32 length = batch->frames[0]->length;

	return !frame->alone && frame->hints == batch->frames[0]->hints &&
	       batch->count < NICAM_BATCH_FRAMES && frame->length <= length &&
	       batch->frames[batch->count - 1]->length == length &&
	       batch->bytes + frame->length <= NICAM_BATCH_BYTES;
}

/* A full window has room to ask at the batch's end, which saves one send in four. */
static bool must_ask_now(const struct nicam_tx_lane *lane)
{
	return lane->congestion.window < NICAM_WINDOW && needs_ack(lane);
}

static void add(struct nicam_tx *tx, struct nicam_tx_lane *lane, struct batch *batch,
		struct nicam_tx_frame *frame, u64 now)
{
	struct nicam_header *header = frame->data;

	if (batch->count && (must_ask_now(lane) || !batch_takes(batch, frame)))
		flush(tx, lane, batch, now);
	if (frame->state == NICAM_TX_QUEUED) {
		lane->unsent = frame->next;
	} else {
		frame->repeated = true;
		batch->cautious = true;
		nicam_count(tx->mapped, retransmits, 1);
	}
	nicam_tx_set_state(lane, frame, NICAM_TX_FLYING);
	frame->serial = lane->serial++;
	lane->unasked++;

	nicam_peer_header(lane->peer->rx, header, NICAM_FRAME_DATA,
			  lane->id | frame->hints | (frame->fetch ? NICAM_FLAG_FETCH : 0));
	header->seq = frame->seq;
	header->serial = frame->serial;
	batch->frames[batch->count++] = frame;
	batch->bytes += frame->length;
}

static void send_lane(struct nicam_tx *tx, struct nicam_tx_lane *lane, u64 now)
{
	struct nicam_tx_frame *frame;
	struct batch batch;

	if (!lane->head)
		lane->hurry = false;
	if (!lane->head || lane->stalled)
		return;
	batch.count = 0;
	batch.bytes = 0;
	batch.cautious = false;

	/* The oldest frame holds up all the others, so its repeat does not wait for the window. */
	for (frame = lane->head; frame && lane->lost; frame = frame->next) {
		if (frame != lane->head && !window_is_open(lane))
			break;
		if (frame->state == NICAM_TX_LOST)
			add(tx, lane, &batch, frame, now);
	}
	while (may_send_new(lane))
		add(tx, lane, &batch, lane->unsent, now);
	flush(tx, lane, &batch, now);

	lane->congestion.limited = lane->flying * 2 >= lane->congestion.window;
	if (needs_ack(lane))
		probe(tx, lane, now, false);
	if (!lane->unsent)
		lane->hurry = false;
	if (lane->deadline == NICAM_NEVER)
		nicam_tx_set_timer(tx, lane, now, nicam_tx_patience(lane->peer, lane->backoff));
}

/* Repeats the frame that met a full ring, and any before it whose reply is missing. */
static void offer_again(struct nicam_tx *tx, struct nicam_tx_lane *lane, u64 now)
{
	struct batch batch = {};

	for (struct nicam_tx_frame *frame = lane->head; frame != lane->unsent;
	     frame = frame->next) {
		if (nicam_before(lane->acked, frame->seq))
			break;
		add(tx, lane, &batch, frame, now);
	}
	flush(tx, lane, &batch, now);
}

/*
 * A timeout proves nothing: the peer may be busy, or was never asked to
 * acknowledge. The answer to a probe says exactly what is missing.
 */
static void expire(struct nicam_tx *tx, struct nicam_tx_lane *lane, u64 now)
{
	/* Intervals, not the clock: time that we spent stopped is not the peer's silence. */
	lane->silence += lane->interval;
	if (lane->silence >= tx->timeout) {
		nicam_tx_fail(tx, lane->peer, -ETIMEDOUT);
		return;
	}
	if (lane->backoff < MAX_BACKOFF)
		lane->backoff++;
	if (lane->stalled) {
		offer_again(tx, lane, now);
	} else {
		if (lane->unasked && lane->peer->calm < CALM_MAX)
			lane->peer->calm++;
		lane->probe_serial = lane->serial;
		probe(tx, lane, now, true);
	}
	nicam_tx_set_timer(tx, lane, now, nicam_tx_patience(lane->peer, lane->backoff));
}

static void run_timers(struct nicam_tx *tx, u64 now)
{
	struct nicam_tx_lane **link = &tx->timed;

	nicam_store(&tx->deadline, NICAM_NEVER);
	while (*link) {
		struct nicam_tx_lane *lane = *link;

		if (lane->deadline <= now)
			expire(tx, lane, now);
		if (lane->deadline == NICAM_NEVER) {
			lane->timed = false;
			*link = lane->next_timed;
			continue;
		}
		if (lane->deadline < tx->deadline)
			nicam_store(&tx->deadline, lane->deadline);
		link = &lane->next_timed;
	}
}

void nicam_tx_run(struct nicam_tx *tx, u64 now)
{
	while (tx->ready) {
		struct nicam_tx_lane *lane = tx->ready;

		tx->ready = lane->next_ready;
		lane->ready = false;
		send_lane(tx, lane, now);
	}
	if (tx->deadline <= now)
		run_timers(tx, now);
}
