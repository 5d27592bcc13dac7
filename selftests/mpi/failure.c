// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The script cuts nicam's traffic when the file "ready" appears, and leaves MPI's. */
#include <stdio.h>

#include "suite.h"

static int handled;

static void count_error(MPI_Comm *comm, int *code, ...)
{
	handled++;
}

static int barriers_until_one_fails(MPI_Comm comm)
{
	FILE *ready = fopen("ready", "w");
	int error;

	CHECK(ready);
	OK(fclose(ready));
	EVENTUALLY((error = MPI_Barrier(comm)));
	return error;
}

CASE(a_lost_peer_goes_to_the_error_handler, ALONE)
{
	MPI_Errhandler handler;
	MPI_Request request;
	MPI_Comm comm;

	OK(MPI_Comm_create_errhandler(count_error, &handler));
	OK(MPI_Comm_dup(WORLD, &comm));
	OK(MPI_Comm_set_errhandler(comm, handler));
	OK(PMPI_Barrier(WORLD));
	EQUAL(barriers_until_one_fails(comm), MPI_ERR_OTHER);
	EQUAL(handled, 1);

	OK(MPI_Comm_set_errhandler(WORLD, handler));
	OK(MPI_Ibarrier(WORLD, &request));
	EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_OTHER);
	EQUAL(handled, 2);
	OK(MPI_Comm_free(&comm));
	EQUAL(suite_calls().passed_on, 0);
}

CASE(a_lost_peer_ends_the_job_by_default, ALONE)
{
	OK(PMPI_Barrier(WORLD));
	barriers_until_one_fails(WORLD);
}
