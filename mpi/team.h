/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The teams behind communicators: a rank has only so many, and none may block its own freeing. */
#ifndef NICAM_MPI_TEAM_H
#define NICAM_MPI_TEAM_H

#include <nicam.h>
#include <sys/queue.h>

#include "symbol.h"

/* Besides the world. */
#define NICAM_MPI_TEAMS 63

struct nicam_mpi_team {
	struct nicam_team *team; /* NULL if forming it failed, which fails its collectives. */
	unsigned int calls; /* MPI allows one thread at a time in a communicator's collectives. */
	LIST_ENTRY(nicam_mpi_team) link;
};

struct nicam_bootstrap nicam_mpi_bootstrap(MPI_Comm comm);

/* A blocking collective. Gives every member NULL if one of them is in limit teams already. */
struct nicam_mpi_team *nicam_mpi_team_form(MPI_Comm comm, int limit);

/* Returns at once. The team goes when every member has retired it, after its collectives. */
void nicam_mpi_team_retire(struct nicam_mpi_team *team);

/* A collective of the world, which retires every team and waits for them to go. */
void nicam_mpi_teams_stop(void);

#endif
