// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Teams, contexts, active sets and their collectives. */
#include <complex.h>
#include <pthread.h>

#include "suite.h"

#define PES_MAX 16

CASE(a_reversed_team_numbers_its_pes_and_contexts)
{
	static int from;
	shmem_team_config_t config = { 3 };
	shmem_team_t team, again;
	shmem_ctx_t ctx;

	CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 1, size, NULL, 0, &team) && !team);
	OK(shmem_team_split_strided(SHMEM_TEAM_WORLD, size - 1, -1, size, &config,
				    SHMEM_TEAM_NUM_CONTEXTS, &team));
	EQUAL(shmem_team_my_pe(team), size - 1 - rank);
	for (int pe = 0; pe < size; pe++)
		EQUAL(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, team), size - 1 - pe);
	config.num_contexts = 0;
	OK(shmem_team_get_config(team, SHMEM_TEAM_NUM_CONTEXTS, &config));
	EQUAL(config.num_contexts, 3);

	OK(shmem_team_create_ctx(team, SHMEM_CTX_SERIALIZED, &ctx));
	OK(shmem_ctx_get_team(ctx, &again));
	CHECK(again == team);
	shmem_p(ctx, &from, rank, rank);
	shmem_team_destroy(team);
	shmem_sync_all();
	EQUAL(from, size - 1 - rank);
	CHECK(shmem_team_create_ctx(SHMEM_TEAM_INVALID, 0, &ctx) && !ctx);
}

CASE(a_grid_has_rows_and_columns)
{
	static int own, sum;
	shmem_team_t row, column;
	int wanted = 0;

	OK(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, NULL, 0, &row, NULL, 0, &column));
	EQUAL(shmem_team_my_pe(row), rank % 2);
	EQUAL(shmem_team_my_pe(column), rank / 2);
	EQUAL(shmem_team_translate_pe(SHMEM_TEAM_WORLD, rank ^ 1, column), -1);
	own = rank;
	OK(shmem_sum_reduce(column, &sum, &own, 1));
	for (int pe = rank % 2; pe < size; pe += 2)
		wanted += pe;
	EQUAL(sum, wanted);
	OK(shmem_sync(row));
	shmem_team_destroy(row);
	shmem_team_destroy(column);
}

/* PE 1 takes the first team's place again at once, while PE 0 may still be asleep in that team. */
CASE(a_team_can_follow_one_that_a_slower_pe_is_still_leaving)
{
	for (int round = 0; round < 30; round++) {
		shmem_team_t pair, alone, other;

		OK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 1, 1, NULL, 0, &alone));
		OK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, 0, &pair));
		OK(pair ? shmem_team_sync(pair) : 0);
		for (int i = 0; rank == 1 && i < 10; i++)
			suite_nap();
		shmem_team_destroy(pair);
		OK(alone ? shmem_team_split_strided(alone, 0, 1, 1, NULL, 0, &other) : 0);
		shmem_barrier_all();
		shmem_team_destroy(alone ? other : SHMEM_TEAM_INVALID);
		shmem_team_destroy(alone);
	}
}

CASE(collectives_move_every_members_part)
{
	static short from[3 * PES_MAX], to[PES_MAX * PES_MAX];

	for (int i = 0; i < 3 * PES_MAX; i++)
		from[i] = (short)(100 * rank + i);
	OK(shmem_broadcast(SHMEM_TEAM_WORLD, to, from, 2, size - 1));
	EQUAL(to[1], 100 * (size - 1) + 1);
	OK(shmem_fcollect(SHMEM_TEAM_WORLD, to, from, 2));
	EQUAL(to[2 * next + 1], 100 * next + 1);
	OK(shmem_collect(SHMEM_TEAM_WORLD, to, from, rank));
	EQUAL(to[size * (size - 1) / 2 - 1], 101 * (size - 1) - 1);
	OK(shmem_alltoall(SHMEM_TEAM_WORLD, to, from, 1));
	EQUAL(to[next], 100 * next + rank);
	to[2 * next + 1] = -1;
	OK(shmem_alltoalls(SHMEM_TEAM_WORLD, to, from, 2, 3, 1));
	CHECK(to[2 * next] == 100 * next + 3 * rank && to[2 * next + 1] == -1);
}

