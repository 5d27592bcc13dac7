/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Teams, and the small collectives that the firmware runs for them. */
#ifndef NICAM_TEAM_H
#define NICAM_TEAM_H

#include "../port/port.h"
#include "tree.h"

struct nicam_core;

/* What each member keeps in its own segment. The node's first member's schedule serves the node. */
struct nicam_team_memory {
	struct nicam_schedule schedule;
	struct nicam_share {
		struct nicam_operand operand;
	} __attribute__((aligned(64))) shares[NICAM_ROUNDS];
};

_Static_assert(sizeof(struct nicam_team_memory) <= NICAM_SCHEDULE_BYTES, "a team fits its place");

struct nicam_collective {
	STAILQ_ENTRY(nicam_collective) link;
	struct nicam_request *request;
	u64 after; /* It enters once the port has settled up to this order. */
	struct nicam_operand operand;
	u64 *result;
};

/* Under the port's lock, but for what is fixed when the team is made. */
struct nicam_team {
	LIST_ENTRY(nicam_team) link;
	struct nicam_core *core;

	/* Fixed. */
	struct nicam_tree tree;
	struct nicam_links links;
	struct nicam_schedule *schedule;
	u32 local_count, local_index;
	struct nicam_member {
		u32 neighbour;
		struct nicam_team_memory *memory;
	} *locals;

	/* Started and not finished, oldest first. Those from waiting on have not entered. */
	STAILQ_HEAD(, nicam_collective) collectives;
	struct nicam_collective *waiting;
	u32 entered, finished; /* The next epoch of each. */
	int error; /* Final. */

	/* For the oldest collective. */
	u64 since, ask_at;
	u64 ask_interval;
	u32 heard[NICAM_INPUTS];
	u64 silence[NICAM_INPUTS];
};

/* Under the port's lock. */
struct nicam_teams {
	LIST_HEAD(, nicam_team) all;
	struct nicam_team world;
	u32 under_way; /* Collectives. Peeked at without the lock. */
	u32 waiting; /* Those of them that have not entered. */
	struct nicam_collective *spare;
};

/* Lays out the world in memory that the node shares. Its links are connected afterwards. */
int nicam_world_start(struct nicam_core *core, const struct nicam_mem *mem);
int nicam_team_connect(struct nicam_team *team);
void nicam_teams_stop(struct nicam_core *core);

/* Under the lock. If now is 0, no timer runs. */
void nicam_teams_advance(struct nicam_core *core, u64 now);
void nicam_teams_listen(struct nicam_core *core);
u64 nicam_teams_deadline(struct nicam_core *core);

/*
 * A collective that succeeds on all members or on none: if every status is 0,
 * and every value the same. call names the user's call in the message.
 */
int nicam_team_agree(struct nicam_team *team, const char *call, u64 value, int status);

#endif
