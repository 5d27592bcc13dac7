/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Triggers: when these inputs have arrived, combine those and send the result
 * there. They are all that the firmware knows of collectives.
 *
 * A schedule lies in a segment, so it is the user's. The ranks of its node run
 * this code on it too, each with links that hold its own peer numbers.
 */
#ifndef NICAM_TRIGGER_H
#define NICAM_TRIGGER_H

#include "board.h"
#include "combine.h"

/* Input 0 is the node itself. The others are links, each used once a round in each direction. */
#define NICAM_INPUTS 6
#define NICAM_TRIGGERS 2

/*
 * A rank starts epoch e only when it is done with e - NICAM_ROUNDS_AHEAD. By
 * then every rank has started that one, and so is done with e - NICAM_ROUNDS,
 * whose round can be reused.
 */
#define NICAM_ROUNDS_AHEAD 8
#define NICAM_ROUNDS (2 * NICAM_ROUNDS_AHEAD)

/* A schedule's size and alignment in its segment. */
#define NICAM_SCHEDULE_BYTES 16384

/* Each field is a set of inputs. The last trigger needs them all, and gives the result. */
struct nicam_trigger {
	u16 needs;
	u16 operands;
	u16 targets;
	u16 reserved;
};

struct nicam_links {
	struct nicam_schedule_link {
		u64 address; /* Of the schedule at the far end. */
		u32 peer;
		u32 input; /* Our place in it. */
	} to[NICAM_INPUTS];
};

struct nicam_round {
	/*
	 * The epoch, above 16 bits of claimed inputs, above 16 of arrived ones.
	 * Whoever claims an input writes its operand, then marks it arrived.
	 */
	u64 state;
	u32 asked_us; /* When this node last asked for what it lacks. */
	u32 met; /* The library's count of the node's ranks. */
	struct nicam_operand operands[NICAM_INPUTS];
} __attribute__((aligned(64)));

struct nicam_schedule {
	u64 id; /* Random, so that a late signal cannot land in reused memory. */
	struct nicam_trigger triggers[NICAM_TRIGGERS];
	struct nicam_links links;
	u32 sleepers;
	u32 failed; /* 1 + the rank whose loss or failure has ended the team, or 0. */
	u32 heard[NICAM_INPUTS] __attribute__((aligned(64))); /* Changes while a link is alive. */
	struct nicam_round rounds[NICAM_ROUNDS];
};

_Static_assert(sizeof(struct nicam_schedule) <= NICAM_SCHEDULE_BYTES, "a schedule fits its place");

static inline struct nicam_round *nicam_schedule_round(struct nicam_schedule *schedule, u32 epoch)
{
	return &schedule->rounds[epoch % NICAM_ROUNDS];
}

/* The inputs that have arrived for an epoch, whose operands may then be read. */
static inline u32 nicam_schedule_arrived(struct nicam_schedule *schedule, u32 epoch)
{
	u64 state = nicam_acquire(&nicam_schedule_round(schedule, epoch)->state);

	return state >> 32 == epoch ? (u16)state : 0;
}

/* Takes a SIGNAL frame. False if it names no schedule. */
int nicam_trigger_receive(nicam_ctx *ctx, struct nicam_rx *rx, const struct nicam_frame *frame,
			  u32 length);

/* Records the epoch, input and operand in rx->signal, and fires what that completes. */
int nicam_trigger_arrive(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_schedule *schedule,
			 const struct nicam_links *links);

/* Asks for what the epoch in rx->signal lacks, unless somebody did so within half its interval. */
int nicam_trigger_ask(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_schedule *schedule,
		      const struct nicam_links *links);

/* Combines a set of a round's operands, lowest input first. */
int nicam_trigger_value(struct nicam_operand *value, const struct nicam_round *round, u32 operands);

/* Sends a signal of one kind along a set of links. A VALUE's operand is in rx->out already. */
int nicam_trigger_spread(nicam_ctx *ctx, struct nicam_rx *rx, const struct nicam_links *links,
			 u32 targets, u32 kind);

#endif
