/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Barriers and reductions on the library's own schedule. Every completion is
 * checked: all nodes must have entered, and the result must be the model's.
 */
#ifndef SIM_COLLECTIVE_H
#define SIM_COLLECTIVE_H

#include "board.h"
#include "firmware/trigger.h"

#define SIM_ASK_INTERVAL (400 * MICROSECOND)

struct sim_member {
	struct sim_team *team;
	struct nicam_port *port;
	struct nicam_schedule *schedule;
	u32 allowed, entered, done; /* Counts of collectives. */
	bool asking; /* Its timer is set. */
	bool mistaken; /* It calls for another reduction than the rest. */
};

struct sim_team {
	struct sim_member *members;
	u32 nodes;
	struct sim_call {
		struct nicam_operand total; /* Of those that have entered. */
		u32 recipe;
		u32 entered, done;
	} *calls;
	u32 call_count;
	u32 most_in_flight; /* At any one node. */
};

/* Plans this many collectives: barriers, with random reductions among them if asked. */
struct sim_team *sim_team_new(u32 nodes, u32 calls, bool reductions);

/* The same, on an array of ports that may have other work. */
struct sim_team *sim_team_on(struct nicam_port *ports, u32 calls, bool reductions);

/* The node enters its next collective, as soon as the limit on rounds lets it. */
void sim_member_enter(struct sim_member *member);

/* Every node enters them all, with a random pause of up to this long before each. */
void sim_team_play(struct sim_team *team, u64 pause);

bool sim_team_is_done(const struct sim_team *team);

#endif