/* A count that the firmware takes, and one that spans frames. */
#define REDUCE(T, name, count)                                                   \
	{                                                                        \
		static T from[count], to[count];                                 \
                                                                                 \
		for (int i = 0; i < (count); i++)                                \
			from[i] = rank ? (T)(1 + (rank == 1)) : (T) - 1;         \
		OK(shmem##name##_sum_reduce(SHMEM_TEAM_WORLD, to, from, count)); \
		CHECK(to[0] == (T)(size - 1) && to[(count) - 1] == to[0]);       \
		OK(shmem_prod_reduce(SHMEM_TEAM_WORLD, from, from, count));      \
		for (int i = 0; i < (count); i++)                                \
			CHECK(from[i] == (T) - 2);                               \
	}
#define ORDER(T, name, unused)                                         \
	{                                                              \
		static T from, to;                                     \
                                                                       \
		from = rank ? 1 : (T) - 1;                             \
		OK(shmem_max_reduce(SHMEM_TEAM_WORLD, &to, &from, 1)); \
		CHECK(to == ((T) - 1 > 1 ? (T) - 1 : 1));              \
	}

CASE(reductions_know_every_type)
{
	static double complex turn;

	ARITHMETIC(REDUCE, 1)
	ARITHMETIC(REDUCE, 1500)
	RMA(ORDER, )
	turn = rank < 2 ? I : 1;
	OK(shmem_prod_reduce(SHMEM_TEAM_WORLD, &turn, &turn, 1));
	CHECK(turn == -1);
}

static void use_set(int start, int log_stride, int count, long *sync, long *words)
{
	long work[1], wanted = 0;

	if (rank < start || (rank - start) % (1 << log_stride) ||
	    (rank - start) >> log_stride >= count)
		return;
	for (int i = 0; i < count; i++)
		wanted += start + (i << log_stride);
	words[0] = rank;
	shmem_long_sum_to_all(&words[1], words, 1, start, log_stride, count, work, sync);
	EQUAL(words[1], wanted);
	shmem_broadcast64(&words[1], words, 1, 0, start, log_stride, count, sync);
	EQUAL(words[1], rank == start ? wanted : start);
	shmem_barrier(start, log_stride, count, sync);
}

/* With threads, each pSync makes other teams, and so there are more than a PE keeps. */
CASE(any_number_of_active_sets_work)
{
	static long syncs[8][SHMEM_SYNC_SIZE], words[2];

	for (int round = 0; round < 16; round++) {
		for (int set = 0; set < 2 * size; set++) {
			int start = set / 2, log_stride = set % 2;

			use_set(start, log_stride, 1 + ((size - 1 - start) >> log_stride),
				syncs[round % 8], words);
			shmem_barrier_all();
		}
	}
	CHECK(suite_is_zero(syncs, sizeof(syncs)));
}

static void *use_whole_set(void *argument)
{
	long *words = argument;

	for (int i = 0; i < 10; i++)
		use_set(0, 0, size, words + 2, words);
	return NULL;
}

CASE(threads_use_one_active_set_at_once)
{
	static long words[3][2 + SHMEM_SYNC_SIZE];
	pthread_t threads[3];
	int level, count;

	shmem_query_thread(&level);
	count = level == SHMEM_THREAD_MULTIPLE ? 3 : 1;
	for (int i = 0; i < count; i++)
		OK(pthread_create(&threads[i], NULL, use_whole_set, words[i]));
	for (int i = 0; i < count; i++)
		OK(pthread_join(threads[i], NULL));
}
