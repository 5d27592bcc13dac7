/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Full frames of puts, from every other node to node 0. */
#ifndef SIM_STREAM_H
#define SIM_STREAM_H

#include "rank.h"

/* Returns the ranks. Nothing is sent yet. */
struct sim_rank *sim_stream_new(u32 senders, u32 frame_size);

/* The rank sends this many more frames as fast as it can, and then waits for them. */
void sim_stream_add(struct sim_rank *rank, u64 frames);

/* Ends the stream early, with the frames that are in slots already. */
void sim_stream_end(struct sim_rank *rank);

/* Runs until the rank's frames are complete, and checks the target. False if the time runs out. */
bool sim_stream_finish(struct sim_rank *rank, u64 duration);

/* The share of a link's rate that this many frames' payloads make up, in percent. */
u32 sim_stream_goodput(const struct sim_rank *rank, u64 frames, u64 duration);

#endif
