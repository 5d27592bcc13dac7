// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* nicam's side of the rows that its tools do not cover. */
#include <nicam.h>

#include "examples/hash_table.h"
#include "peer.h"
#include "tools/need.h"

#define TABLE_HANDLER 0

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
	{ "insert", time_insert },
	{ "lookup", time_lookup },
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
	need(nicam_alloc(port, peer_column_span(&run), &mem));
	need(nicam_nic_handler_set(port, TABLE_HANDLER, &hash_table, NULL, NULL));
	peer_measure(&run, op);
	free(from);
	free(to);
	return need(nicam_finalize(port));
}
