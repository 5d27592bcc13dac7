// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "trigger.h"

#define CLAIMED(input) (1ULL << (16 + (input)))

/* The round is the user's, and at most one update for each input can beat ours. */
#define CLAIM_TRIES (2 * NICAM_INPUTS + 1)

/* Questions beget questions. Without a floor, two schedules could keep each other busy for ever. */
#define INTERVAL_MIN_US 400

static struct nicam_signal *outgoing(struct nicam_rx *rx)
{
	return (struct nicam_signal *)&rx->out.bytes[sizeof(struct nicam_header)];
}

static u32 signal_length(u32 recipe)
{
	return sizeof(struct nicam_header) + offsetof(struct nicam_signal, operand.words) +
	       nicam_recipe_words(recipe) * sizeof(u64);
}

static bool has_all(u32 arrived, u32 needs)
{
	return (arrived & needs) == needs;
}

NICAM_VERIFIED int nicam_trigger_value(struct nicam_operand *value, const struct nicam_round *round,
				       u32 operands)
{
	if (!value || !round)
		return 0;
	value->recipe = NICAM_RECIPE_MISMATCH;
	value->reserved = 0;
	for (u32 input = 0; input < NICAM_INPUTS; input++) {
		if (!(operands >> input & 1))
			continue;
		if (operands & ((1U << input) - 1))
			nicam_combine(value, &round->operands[input]);
		else
			nicam_operand_copy(value, &round->operands[input]);
	}
	return 0;
}

static void send_signal(nicam_ctx *ctx, struct nicam_rx *rx, const struct nicam_schedule_link *link)
{
	u32 index = nicam_load(&link->peer);
	struct nicam_peer *peer = nicam_board_peer(ctx, rx, index);

	if (!peer || !nicam_acquire(&peer->live))
		return;
	nicam_peer_header(peer, &rx->out.header, NICAM_FRAME_SIGNAL, 0);
	outgoing(rx)->address = nicam_load(&link->address);
	outgoing(rx)->input = nicam_load(&link->input);
	nicam_board_send(ctx, rx, index, signal_length(outgoing(rx)->operand.recipe));
}

NICAM_VERIFIED int nicam_trigger_spread(nicam_ctx *ctx, struct nicam_rx *rx,
					const struct nicam_links *links, u32 targets, u32 kind)
{
	struct nicam_signal *signal;

	if (!rx || !links)
		return 0;
	signal = outgoing(rx);
	signal->schedule = rx->signal.schedule;
	signal->epoch = rx->signal.epoch;
	signal->kind = kind;
	signal->reserved = 0;
	signal->interval_us = rx->signal.interval_us;
	signal->failed = rx->signal.failed;
	if (kind != NICAM_SIGNAL_VALUE) {
		signal->operand.recipe = 0;
		signal->operand.reserved = 0;
	}
	for (u32 input = 1; input < NICAM_INPUTS; input++) {
		if (targets >> input & 1)
			send_signal(ctx, rx, &links->to[input]);
	}
	return 0;
}

/* A value is never stored: the operands stay until the round is reused, and give it again. */
static void fire(nicam_ctx *ctx, struct nicam_rx *rx, const struct nicam_round *round,
		 const struct nicam_links *links, u32 operands, u32 targets)
{
	if (!targets)
		return;
	nicam_trigger_value(&outgoing(rx)->operand, round, operands);
	nicam_trigger_spread(ctx, rx, links, targets, NICAM_SIGNAL_VALUE);
}

/* False for a duplicate, or an epoch whose round has been reused. */
static bool claim(struct nicam_round *round, u32 epoch, u32 input)
{
	u64 state = nicam_load(&round->state);

	for (int try = 0; try < CLAIM_TRIES; try++) {
		u64 base = state, seen;

		if (nicam_before(epoch, state >> 32))
			return false;
		if (state >> 32 != epoch)
			base = (u64)epoch << 32;
		if (base & CLAIMED(input))
			return false;
		seen = nicam_cas(&round->state, state, base | CLAIMED(input));
		if (seen == state)
			return true;
		state = seen;
	}
	return false;
}

