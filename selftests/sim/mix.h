/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A random mix of operations, checked against a plain model.
 *
 * Each sender has its own region at each target, and a shadow of it that it
 * changes as it issues each operation. Puts overlap and most atomics do not
 * commute, so any loss, repeat or change of order shows in a fetched value or
 * in the final memory. Each message must be read once and in order, after
 * the puts before it, and some need a reply.
 */
#ifndef SIM_MIX_H
#define SIM_MIX_H

#include "rank.h"

/* Each is the set of operations to draw from. */
#define SIM_MIX_PUTS (1U << 0)
#define SIM_MIX_GETS (1U << 1)
#define SIM_MIX_ATOMICS (1U << 2)
#define SIM_MIX_COUNTS (1U << 3) /* Fetching increments of a word that all senders share. */
#define SIM_MIX_MESSAGES (1U << 4)
#define SIM_MIX_REQUESTS (1U << 5) /* Messages that need a reply. */
#define SIM_MIX_STRIDED_PUTS (1U << 6)
#define SIM_MIX_STRIDED_GETS (1U << 7)
#define SIM_MIX_STAMPS (1U << 8) /* Puts that later messages must not overtake. */
#define SIM_MIX_NIC (1U << 9) /* Calls and one-way messages for NIC handlers. */
#define SIM_MIX_SYSTEM (1U << 10)
#define SIM_MIX_ALL ((1U << 11) - 1)

struct sim_mix {
	struct sim_rank *ranks;
	u32 nodes;
	struct sim_flow **flows; /* By sender, then target. */
	struct sim_mix_node {
		bool deaf; /* It reads no ring but that of replies. */
		u64 read_time; /* How long it takes over each message. */
		u64 reading_until;
		u64 counts; /* Increments of its shared word that have been issued. */
		u8 *counts_seen;
		u64 handler_counts; /* What its NIC handlers have been told to count. */
		double reluctance; /* The chance that its board cannot run a handler just now. */
	} *node;
	u64 unfinished; /* Operations, and replies to them. */
};

struct sim_mix *sim_mix_new(u32 nodes, u32 frame_size);

/* The sender issues this many more operations, as fast as it can. */
void sim_mix_add(struct sim_mix *mix, u32 from, u32 to, u32 kinds, u32 operations);

/* Operations of one sender and target that are not yet issued, answered or read. */
u64 sim_mix_unfinished(const struct sim_mix *mix, u32 from, u32 to);

/* Runs until all is done, and checks every target's memory. False if the time runs out. */
bool sim_mix_finish(struct sim_mix *mix, u64 duration);

#endif
