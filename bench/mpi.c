// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The peers' side of the benchmark, for any MPI. */
#include <mpi.h>
#include <stdint.h>

#include "examples/hash_table.h"
#include "peer.h"

/* A lookup fetches so many slots at once, which nearly always makes it one round trip. */
#define SLOTS_PER_GET 8

static char *buffer, *result;
static MPI_Win window = MPI_WIN_NULL;
static volatile char *window_base;

typedef MPI_Request message_request;

static void send_message(const struct peer_run *run, size_t length, int tag)
{
	MPI_Send(buffer, (int)length, MPI_BYTE, !run->rank, tag, MPI_COMM_WORLD);
}

static void receive_message(const struct peer_run *run, size_t length, int tag)
{
	MPI_Recv(buffer, (int)length, MPI_BYTE, !run->rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void start_message(const struct peer_run *run, bool sends, int tag, MPI_Request *request)
{
	if (!sends)
		MPI_Irecv(result, (int)run->bytes, MPI_BYTE, !run->rank, tag, MPI_COMM_WORLD,
			  request);
	else
		MPI_Isend(buffer, (int)run->bytes, MPI_BYTE, !run->rank, tag, MPI_COMM_WORLD,
			  request);
}

static void finish_messages(size_t count, MPI_Request *started)
{
	for (size_t i = 0; i < count; i++)
		MPI_Wait(&started[i], MPI_STATUS_IGNORE);
}

#include "messages.h"

static double time_exchange(const struct peer_run *run)
{
	double start = samples_now_us();

	if (run->rank)
		receive_message(run, run->bytes, 0);
	MPI_Ssend(buffer, (int)run->bytes, MPI_BYTE, !run->rank, 0, MPI_COMM_WORLD);
	if (!run->rank)
		receive_message(run, run->bytes, 0);
	return (samples_now_us() - start) / 2;
}

/* The target of a one-sided operation spends the run in the closing barrier, which serves it. */
static void open_window(size_t bytes)
{
	void *base;

	if (window != MPI_WIN_NULL)
		return;
	MPI_Win_allocate((MPI_Aint)bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
	window_base = memset(base, 0, bytes);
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

/* The target computes, outside MPI, until a put after the last round tells it to stop. */
static double with_busy_target(const struct peer_run *run, double (*time)(const struct peer_run *))
{
	static size_t rounds;
	char stop = 1;
	double took;

	open_window(run->bytes + 1);
	while (run->rank && !window_base[run->bytes])
		samples_compute(100);
	if (!run->rank)
		peer_overlap(run);
	took = time(run);
	if (!run->rank && ++rounds == samples_rounds(run->iterations)) {
		MPI_Put(&stop, 1, MPI_BYTE, 1, (MPI_Aint)run->bytes, 1, MPI_BYTE, window);
		MPI_Win_flush(1, window);
	}
	return took;
}

static double time_busy_get(const struct peer_run *run)
{
	return with_busy_target(run, time_get);
}

static double time_busy_atomic(const struct peer_run *run)
{
	return with_busy_target(run, time_atomic);
}

static double finish_overlap(const struct peer_run *run, double start, MPI_Request *request)
{
	double busy = peer_overlap(run);

	MPI_Wait(request, MPI_STATUS_IGNORE);
	return samples_now_us() - start - busy;
}

static double time_barrier(const struct peer_run *run)
{
	double start = samples_now_us();
	MPI_Request request;

	if (run->overlap_us) {
		MPI_Ibarrier(MPI_COMM_WORLD, &request);
		return finish_overlap(run, start, &request);
	}
	for (size_t i = 0; i < run->times; i++)
		MPI_Barrier(MPI_COMM_WORLD);
	return samples_now_us() - start;
}

static double time_allreduce(const struct peer_run *run)
{
	int count = (int)(run->bytes / sizeof(double));
	double start = samples_now_us();
	MPI_Request request;

	if (run->overlap_us) {
		MPI_Iallreduce(buffer, result, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD,
			       &request);
		return finish_overlap(run, start, &request);
	}
	for (size_t i = 0; i < run->times; i++)
		MPI_Allreduce(buffer, result, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	return samples_now_us() - start;
}

static double count_tests(const struct peer_run *run)
{
	int tests = 0, done = 0;
	MPI_Request request;

	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Iallreduce(buffer, result, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
	for (; !done; tests++) {
		peer_overlap(run);
		MPI_Test(&request, &done, MPI_STATUS_IGNORE);
	}
	MPI_Allreduce(MPI_IN_PLACE, &tests, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
	return tests;
}

static double time_broadcast(const struct peer_run *run)
{
	double start = samples_now_us();

	MPI_Bcast(buffer, (int)run->bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
	MPI_Barrier(MPI_COMM_WORLD);
	return samples_now_us() - start;
}

static double time_allgather(const struct peer_run *run)
{
	double start = samples_now_us();

	MPI_Allgather(buffer, (int)run->bytes, MPI_BYTE, result, (int)run->bytes, MPI_BYTE,
		      MPI_COMM_WORLD);
	return samples_now_us() - start;
}

static double time_alltoall(const struct peer_run *run)
{
	double start = samples_now_us();

	MPI_Alltoall(buffer, (int)run->bytes, MPI_BYTE, result, (int)run->bytes, MPI_BYTE,
		     MPI_COMM_WORLD);
	return samples_now_us() - start;
}

static double time_column(const struct peer_run *run)
{
	static MPI_Datatype column = MPI_DATATYPE_NULL;
	double start;

	if (column == MPI_DATATYPE_NULL) {
		MPI_Type_create_hvector((int)(run->bytes / sizeof(double)), 1, PEER_ROW_BYTES,
					MPI_DOUBLE, &column);
		MPI_Type_commit(&column);
	}
	open_window(peer_column_span(run));
	if (run->rank)
		return 0;
	start = samples_now_us();
	MPI_Put(buffer, 1, column, 1, 0, 1, column, window);
	MPI_Win_flush(1, window);
	return samples_now_us() - start;
}

/*
 * The table of examples/hash_table.h. The window has spare slots at its end, so
 * probes need not wrap.
 */
static MPI_Aint slot_offset(uint64_t key, int probe)
{
	return (MPI_Aint)((table_hash(key) % TABLE_SLOTS + probe) * sizeof(struct table_slot));
}

static double insert(const struct peer_run *run, uint64_t key)
{
	uint64_t free_key = 0, found = 1, value = ~key;
	double start;
	int probe = -1;

	open_window(sizeof(struct table) + TABLE_PROBES * sizeof(struct table_slot));
	if (run->rank)
		return 0;
	start = samples_now_us();
	while (found && found != key && ++probe < TABLE_PROBES) {
		MPI_Compare_and_swap(&key, &free_key, &found, MPI_UINT64_T, 1,
				     slot_offset(key, probe), window);
		MPI_Win_flush_local(1, window);
	}
	MPI_Put(&value, 1, MPI_UINT64_T, 1, slot_offset(key, probe) + (MPI_Aint)sizeof(key), 1,
		MPI_UINT64_T, window);
	MPI_Win_flush(1, window);
	return samples_now_us() - start;
}

static double time_insert(const struct peer_run *run)
{
	return insert(run, peer_next_key());
}

static double time_lookup(const struct peer_run *run)
{
	struct table_slot slots[SLOTS_PER_GET];
	uint64_t key = peer_next_key();
	double start;

	insert(run, key);
	start = samples_now_us();
	for (int probe = 0; !run->rank && probe < TABLE_PROBES; probe++) {
		struct table_slot *slot = &slots[probe % SLOTS_PER_GET];

		if (slot == slots) {
			MPI_Get(slots, sizeof(slots), MPI_BYTE, 1, slot_offset(key, probe),
				sizeof(slots), MPI_BYTE, window);
			MPI_Win_flush_local(1, window);
		}
		if (slot->key == key && slot->value == ~key)
			return samples_now_us() - start;
	}
	if (!run->rank)
		errx(EXIT_FAILURE, "the table has lost key %lu", key);
	return 0;
}

static const struct peer_op ops[] = {
	MESSAGE_OPS,
	{ "messages", time_stream },
	{ "exchange", time_exchange },
	{ "get", time_get },
	{ "atomic", time_atomic },
	{ "busy-get", time_busy_get },
	{ "busy-atomic", time_busy_atomic },
	{ "barrier", time_barrier },
	{ "allreduce", time_allreduce },
	{ "tests", count_tests },
	{ "broadcast", time_broadcast },
	{ "allgather", time_allgather },
	{ "alltoall", time_alltoall },
	{ "column", time_column },
	{ "insert", time_insert },
	{ "lookup", time_lookup },
	{},
};

int main(int argc, char **argv)
{
	struct peer_run run;
	const struct peer_op *op = peer_parse(&run, ops, argc, argv);

	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &run.rank);
	MPI_Comm_size(MPI_COMM_WORLD, &run.size);
	buffer = peer_buffer(&run);
	result = peer_buffer(&run);
	peer_measure(&run, op);
	MPI_Barrier(MPI_COMM_WORLD);
	if (window != MPI_WIN_NULL) {
		MPI_Win_unlock_all(window);
		MPI_Win_free(&window);
	}
	free(buffer);
	free(result);
	return MPI_Finalize();
}
