// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "communicator.h"
#include "lifetime.h"
#include "loss.h"
#include "reduction.h"
#include "report.h"
#include "request.h"
#include "team.h"
#include "wait.h"

#define DEFAULT_TIMEOUT_S 60

/* If MPI runs on the provider and UDP is blocked, that must be first to give its reason. */
#define MARGIN_S 2

struct nicam_mpi nicam_mpi;

/* Other ranks may be waiting for this one inside nicam, where only the job's end reaches them. */
static void end_job(const char *why)
{
	nicam_mpi_say("%s", why);
	PMPI(Abort)(MPI_COMM_WORLD, EXIT_FAILURE);
}

static bool is_our_mpi(void)
{
	/* MPICH writes up to 8 KiB, which is more than Open MPI's header allows for. */
	static char version[16384];
	const char *rank = getenv("PMI_RANK");
	char wanted[32];
	int length;

	PMPI(Get_library_version)(version, &length);
	if (!strncmp(version, wanted,
		     snprintf(wanted, sizeof(wanted), "Open MPI v%d.", OMPI_MAJOR_VERSION)))
		return true;
	if (!rank || !strcmp(rank, "0"))
		nicam_mpi_say(
			"this library is for Open MPI %d, so it passes every call on to \"%.*s\"; build the program with Open MPI's mpicc to use it",
			OMPI_MAJOR_VERSION, (int)strcspn(version, ",\n"), version);
	return false;
}

/* A nonblocking collective can be given up, and matches none of the program's blocking ones. */
static bool every_rank_has_this_library(void)
{
	long seconds = strtol(getenv("NICAM_TIMEOUT") ?: "", NULL, 10);
	double deadline = nicam_mpi_now() + (seconds > 0 ? seconds : DEFAULT_TIMEOUT_S) + MARGIN_S;
	MPI_Request request;
	int all = 0;

	PMPI(Ibarrier)(MPI_COMM_WORLD, &request);
	while (!PMPI(Test)(&request, &all, MPI_STATUS_IGNORE) && !all && nicam_mpi_now() < deadline)
		sched_yield();
	return all;
}

static int stop(MPI_Comm self, int key, void *value, void *extra)
{
	struct nicam_port *port = nicam_mpi.port;
	int failure;

	nicam_mpi_report_if_asked();
	if (!port)
		return MPI_SUCCESS;

	nicam_mpi_loss_stop();

	/* Ranks wait for each other here, where MPI still delivers what they have sent. */
	failure = nicam_poll(port);
	PMPI(Allreduce)(MPI_IN_PLACE, &failure, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);

	/* A job that has lost a peer cannot close together, so its port goes with the process. */
	if (!failure) {
		nicam_mpi_teams_stop();
		if (nicam_finalize(port))
			end_job("nicam cannot finish, for the reason above");
	}
	nicam_mpi.port = NULL;
	return MPI_SUCCESS;
}

/*
 * MPI_Finalize() first deletes the attributes of MPI_COMM_SELF, the latest first. So stop() comes
 * after the program's own callbacks, which may still call collectives.
 */
static void start(void)
{
	struct nicam_bootstrap world;

	if (!is_our_mpi())
		return;
	world = nicam_mpi_bootstrap(MPI_COMM_WORLD);
	nicam_mpi.rank = world.rank;
	nicam_mpi.size = world.size;
	PMPI(Comm_set_attr)(MPI_COMM_SELF, nicam_mpi_new_key(stop), NULL);
	if (world.size == 1)
		return;
	if (!every_rank_has_this_library())
		end_job("some ranks have not loaded libnicam-mpi.so; preload it with mpirun -x LD_PRELOAD=..., and install it on every node");
	if (nicam_init_with(&nicam_mpi.port, &world) || nicam_mpi_requests_start() ||
	    nicam_mpi_loss_start())
		end_job("nicam cannot start; correct the cause above, or run without libnicam-mpi.so");
	nicam_mpi_communicators_start();
	nicam_mpi_reductions_start();
}

/* Another MPI's Fortran call may go through the C one, and so come here twice. */
int nicam_mpi_start(int error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (!error)
		pthread_once(&once, start);
	return error;
}

int MPI_Init(int *argc, char ***argv)
{
	return nicam_mpi_start(PMPI(Init)(argc, argv));
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
	return nicam_mpi_start(PMPI(Init_thread)(argc, argv, required, provided));
}
