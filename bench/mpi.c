// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The peers' side of the benchmark, for any MPI. */
#include <mpi.h>
#include <stdint.h>

#include "peer.h"

static char *buffer;
static MPI_Win window = MPI_WIN_NULL;

static double time_ping_pong(const struct peer_run *run)
{
	int other = !run->rank, bytes = (int)run->bytes;
	double start = samples_now_us();

	if (!run->rank)
		MPI_Send(buffer, bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD);
	MPI_Recv(buffer, bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	if (run->rank)
		MPI_Send(buffer, bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD);
	return (samples_now_us() - start) / 2;
}

/* The target of a one-sided operation spends the run in the closing barrier, which serves it. */
static void open_window(size_t bytes)
{
	void *base;

	if (window != MPI_WIN_NULL)
		return;
	MPI_Win_allocate((MPI_Aint)bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
	memset(base, 0, bytes);
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
}

static double time_get(const struct peer_run *run)
{
	int bytes = (int)run->bytes;
	double start;

	open_window(run->bytes);
	if (run->rank)
		return 0;
	start = samples_now_us();
	MPI_Get(buffer, bytes, MPI_BYTE, 1, 0, bytes, MPI_BYTE, window);
	MPI_Win_flush_local(1, window);
	return samples_now_us() - start;
}

static double time_atomic(const struct peer_run *run)
{
	uint64_t one = 1;
	double start;

	open_window(sizeof(one));
	if (run->rank)
		return 0;
	start = samples_now_us();
	MPI_Fetch_and_op(&one, buffer, MPI_UINT64_T, 1, 0, MPI_SUM, window);
	MPI_Win_flush_local(1, window);
	return samples_now_us() - start;
}

static double finish_overlap(const struct peer_run *run, double start, MPI_Request *request)
{
	double started = samples_now_us(), resumed;

	samples_compute(run->overlap_us);
	resumed = samples_now_us();
	MPI_Wait(request, MPI_STATUS_IGNORE);
	return started - start + samples_now_us() - resumed;
}

static double time_barrier(const struct peer_run *run)
{
	double start = samples_now_us();
	MPI_Request request;

	if (run->overlap_us) {
		MPI_Ibarrier(MPI_COMM_WORLD, &request);
		return finish_overlap(run, start, &request);
	}
	MPI_Barrier(MPI_COMM_WORLD);
	return samples_now_us() - start;
}

static const struct peer_op ops[] = {
	{ "ping-pong", time_ping_pong },
	{ "get", time_get },
	{ "atomic", time_atomic },
	{ "barrier", time_barrier },
	{},
};

int main(int argc, char **argv)
{
	struct peer_run run;
	const struct peer_op *op = peer_parse(&run, ops, argc, argv);

	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &run.rank);
	MPI_Comm_size(MPI_COMM_WORLD, &run.size);
	buffer = calloc(1, run.bytes + sizeof(uint64_t));
	peer_measure(&run, op);
	MPI_Barrier(MPI_COMM_WORLD);
	if (window != MPI_WIN_NULL) {
		MPI_Win_unlock_all(window);
		MPI_Win_free(&window);
	}
	free(buffer);
	return MPI_Finalize();
}