NICAM_VERIFIED int nicam_trigger_arrive(nicam_ctx *ctx, struct nicam_rx *rx,
					struct nicam_schedule *schedule,
					const struct nicam_links *links)
{
	struct nicam_round *round;
	u32 input, before, after;

	if (!rx || !schedule)
		return 0;
	input = rx->signal.input;
	round = nicam_schedule_round(schedule, rx->signal.epoch);
	if (input >= NICAM_INPUTS || !claim(round, rx->signal.epoch, input))
		return 0;
	nicam_operand_copy(&round->operands[input], &rx->signal.operand);
	before = (u16)nicam_fetch_add(&round->state, 1ULL << input);
	after = before | 1U << input;

	/* Exactly one arrival completes each trigger, and that one fires it. */
	for (int i = 0; i < NICAM_TRIGGERS; i++) {
		const struct nicam_trigger *trigger = &schedule->triggers[i];
		u32 needs = nicam_load(&trigger->needs);

		if (has_all(before, needs) || !has_all(after, needs))
			continue;
		fire(ctx, rx, round, links, nicam_load(&trigger->operands),
		     nicam_load(&trigger->targets));
		/* A sleeper counts itself in before its last look at the state. */
		if (i == NICAM_TRIGGERS - 1 && nicam_load(&schedule->sleepers))
			rx->events |= NICAM_EVENT_ROUND;
	}
	return 0;
}

NICAM_VERIFIED int nicam_trigger_ask(nicam_ctx *ctx, struct nicam_rx *rx,
				     struct nicam_schedule *schedule,
				     const struct nicam_links *links)
{
	u32 now_us = nicam_board_now(ctx) / 1000;
	struct nicam_round *round;
	u32 arrived;

	if (!rx || !schedule)
		return 0;
	round = nicam_schedule_round(schedule, rx->signal.epoch);
	if (now_us - nicam_load(&round->asked_us) < rx->signal.interval_us / 2)
		return 0;
	nicam_store(&round->asked_us, now_us);

	arrived = nicam_schedule_arrived(schedule, rx->signal.epoch);
	for (int i = 0; i < NICAM_TRIGGERS; i++) {
		u32 missing = nicam_load(&schedule->triggers[i].needs) & ~arrived;

		if (missing)
			return nicam_trigger_spread(ctx, rx, links, missing, NICAM_SIGNAL_ASK);
	}
	return 0;
}

/*
 * A stopped rank runs no timer. So a question that we cannot answer becomes
 * our own question, and recovers whatever was lost on its way to us.
 */
static void answer(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_schedule *schedule, u32 asker)
{
	struct nicam_round *round = nicam_schedule_round(schedule, rx->signal.epoch);
	u32 arrived = nicam_schedule_arrived(schedule, rx->signal.epoch);

	if (nicam_before(rx->signal.epoch, nicam_load(&round->state) >> 32))
		return;
	for (int i = 0; i < NICAM_TRIGGERS; i++) {
		const struct nicam_trigger *trigger = &schedule->triggers[i];

		if ((nicam_load(&trigger->targets) & asker) &&
		    has_all(arrived, nicam_load(&trigger->needs))) {
			fire(ctx, rx, round, &schedule->links, nicam_load(&trigger->operands),
			     asker);
			return;
		}
	}
	rx->signal.failed = nicam_load(&schedule->failed);
	nicam_trigger_spread(ctx, rx, &schedule->links, asker,
			     rx->signal.failed ? NICAM_SIGNAL_FAILED : NICAM_SIGNAL_WAIT);
	nicam_trigger_ask(ctx, rx, schedule, &schedule->links);
}

NICAM_VERIFIED int nicam_trigger_receive(nicam_ctx *ctx, struct nicam_rx *rx,
					 const struct nicam_frame *frame, u32 length)
{
	const struct nicam_signal *signal;
	struct nicam_schedule *schedule;
	u32 input;

	if (!rx || !frame || length < signal_length(0))
		return false;
	signal = (const struct nicam_signal *)&frame->bytes[sizeof(frame->header)];
	input = signal->input;
	if (length < signal_length(signal->operand.recipe) || !input || input >= NICAM_INPUTS ||
	    signal->address % NICAM_SCHEDULE_BYTES || !signal->schedule)
		return false;
	schedule = nicam_board_object(ctx, rx, signal->address, NICAM_SCHEDULE_BYTES);
	if (!schedule || nicam_acquire(&schedule->id) != signal->schedule)
		return false;

	rx->signal.schedule = signal->schedule;
	rx->signal.epoch = signal->epoch;
	rx->signal.input = input;
	rx->signal.failed = 0;
	rx->signal.interval_us =
		signal->interval_us > INTERVAL_MIN_US ? signal->interval_us : INTERVAL_MIN_US;
	nicam_store(&schedule->heard[input], nicam_load(&schedule->heard[input]) + 1);

	if (signal->kind == NICAM_SIGNAL_VALUE) {
		nicam_operand_copy(&rx->signal.operand, &signal->operand);
		nicam_trigger_arrive(ctx, rx, schedule, &schedule->links);
	} else if (signal->kind == NICAM_SIGNAL_ASK) {
		answer(ctx, rx, schedule, 1U << input);
	} else if (signal->kind == NICAM_SIGNAL_FAILED) {
		nicam_store(&schedule->failed, signal->failed);
	}
	return true;
}
