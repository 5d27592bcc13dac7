// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* nicam's side of the rows that its tools do not cover. */
#include <nicam.h>

#include "examples/hash_table.h"
#include "peer.h"
#include "tools/need.h"

#define TABLE_HANDLER 0
#define SINK_HANDLER 1

static struct nicam_port *port;
static struct nicam_team *world;
static struct nicam_mem mem;
static double *from, *to;

static double time_allreduce(const struct peer_run *run)
{
	size_t count = run->bytes / sizeof(double);
	double start = samples_now_us(), busy;
	struct nicam_request request;

	if (!run->overlap_us) {
		need(nicam_allreduce(world, from, to, count, NICAM_DOUBLE, NICAM_SUM));
		return samples_now_us() - start;
	}
	need(nicam_allreduce_start(world, from, to, count, NICAM_DOUBLE, NICAM_SUM, &request));
	busy = peer_overlap(run);
	need(nicam_wait(port, &request));
	return samples_now_us() - start - busy;
}

/* Not a time: how often the slowest rank must compute and test before it finds the end. */
static double count_tests(const struct peer_run *run)
{
	struct nicam_request request;
	int tests = 1;

	need(nicam_sync(world));
	need(nicam_allreduce_start(world, from, to, 1, NICAM_DOUBLE, NICAM_SUM, &request));
	for (peer_overlap(run); !need(nicam_test(port, &request)); peer_overlap(run))
		tests++;
	need(nicam_allreduce(world, &tests, &tests, 1, NICAM_INT32, NICAM_MAX));
	return tests;
}

static double time_broadcast(const struct peer_run *run)
{
	double start = samples_now_us();

	need(nicam_broadcast(world, 0, from, run->bytes));
	need(nicam_sync(world));
	return samples_now_us() - start;
}

static double time_allgather(const struct peer_run *run)
{
	double start = samples_now_us();

	need(nicam_allgather(world, from, to, run->bytes));
	return samples_now_us() - start;
}

static double time_alltoall(const struct peer_run *run)
{
	double start = samples_now_us();

	need(nicam_alltoall(world, from, to, run->bytes));
	return samples_now_us() - start;
}

static double time_column(const struct peer_run *run)
{
	struct nicam_strides column = { sizeof(double), run->bytes / sizeof(double), PEER_ROW_BYTES,
					PEER_ROW_BYTES };
	double start = samples_now_us();

	if (run->rank)
		return 0;
	need(nicam_put_strided(port, 1, nicam_at(&mem, 0), from, &column));
	need(nicam_quiet(port));
	return samples_now_us() - start;
}

static double time_get(const struct peer_run *run)
{
	double start = samples_now_us();

	if (run->rank)
		return 0;
	need(nicam_get(port, 1, to, nicam_at(&mem, 0), run->bytes));
	return samples_now_us() - start;
}

static double put_window(const struct peer_run *run)
{
	double start = samples_now_us();

	for (size_t i = 0; i < run->times; i++)
		need(nicam_put_nb(port, !run->rank, nicam_at(&mem, 0), from, run->bytes, NULL));
	need(nicam_quiet(port));
	return samples_now_us() - start;
}

static double time_stream(const struct peer_run *run)
{
	return run->rank ? 0 : put_window(run);
}

static double time_both_ways(const struct peer_run *run)
{
	double start = samples_now_us();

	put_window(run);
	need(nicam_sync(world));
	return samples_now_us() - start;
}

/* As in mpi.c. The word that is fetched is followed by the one that stops the target. */
static double with_busy_target(const struct peer_run *run, bool adds)
{
	static size_t rounds;
	double start, took;
	uint64_t word = 1;

	while (run->rank && !__atomic_load_n((uint64_t *)mem.base + 1, __ATOMIC_RELAXED))
		samples_compute(100);
	if (run->rank)
		return 0;
	peer_overlap(run);
	start = samples_now_us();
	need(adds ? nicam_atomic64(port, 1, nicam_at(&mem, 0), NICAM_ATOMIC_ADD, 1, &word) :
		    nicam_get(port, 1, &word, nicam_at(&mem, 0), sizeof(word)));
	took = samples_now_us() - start;
	if (++rounds == samples_rounds(run->iterations))
		need(nicam_atomic64(port, 1, nicam_at(&mem, sizeof(word)), NICAM_ATOMIC_SET, 1,
				    NULL));
	return took;
}

static double time_busy_get(const struct peer_run *run)
{
	return with_busy_target(run, false);
}

static double time_busy_atomic(const struct peer_run *run)
{
	return with_busy_target(run, true);
}

static void sink(struct nicam_message *message, void *context)
{
}

/* The last is a call, whose reply says that all have been handled. */
static double time_messages(const struct peer_run *run)
{
	double start = samples_now_us();

	if (run->rank)
		return 0;
	for (size_t i = 1; i < run->times; i++)
		need(nicam_send(port, 1, SINK_HANDLER, from, run->bytes));
	need(nicam_call(port, 1, SINK_HANDLER, from, run->bytes, NULL, 0));
	return samples_now_us() - start;
}

static double time_table(const struct peer_run *run, enum table_op op, uint64_t key)
{
	struct table_request request = { op, key, op == TABLE_INSERT ? ~key : 0 };
	double start = samples_now_us();
	uint64_t value = 0;

	if (run->rank)
		return 0;
	need(nicam_call(port, 1, TABLE_HANDLER, &request, sizeof(request), &value, sizeof(value)));
	if (value != ~key)
		errx(EXIT_FAILURE, "the table has lost key %lu", key);
	return samples_now_us() - start;
}

static double time_insert(const struct peer_run *run)
{
	return time_table(run, TABLE_INSERT, peer_next_key());
}

static double time_lookup(const struct peer_run *run)
{
	uint64_t key = peer_next_key();

	time_table(run, TABLE_INSERT, key);
	return time_table(run, TABLE_LOOKUP, key);
}

static const struct peer_op ops[] = {
	{ "allreduce", time_allreduce },
	{ "tests", count_tests },
	{ "broadcast", time_broadcast },
	{ "allgather", time_allgather },
	{ "alltoall", time_alltoall },
	{ "column", time_column },
	{ "busy-get", time_busy_get },
	{ "busy-atomic", time_busy_atomic },
	{ "stream", time_stream },
	{ "both-ways", time_both_ways },
	{ "messages", time_messages },
	{ "insert", time_insert },
	{ "lookup", time_lookup },
	{ "get", time_get },
	{},
};

int main(int argc, char **argv)
{
	struct peer_run run;
	const struct peer_op *op = peer_parse(&run, ops, argc, argv);

	need(nicam_init(&port));
	world = nicam_world(port);
	run.rank = nicam_rank(port);
	run.size = nicam_size(port);
	from = peer_buffer(&run);
	to = peer_buffer(&run);
	need(nicam_alloc(port, run.bytes + peer_column_span(&run) + 8, &mem));
	memset(mem.base, 0, mem.size);
	need(nicam_sync(world));
	need(nicam_handler_set(port, SINK_HANDLER, sink, NULL, 0));
	if (op->time == time_insert || op->time == time_lookup)
		need(nicam_nic_handler_set(port, TABLE_HANDLER, &hash_table, NULL, NULL));
	peer_measure(&run, op);
	free(from);
	free(to);
	return need(nicam_finalize(port));
}
