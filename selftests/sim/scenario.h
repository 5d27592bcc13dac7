/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A whole job that follows from one seed: its nodes, network, operations,
 * collectives and mishaps. The models of mix.h and collective.h check it.
 */
#ifndef SIM_SCENARIO_H
#define SIM_SCENARIO_H

#include "board.h"

struct sim_outcome {
	/* These two stand even if a check fails. */
	u64 digest; /* Of every frame's header and length, and the time at which it left. */
	u64 frames;

	bool lossless;
	u64 operations, collectives, corrupt_frames;
	struct nicam_port_stats stats; /* Of all ports. */
};

/*
 * Plays a scenario in a process of its own, and returns whether every check
 * held. Sabotage makes a node's memory lose a put, and silences the complaint.
 */
bool sim_scenario_play(u64 seed, bool sabotage, struct sim_outcome *outcome);

#endif
