/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The model of one sender's operations on one target, which the parts of a mix share. */
#ifndef SIM_FLOW_H
#define SIM_FLOW_H

#include "mix.h"

#define SIM_REGION_BYTES 12288
#define SIM_BLOCK_BYTES 64
#define SIM_COUNTS_MAX 65536

/* Atomics keep to the start of a region, so that they often meet each other. */
#define SIM_HOT_BYTES 64

/* A region's last word only grows, so it tells a message's reader how much has landed. */
#define SIM_STAMP (SIM_REGION_BYTES - sizeof(u64))

/* The words of a segment that all senders share. */
#define SIM_COUNTS_WORD 0
#define SIM_HANDLERS_WORD 8

struct sim_flow {
	struct sim_mix *mix;
	u32 from, to;
	u32 kinds;
	u64 unissued, unfinished;

	u8 shadow[SIM_REGION_BYTES] __attribute__((aligned(8)));
	bool changed; /* Since the shadow was last compared with the region. */
	u32 gets[SIM_REGION_BYTES / SIM_BLOCK_BYTES]; /* Outstanding, over each block. */

	/* The records that the target must find in each ring, oldest first. */
	struct sim_letter *letters[NICAM_RINGS], *last_letter[NICAM_RINGS];
	u32 message_ring, message_total, message_sent; /* Of the one that goes in fragments. */
	u64 runs_issued, runs_seen; /* Of NIC handlers. */
};

struct sim_expectation {
	struct sim_fetch fetch; /* First, so that it leads here. */
	struct sim_flow *flow;
	u32 checked; /* The rest of the result may be anything. */
	u32 offset, span; /* What a get reads of the region. */
	u8 bytes[]; /* What is expected, then what came. */
};

/* The firmware moves strided words by windows of 64 KiB. The second region straddles one's end. */
static inline u64 sim_region(u32 from)
{
	return 65536 - 3 * SIM_REGION_BYTES / 2 + (u64)from * SIM_REGION_BYTES;
}

static inline u64 sim_flow_address(const struct sim_flow *flow, u32 offset)
{
	return SIM_DATA(sim_region(flow->from) + offset);
}

static inline struct sim_rank *sim_flow_sender(const struct sim_flow *flow)
{
	return &flow->mix->ranks[flow->from];
}

/* The real memory that the shadow stands for. */
static inline const u8 *sim_flow_region(const struct sim_flow *flow)
{
	return flow->mix->ranks[flow->to].memory + sim_region(flow->from);
}

static inline void sim_flow_owe(struct sim_flow *flow, s64 change)
{
	flow->unfinished += change;
	flow->mix->unfinished += change;
}

struct sim_flow *sim_flow_between(struct sim_mix *mix, u32 from, u32 to);

/* A length for one operation. It favours those that have paths of their own, and the largest. */
u32 sim_flow_length(const struct sim_flow *flow);

/* A fetch that must bring these bytes. sim_await() takes it over, and returns issued. */
struct sim_expectation *sim_expect(struct sim_flow *flow, const void *bytes, u32 length,
				   void (*check)(struct sim_fetch *));
bool sim_await(struct sim_expectation *expectation, bool issued);
void sim_check_result(struct sim_fetch *fetch);

/* Each issues one random operation and changes the model to match, or returns false. */
typedef bool sim_issuer(struct sim_flow *flow);

#endif
