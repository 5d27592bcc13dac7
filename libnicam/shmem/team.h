/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Teams and contexts. All contexts share the one port, and differ only in how they number PEs. */
#ifndef NICAM_SHMEM_TEAM_H
#define NICAM_SHMEM_TEAM_H

#include <sys/queue.h>

#include "layer.h"

struct nicam_shmem_team {
	struct nicam_team *core;
	shmem_team_config_t config;
	/* Under the teams' lock. */
	LIST_ENTRY(nicam_shmem_team) link;
	LIST_HEAD(, nicam_shmem_context) contexts;
};

struct nicam_shmem_context {
	LIST_ENTRY(nicam_shmem_context) link;
	shmem_team_t team;
};

int nicam_shmem_teams_start(void);
void nicam_shmem_teams_stop(void);

/* For a collective, to which an invalid team is fatal. */
struct nicam_team *nicam_shmem_core_team(shmem_team_t team);

int nicam_shmem_context_rank(shmem_ctx_t ctx, int pe);

static inline int rank_of(shmem_ctx_t ctx, int pe)
{
	return likely(ctx == SHMEM_CTX_DEFAULT) ? pe : nicam_shmem_context_rank(ctx, pe);
}

#endif
