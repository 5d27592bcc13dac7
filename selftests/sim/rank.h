/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the library does for a rank: it packs operations into slots, and reads the rings. */
#ifndef SIM_RANK_H
#define SIM_RANK_H

#include "board.h"

/* Handlers from this one on are routed to the background ring. */
#define SIM_HANDLER_BACKGROUND 128

/* A get, a fetching atomic or a call. It is the rank's until it is done. */
struct sim_fetch {
	void *to;
	void (*finished)(struct sim_fetch *fetch); /* Optional. */
	bool done;

	struct sim_fetch *next;
	u32 length;
	u64 tickets;
};

struct sim_strides {
	u64 address, stride;
	u16 block, blocks;
};

struct sim_rank {
	struct nicam_port *port;
	struct nicam_port_stats *stats;
	u8 *memory; /* The data segment. */

	/* The program. Each is optional. */
	void *program;
	void (*produce)(struct sim_rank *rank);
	/* False leaves the message in its ring. */
	bool (*consume)(struct sim_rank *rank, u32 ring, u32 from,
			const struct nicam_record *record);

	u32 outstanding; /* Slots in use. */
	u64 completed, failed; /* Frames. */
	int error; /* Of the latest that failed. */

	struct sim_slot *slots;
	struct sim_slot
		*free_slots[NICAM_LANES]; /* Apart, so that requests cannot starve replies. */
	struct sim_route *routes; /* By node. */
};

/* Returns an array of ranks, one for each node, all connected. */
struct sim_rank *sim_ranks_start(u32 nodes, u32 frame_size, u64 segment_size);

/* The most that one operation can carry or fetch. */
u32 sim_rank_payload(const struct sim_rank *rank);

/* Each returns false, with nothing done, if it must wait for a slot or a ticket. */
bool sim_put(struct sim_rank *rank, u32 node, u64 address, const void *from, u32 length);
bool sim_get(struct sim_rank *rank, u32 node, u64 address, u32 length, struct sim_fetch *fetch);
bool sim_put_strided(struct sim_rank *rank, u32 node, const struct sim_strides *strides,
		     const void *from);
bool sim_get_strided(struct sim_rank *rank, u32 node, const struct sim_strides *strides,
		     struct sim_fetch *fetch);
/* Gives a call one ticket for each word of fetch->length. A one-way message has no fetch. */
bool sim_nic(struct sim_rank *rank, u32 node, struct nicam_op *op, const void *from,
	     struct sim_fetch *fetch);
/* fetch may be NULL. Its result is always 8 bytes. */
bool sim_atomic(struct sim_rank *rank, u32 node, u64 address, u8 detail, u64 operand, u64 compare,
		struct sim_fetch *fetch);
bool sim_message(struct sim_rank *rank, u32 node, u32 lane, u8 handler, u32 token, const void *from,
		 u32 length);
/* Any operation at all, sound or not. */
bool sim_operation(struct sim_rank *rank, u32 node, u32 lane, const struct nicam_op *op,
		   const void *payload, struct sim_fetch *fetch);

/* Ends the frames that are being packed for a node. flags may be NICAM_COMMAND_HURRY. */
void sim_rank_post(struct sim_rank *rank, u32 node, u16 flags);

/* For a test's own operations: posts them in a hurry, and lets the rank run. */
void sim_rank_send(struct sim_rank *rank, u32 node);

#endif
