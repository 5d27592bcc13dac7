// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The workload on MPI. Errors are fatal, as by default. */
#include <mpi.h>

#include "workload.h"

#define BLOCK_BYTES 4096

void interface_start(size_t longest)
{
	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
}

void interface_finish(void)
{
	MPI_Finalize();
}

void interface_abort(int status)
{
	MPI_Abort(MPI_COMM_WORLD, status);
}

/* A count is an int, so a longer message goes in whole blocks. */
void interface_pass(int to, const void *out, int from, void *in, size_t length)
{
	size_t unit = length > INT32_MAX ? BLOCK_BYTES : 1;
	int count = (int)(length / unit);
	MPI_Datatype type;

	MPI_Type_contiguous((int)unit, MPI_BYTE, &type);
	MPI_Type_commit(&type);
	MPI_Sendrecv(out, count, type, to == NOBODY ? MPI_PROC_NULL : to, 0, in, count, type,
		     from == NOBODY ? MPI_PROC_NULL : from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Type_free(&type);
}

uint64_t interface_sum(uint64_t value)
{
	MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
	return value;
}

/* Synchronous sends need replies, and every rank has one out to every other. */
void interface_exercise(uint64_t round)
{
	MPI_Request *sends = calloc(size, sizeof(MPI_Request));
	uint64_t own = round + rank, got;
	MPI_Status status;

	CHECK(sends);
	for (int to = 0; to < size; to++)
		MPI_Issend(&own, 1, MPI_UINT64_T, to, 1, MPI_COMM_WORLD, &sends[to]);
	for (int i = 0; i < size; i++) {
		MPI_Recv(&got, 1, MPI_UINT64_T, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &status);
		EQUAL(got, round + status.MPI_SOURCE);
	}
	MPI_Waitall(size, sends, MPI_STATUSES_IGNORE);
	free(sends);
}

void interface_await_any(void)
{
	MPI_Probe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void interface_poll_for(int from)
{
	for (int found = 0; !found; suite_nap())
		MPI_Iprobe(from, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}
