// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The four calls that nicam may take. */
#include <errno.h>

#include "communicator.h"
#include "loss.h"
#include "reduction.h"
#include "report.h"
#include "request.h"
#include "wait.h"

/* A rank that only ever makes quick collectives must still move the messages that it has posted. */
#define CALLS_PER_POLL 128

/* Without a reduction, it is a barrier. */
static int start(struct nicam_mpi_team *team, const struct nicam_mpi_reduction *reduction,
		 struct nicam_request *request)
{
	int error;

	if (!team->team)
		return -ENOTCONN;
	error = reduction ? nicam_mpi_reduction_run(reduction, team->team, request) :
			    nicam_sync_start(team->team, request);
	if (!(++team->calls % CALLS_PER_POLL))
		nicam_mpi_progress();
	return error;
}

static int fail(MPI_Comm comm, int code)
{
	PMPI(Comm_call_errhandler)(comm, code);
	return code;
}

static int run(MPI_Comm comm, struct nicam_mpi_team *team,
	       const struct nicam_mpi_reduction *reduction)
{
	struct nicam_request request;

	if (start(team, reduction, &request) || nicam_mpi_wait(&request))
		return fail(comm, nicam_mpi_loss_tell());
	return MPI_SUCCESS;
}

static int run_in_background(MPI_Comm comm, struct nicam_mpi_team *team,
			     const struct nicam_mpi_reduction *reduction, MPI_Request *handle)
{
	struct nicam_mpi_request *request = nicam_mpi_request_new();

	if (!request)
		return fail(comm, MPI_ERR_NO_MEM);
	*handle = request->handle;
	nicam_mpi_request_track(request, start(team, reduction, &request->ours));
	return MPI_SUCCESS;
}

/* Returns NULL to pass the call on. */
static struct nicam_mpi_team *take(enum nicam_mpi_call call, MPI_Comm comm, bool arguments_suit)
{
	bool blocks = call == NICAM_MPI_BARRIER || call == NICAM_MPI_ALLREDUCE;
	struct nicam_mpi_team *team = arguments_suit ? nicam_mpi_team_of(comm, blocks) : NULL;

	nicam_mpi_count(call, team);
	return team;
}

int MPI_Barrier(MPI_Comm comm)
{
	struct nicam_mpi_team *team = take(NICAM_MPI_BARRIER, comm, true);

	return team ? run(comm, team, NULL) : PMPI(Barrier)(comm);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
	struct nicam_mpi_team *team = take(NICAM_MPI_IBARRIER, comm, request);

	return team ? run_in_background(comm, team, NULL, request) : PMPI(Ibarrier)(comm, request);
}

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
		  MPI_Comm comm)
{
	struct nicam_mpi_reduction plan;
	bool suits = nicam_mpi_reduction_plan(&plan, from, to, count, type, op);
	struct nicam_mpi_team *team = take(NICAM_MPI_ALLREDUCE, comm, suits);

	return team ? run(comm, team, &plan) : PMPI(Allreduce)(from, to, count, type, op, comm);
}

int MPI_Iallreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
		   MPI_Comm comm, MPI_Request *request)
{
	struct nicam_mpi_reduction plan;
	bool suits = request && nicam_mpi_reduction_plan(&plan, from, to, count, type, op);
	struct nicam_mpi_team *team = take(NICAM_MPI_IALLREDUCE, comm, suits);

	return team ? run_in_background(comm, team, &plan, request) :
		      PMPI(Iallreduce)(from, to, count, type, op, comm, request);
}
