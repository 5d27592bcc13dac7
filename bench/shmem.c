// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The benchmark for any OpenSHMEM. It keeps to version 1.4, which the peer has. */
#include <shmem.h>

#include "peer.h"

/* Bursts go round this many places. */
#define PLACES 16

static long *word, *syncs;
static double *sums;
static char *symmetric, *buffer;

/* Times a statement, which sees i, and then what completes it. */
#define TIME(name, everybody, statement, completion)    \
	static double name(const struct peer_run *run)  \
	{                                               \
		double start = samples_now_us();        \
                                                        \
		if (run->rank && !(everybody))          \
			return 0;                       \
		for (size_t i = 0; i < run->times; i++) \
			statement;                      \
		completion;                             \
		return samples_now_us() - start;        \
	}

static void return_ball(const struct peer_run *run)
{
	static long ball;

	ball++;
	if (!run->rank)
		shmem_long_p(word, ball, 1);
	shmem_long_wait_until(word, SHMEM_CMP_EQ, ball);
	if (run->rank)
		shmem_long_p(word, ball, 0);
}

static void sum(const struct peer_run *run)
{
	static size_t turn;

	turn = !turn;
	shmem_double_sum_to_all(&sums[turn], &sums[2], 1, 0, 0, run->size, &sums[3 + turn * 64],
				syncs + turn * SHMEM_REDUCE_SYNC_SIZE);
}

TIME(time_get, 0, shmem_getmem(buffer, symmetric, run->bytes, 1), )
TIME(time_atomic, 0, shmem_long_atomic_fetch_add(word, 1, 1), )
TIME(time_puts, 0, shmem_putmem_nbi(symmetric + i % PLACES * run->bytes, buffer, run->bytes, 1),
     shmem_quiet())
TIME(time_adds, 0, shmem_long_atomic_add(word, 1, 1), shmem_quiet())
TIME(time_round_trip, 1, return_ball(run), )
TIME(time_barrier, 1, shmem_barrier_all(), )
TIME(time_allreduce, 1, sum(run), )

static double time_ping_pong(const struct peer_run *run)
{
	return time_round_trip(run) / 2;
}

static const struct peer_op ops[] = {
	{ "get", time_get },
	{ "atomic", time_atomic },
	{ "puts", time_puts },
	{ "adds", time_adds },
	{ "ping-pong", time_ping_pong },
	{ "barrier", time_barrier },
	{ "allreduce", time_allreduce },
	{},
};

int main(int argc, char **argv)
{
	struct peer_run run;
	const struct peer_op *op = peer_parse(&run, ops, argc, argv);

	shmem_init();
	run.rank = shmem_my_pe();
	run.size = shmem_n_pes();
	word = shmem_calloc(1, sizeof(*word));
	sums = shmem_calloc(256, sizeof(*sums));
	syncs = shmem_malloc(sizeof(*syncs) * 2 * SHMEM_REDUCE_SYNC_SIZE);
	symmetric = shmem_calloc(PLACES, run.bytes + 1);
	for (int i = 0; i < 2 * SHMEM_REDUCE_SYNC_SIZE; i++)
		syncs[i] = SHMEM_SYNC_VALUE;
	buffer = peer_buffer(&run);
	shmem_barrier_all();
	peer_measure(&run, op);
	shmem_barrier_all();
	free(buffer);
	shmem_finalize();
	return 0;
}
