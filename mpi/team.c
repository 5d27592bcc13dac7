// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

#include "lifetime.h"
#include "team.h"

/* How long a new team waits for a retired one's place. The other members may never free that. */
#define PLACE_WAIT_NS 20000000
#define SECOND_NS 1000000000

static struct {
	pthread_mutex_t lock;
	pthread_cond_t one_gone;
	LIST_HEAD(, nicam_mpi_team) live;
	int places; /* Of teams that are forming, live or retired. */
	int retired;
} teams = { .lock = PTHREAD_MUTEX_INITIALIZER, .one_gone = PTHREAD_COND_INITIALIZER };

static int allgather(void *comm, const void *mine, void *all, size_t length)
{
	return PMPI(Allgather)(mine, (int)length, MPI_BYTE, all, (int)length, MPI_BYTE, comm);
}

struct nicam_bootstrap nicam_mpi_bootstrap(MPI_Comm comm)
{
	struct nicam_bootstrap bootstrap = { .allgather = allgather, .context = comm };

	PMPI(Comm_rank)(comm, &bootstrap.rank);
	PMPI(Comm_size)(comm, &bootstrap.size);
	return bootstrap;
}

static bool take_place(int limit)
{
	struct timespec until;
	bool taken;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_sec += (until.tv_nsec + PLACE_WAIT_NS) / SECOND_NS;
	until.tv_nsec = (until.tv_nsec + PLACE_WAIT_NS) % SECOND_NS;

	pthread_mutex_lock(&teams.lock);
	while (teams.places >= limit && teams.places - teams.retired < limit &&
	       !pthread_cond_clockwait(&teams.one_gone, &teams.lock, CLOCK_MONOTONIC, &until))
		;
	taken = teams.places < limit;
	teams.places += taken;
	pthread_mutex_unlock(&teams.lock);
	return taken;
}

static void release_place(bool was_retired)
{
	pthread_mutex_lock(&teams.lock);
	teams.places--;
	teams.retired -= was_retired;
	pthread_cond_broadcast(&teams.one_gone);
	pthread_mutex_unlock(&teams.lock);
}

struct nicam_mpi_team *nicam_mpi_team_form(MPI_Comm comm, int limit)
{
	struct nicam_bootstrap members = nicam_mpi_bootstrap(comm);
	struct nicam_mpi_team *team = calloc(1, sizeof(*team));
	int own = team && take_place(limit), all = 0;

	PMPI(Allreduce)(&own, &all, 1, MPI_INT, MPI_MIN, comm);
	if (!own || !all) {
		if (own)
			release_place(false);
		free(team);
		return NULL;
	}
	nicam_team_form(nicam_mpi.port, &members, &team->team);
	pthread_mutex_lock(&teams.lock);
	LIST_INSERT_HEAD(&teams.live, team, link);
	pthread_mutex_unlock(&teams.lock);
	return team;
}

static void *free_team(void *team)
{
	if (team)
		nicam_team_free(team);
	release_place(true);
	return NULL;
}

/*
 * nicam_team_free() waits for every member. Open MPI's MPI_Comm_free() does not, and programs count
 * on that, so a thread does the waiting.
 */
static void free_in_background(struct nicam_team *team)
{
	sigset_t every, before;
	pthread_t thread;
	int error;

	sigfillset(&every);
	pthread_sigmask(SIG_SETMASK, &every, &before);
	error = pthread_create(&thread, NULL, free_team, team);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error)
		free_team(team);
	else
		pthread_detach(thread);
}

void nicam_mpi_team_retire(struct nicam_mpi_team *team)
{
	pthread_mutex_lock(&teams.lock);
	LIST_REMOVE(team, link);
	teams.retired++;
	pthread_mutex_unlock(&teams.lock);
	free_in_background(team->team);
	free(team);
}

/* nicam_finalize() would free the live ones, but another member may be waiting to free them. */
void nicam_mpi_teams_stop(void)
{
	struct nicam_mpi_team *team, *next;

	for (team = LIST_FIRST(&teams.live); team; team = next) {
		next = LIST_NEXT(team, link);
		nicam_mpi_team_retire(team);
	}
	pthread_mutex_lock(&teams.lock);
	while (teams.retired)
		pthread_cond_wait(&teams.one_gone, &teams.lock);
	pthread_mutex_unlock(&teams.lock);
}
