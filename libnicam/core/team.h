/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Teams: who is in them, and how they lie over their nodes. */
#ifndef NICAM_TEAM_H
#define NICAM_TEAM_H

#include "bulk.h"
#include "round.h"
#include "tree.h"

/* The first segment holds nothing but teams' memory. Each rank picks a free place in its own. */
#define NICAM_TEAM_SEGMENT 0
#define NICAM_TEAMS (NICAM_SEGMENT_UNIT / NICAM_SCHEDULE_BYTES)

/* The memory of the node's first member serves the node. The others use only their shares. */
struct nicam_team_memory {
	struct nicam_schedule schedule;
	struct nicam_share {
		u32 epoch; /* On a team that is flat: published after the operand. */
		struct nicam_operand operand;
	} __attribute__((aligned(64))) shares[NICAM_ROUNDS];
	u32 entered __attribute__((aligned(64))); /* How many rounds. Read only for an inquiry. */
	u64 departed; /* Those who will never ask this schedule for anything again. */
};

_Static_assert(sizeof(struct nicam_team_memory) <= NICAM_SCHEDULE_BYTES, "a team fits its place");

struct nicam_member {
	u32 rank; /* In the job. */
	u32 place;
};

struct nicam_team {
	LIST_ENTRY(nicam_team) link;

	/* Fixed. */
	struct nicam_core *core;
	u32 rank, size;
	struct nicam_member *members;
	struct nicam_tree tree;
	struct nicam_links links;
	struct nicam_schedule *schedule;
	u32 local_count, local_index;
	struct nicam_local_member {
		u32 neighbour;
		struct nicam_team_memory *memory;
	} *locals;

	/* Under the port's lock. */
	struct nicam_rounds rounds;
	struct nicam_bulks bulks;
	u64 started, completed; /* Collectives of the firmware's, as triggers count them. */
};

/* Up to 8 members on one node read each other's shares, which takes one trip of a cache line. */
static inline bool nicam_team_is_flat(const struct nicam_team *team)
{
	return team->size == team->local_count && team->size <= 8;
}

/* Under the port's lock. */
struct nicam_teams {
	LIST_HEAD(, nicam_team) all;
	struct nicam_team *world;
	struct nicam_team *by_place[NICAM_TEAMS];
	u64 places_taken;

	/* Counts over all teams. They are peeked at without the lock. */
	u32 rounds; /* Under way. */
	u32 bulks;
	u32 waiting; /* Rounds that have not entered. */
	struct nicam_collective *spare;
};

/*
 * Lays out the world, once the node shares the first segment. Its links are
 * connected afterwards.
 */
int nicam_world_start(struct nicam_core *core);
int nicam_team_connect(struct nicam_team *team);
void nicam_teams_stop(struct nicam_core *core);

/*
 * A collective that succeeds on all members or on none: if every status is 0,
 * and every value the same. call names the user's call in the message.
 */
int nicam_team_agree(struct nicam_team *team, const char *call, u64 value, int status);

#endif
