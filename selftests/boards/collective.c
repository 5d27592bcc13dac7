// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Collectives, on the world and on teams. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "suite.h"

#define BYTES ((size_t)600000)

/*
 * The firmware's, those sent without asking, and those that take the bandwidth-
 * optimal schedules.
 */
static const size_t lengths[] = { 0, 1, 64, 65, 5000, 16385, 400003 };
#define LENGTHS (sizeof(lengths) / sizeof(lengths[0]))

/* Runs a check on the world, and on the odd and the even ranks in reverse order. */
static void on_teams(void (*check)(struct nicam_team *team, char *from, char *to))
{
	char *from = suite_buffer(2 * BYTES), *to = suite_buffer(2 * BYTES);
	struct nicam_team *half;

	check(world, from, to);
	OK(nicam_team_split(world, rank % 2, -rank, &half));
	check(half, from, to);
	OK(nicam_team_free(half));
}

static void check_broadcast(struct nicam_team *team, char *from, char *data)
{
	for (size_t i = 0; i < LENGTHS; i++) {
		int root = (int)(i * 2 % nicam_team_size(team));

		memset(data, 0, lengths[i] + 1);
		if (nicam_team_rank(team) == root)
			suite_fill(data, lengths[i], i);
		OK(nicam_broadcast(team, root, data, lengths[i]));
		CHECK(suite_matches(data, lengths[i], i));
		EQUAL(data[lengths[i]], 0);
	}
}

CASE(broadcasts_of_any_size_reach_every_member)
{
	on_teams(check_broadcast);
}

/* Small enough that floating-point sums and products are exact. */
static int64_t operand(int member, size_t i)
{
	static const int64_t values[] = { 1, -2, 1, -1, 3, 1, 0, -1, 1, 2, -1 };

	return values[(member * 3 + i * (1 + member % 2)) % 11];
}

#define TYPES(X)                  \
	X(NICAM_INT8, int8_t)     \
	X(NICAM_INT16, int16_t)   \
	X(NICAM_INT32, int32_t)   \
	X(NICAM_INT64, int64_t)   \
	X(NICAM_UINT8, uint8_t)   \
	X(NICAM_UINT16, uint16_t) \
	X(NICAM_UINT32, uint32_t) \
	X(NICAM_UINT64, uint64_t) \
	X(NICAM_FLOAT, float)     \
	X(NICAM_DOUBLE, double)

static int64_t combine_bits(enum nicam_reduction op, int64_t a, int64_t b)
{
	return op == NICAM_SUM	   ? a + b :
	       op == NICAM_PRODUCT ? a * b :
	       op == NICAM_AND	   ? a & b :
	       op == NICAM_OR	   ? a | b :
				     a ^ b;
}

#define DEFINE_CHECK(name, type)                                                              \
	static void check_##name(struct nicam_team *team, type *from, type *to, size_t count, \
				 enum nicam_reduction op)                                     \
	{                                                                                     \
		for (size_t i = 0; i < count; i++)                                            \
			from[i] = (type)operand(nicam_team_rank(team), i);                    \
		to[count] = 77;                                                               \
		OK(nicam_allreduce(team, from, to, count, name, op));                         \
		for (size_t i = 0; i < count; i++) {                                          \
			int64_t wanted = operand(0, i);                                       \
                                                                                              \
			for (int member = 1; member < nicam_team_size(team); member++) {      \
				int64_t other = operand(member, i);                           \
                                                                                              \
				if (op != NICAM_MIN && op != NICAM_MAX)                       \
					wanted = combine_bits(op, wanted, other);             \
				else if (((type)other < (type)wanted) == (op == NICAM_MIN))   \
					wanted = other;                                       \
			}                                                                     \
			CHECK(to[i] == (type)wanted);                                         \
		}                                                                             \
		CHECK(to[count] == 77);                                                       \
	}
TYPES(DEFINE_CHECK)

static void check_allreduce(struct nicam_team *team, char *from, char *to)
{
#define CHECK_TYPE(name, type)                                                           \
	for (int op = 0; op <= (name >= NICAM_FLOAT ? NICAM_MAX : NICAM_XOR); op++) {    \
		check_##name(team, (type *)from, (type *)to, op + 2, op);                \
		check_##name(team, (type *)from, (type *)to, 100, op);                   \
	}                                                                                \
	check_##name(team, (type *)from, (type *)from, 0, NICAM_SUM);                    \
	check_##name(team, (type *)from, (type *)from, 17003 / sizeof(type), NICAM_SUM); \
	check_##name(team, (type *)from, (type *)from, 62003 / sizeof(type), NICAM_SUM);
	TYPES(CHECK_TYPE)
	check_NICAM_INT64(team, (int64_t *)from, (int64_t *)to, BYTES / 8 - 1, NICAM_MAX);
	check_NICAM_DOUBLE(team, (double *)from, (double *)to, 9001, NICAM_SUM);
	check_NICAM_INT32(team, (int32_t *)from, (int32_t *)from, 17003, NICAM_SUM);
}

CASE(every_reduction_of_every_type_is_right)
{
	on_teams(check_allreduce);
}

CASE(a_large_allreduce_keeps_an_operand_that_is_apart_and_copes_with_one_that_is_not)
{
	enum {
		COUNT = 20001
	};
	int *from = suite_buffer(2 * sizeof(int) * COUNT);

	for (int shift = COUNT; shift > 0; shift -= COUNT / 2) {
		for (int i = 0; i < COUNT; i++)
			from[i] = i + rank;
		OK(nicam_allreduce(world, from, from + shift, COUNT, NICAM_INT32, NICAM_SUM));
		for (int i = 0; i < COUNT; i++) {
			EQUAL(from[shift + i], i * size + size * (size - 1) / 2);
			CHECK(i >= shift || from[i] == i + rank);
		}
	}
}

static uint64_t digest(const void *bytes, size_t length)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
	return hash;
}

/* The script compares the digests between boards. */
CASE(floating_point_results_have_the_same_bits_everywhere)
{
	static const size_t counts[] = { 8, 1000, 20000 };
	double *from = suite_buffer(BYTES), *to = suite_buffer(BYTES);
	uint64_t own = 0, least, most;

	for (size_t i = 0; i < 20000; i++)
		from[i] = ldexp(1.0 / (3 + rank + (double)i), (int)((rank + i) * 7 % 40)) *
			  (rank % 3 - 0.9);
	from[1] = rank ? nan("1") : -nan("2");
	from[2] = rank % 2 ? 0.0 : -0.0;
	OK(fesetround(rank % 2 ? FE_UPWARD : FE_DOWNWARD));
	for (int c = 0; c < 3; c++) {
		for (int op = NICAM_SUM; op <= NICAM_MAX; op++) {
			OK(nicam_allreduce(world, from, to, counts[c], NICAM_DOUBLE, op));
			CHECK(isnan(to[1]) && !isnan(to[0]));
			if (op >= NICAM_MIN && size > 1)
				EQUAL(!!signbit(to[2]), op == NICAM_MIN);
			own = own * 31 + digest(to, counts[c] * sizeof(*to));
		}
	}
	OK(fesetround(FE_TONEAREST));
	OK(nicam_allreduce(world, &own, &least, 1, NICAM_UINT64, NICAM_MIN));
	OK(nicam_allreduce(world, &own, &most, 1, NICAM_UINT64, NICAM_MAX));
	EQUAL(least, most);
	if (!rank)
		printf("digest %016lx\n", own);
}

static void check_allgather(struct nicam_team *team, char *from, char *to)
{
	int members = nicam_team_size(team), own = nicam_team_rank(team);
	size_t *parts = suite_buffer(members * sizeof(*parts));

	for (size_t i = 0; i < LENGTHS; i++) {
		size_t length = lengths[i] / (lengths[i] > 20000 ? members : 1), offset = 0;

		suite_fill(from, length, own);
		OK(nicam_allgather(team, from, to, length));
		for (int member = 0; member < members; member++) {
			CHECK(suite_matches(to + member * length, length, member));
			parts[member] = length * ((member + i) % 3) / 2;
		}
		suite_fill(from, parts[own], own + 1);
		OK(nicam_allgatherv(team, from, to, parts));
		for (int member = 0; member < members; offset += parts[member++])
			CHECK(suite_matches(to + offset, parts[member], member + 1));
	}
}

CASE(allgathers_of_equal_and_unequal_parts_are_exact)
{
	on_teams(check_allgather);
}

static void check_alltoall(struct nicam_team *team, char *from, char *to)
{
	int members = nicam_team_size(team), own = nicam_team_rank(team);
	struct nicam_span *out = suite_buffer(2 * sizeof(*out) * members), *in = out + members;

	for (size_t i = 0; i < LENGTHS; i++) {
		size_t length = lengths[i] / (lengths[i] > 20000 ? members : 1);

		for (int member = 0; member < members; member++) {
			suite_fill(from + member * length, length, own * 100 + member);
			out[member] = (struct nicam_span){ member * length,
							   length * ((own + 2 * member) % 3) / 2 };
			in[member] = (struct nicam_span){ (members - 1 - member) * length,
							  length * ((member + 2 * own) % 3) / 2 };
		}
		OK(nicam_alltoall(team, from, to, length));
		for (int member = 0; member < members; member++)
			CHECK(suite_matches(to + member * length, length, member * 100 + own));
		memset(to, 0, members * length);
		OK(nicam_alltoallv(team, from, out, to, in));
		for (int member = 0; member < members; member++) {
			char *part = to + in[member].offset;

			CHECK(suite_matches(part, in[member].length, member * 100 + own));
			CHECK(suite_is_zero(part + in[member].length, length - in[member].length));
		}
	}
}

CASE(all_to_alls_of_equal_and_unequal_parts_are_exact)
{
	on_teams(check_alltoall);
}

CASE(background_collectives_finish_while_ranks_compute)
{
	enum {
		COUNT = 30000,
		BROADCASTS = 150
	};
	int *sums = suite_buffer(COUNT * sizeof(int)), *ranks = suite_buffer(size * sizeof(int));
	struct nicam_request requests[3 + BROADCASTS];
	char *texts = suite_buffer(BROADCASTS * 100UL);
	double half = 0.5;

	for (int i = 0; i < COUNT; i++)
		sums[i] = i + rank;
	if (!rank)
		suite_fill(texts, BROADCASTS * 100UL, 3);
	OK(nicam_allreduce_start(world, sums, sums, COUNT, NICAM_INT32, NICAM_SUM, &requests[0]));
	OK(nicam_allreduce_start(world, &half, &half, 1, NICAM_DOUBLE, NICAM_SUM, &requests[1]));
	for (size_t i = 0; i < BROADCASTS; i++)
		OK(nicam_broadcast_start(world, 0, texts + i * 100, 100, &requests[2 + i]));
	OK(nicam_allgather_start(world, &rank, ranks, sizeof(int), &requests[2 + BROADCASTS]));
	EVENTUALLY(!__atomic_load_n(&requests[2 + BROADCASTS].pending, __ATOMIC_ACQUIRE));

	for (int i = 0; i < 3 + BROADCASTS; i++)
		OK(nicam_wait(port, &requests[i]));
	for (int i = 0; i < COUNT; i++)
		EQUAL(sums[i], i * size + size * (size - 1) / 2);
	CHECK(half == 0.5 * size);
	CHECK(suite_matches(texts, BROADCASTS * 100UL, 3));
	EQUAL(ranks[size - 1], size - 1);
}

CASE(exchanges_of_equal_and_unequal_parts_run_in_the_background)
{
	int *from = suite_buffer(4 * sizeof(int) * size), *equal = from + size;
	int *reversed = equal + size, *gathered = reversed + size;
	struct nicam_span *out = suite_buffer(2 * sizeof(*out) * size), *in = out + size;
	size_t *parts = suite_buffer(size * sizeof(*parts));
	struct nicam_request requests[3];

	for (int member = 0; member < size; member++) {
		from[member] = 100 * rank + member;
		out[member] = (struct nicam_span){ member * sizeof(int), sizeof(int) };
		in[size - 1 - member] = out[member];
		parts[member] = member % 2 ? 0 : sizeof(int);
	}
	OK(nicam_alltoall_start(world, from, equal, sizeof(int), &requests[0]));
	OK(nicam_alltoallv_start(world, from, out, reversed, in, &requests[1]));
	OK(nicam_allgatherv_start(world, &rank, gathered, parts, &requests[2]));
	EVENTUALLY(!__atomic_load_n(&requests[2].pending, __ATOMIC_ACQUIRE));

	for (int i = 0; i < 3; i++)
		EQUAL(nicam_test(port, &requests[i]), 1);
	for (int member = 0; member < size; member++) {
		EQUAL(equal[member], 100 * member + rank);
		EQUAL(reversed[size - 1 - member], 100 * member + rank);
		EQUAL(gathered[member / 2], member - member % 2);
	}
}

CASE(teams_are_any_subset_in_any_order_and_can_be_split_again)
{
	for (int round = 0; round < 70; round++) {
		struct nicam_team *rest, *first;
		int left_out = round % size, sum;

		OK(nicam_team_split(world, rank == left_out ? -1 : 7, -rank, &rest));
		EQUAL(!rest, rank == left_out);
		if (!rest)
			continue;
		EQUAL(nicam_team_size(rest), size - 1);
		EQUAL(nicam_team_member(rest, nicam_team_rank(rest)), rank);
		EQUAL(nicam_team_member(rest, 0), size - 1 - (left_out == size - 1));
		OK(nicam_allreduce(rest, &rank, &sum, 1, NICAM_INT32, NICAM_SUM));
		EQUAL(sum, size * (size - 1) / 2 - left_out);
		if (round < 2) {
			OK(nicam_team_split(rest, nicam_team_rank(rest) > 1, 0, &first));
			EQUAL(nicam_team_rank(first),
			      nicam_team_rank(rest) - 2 * (nicam_team_rank(rest) > 1));
			OK(nicam_barrier(first));
			OK(nicam_team_free(first));
		}
		OK(nicam_team_free(rest));
	}
}

CASE(a_team_too_many_and_bad_collectives_are_refused, ALONE)
{
	struct nicam_team *team;
	double value = 0;

	for (int i = 0; i < 63; i++)
		OK(nicam_team_split(world, rank ? -1 : 0, 0, &team));
	EQUAL(nicam_team_split(world, 0, 0, &team), -ENOSPC);
	EQUAL(nicam_team_free(world), -EINVAL);
	EQUAL(nicam_barrier(NULL), -EINVAL);
	EQUAL(nicam_team_split(NULL, 0, 0, &team), -EINVAL);
	EQUAL(nicam_broadcast(world, size, &value, 8), -EINVAL);
	EQUAL(nicam_allreduce(world, &value, &value, 1, NICAM_DOUBLE, NICAM_XOR), -EINVAL);
	EQUAL(nicam_allreduce(world, &value, &value, SIZE_MAX / 4, NICAM_DOUBLE, NICAM_SUM),
	      -EOVERFLOW);
	EQUAL(nicam_allreduce(world, &value, &value, 1, NICAM_DOUBLE, rank ? NICAM_MIN : NICAM_MAX),
	      -EINVAL);
	EQUAL(nicam_broadcast(world, rank, &value, 8), -EINVAL);
}

CASE(members_that_disagree_on_a_length_get_an_error, ALONE)
{
	EQUAL(nicam_broadcast(world, 0, suite_buffer(BYTES), rank ? 100 : BYTES),
	      rank ? -EINVAL : -ECONNABORTED);
	if (rank)
		pause();
	_exit(42);
}

static int send_and_expect(size_t sent, size_t expected)
{
	struct nicam_span sends[2] = { [1].length = rank ? 0 : sent };
	struct nicam_span receives[2] = { [0].length = rank ? expected : 0 };

	return nicam_alltoallv(world, suite_buffer(sent), sends, suite_buffer(expected + 1),
			       receives);
}

CASE(members_that_disagree_on_a_long_length_both_learn_why, ALONE)
{
	EQUAL(send_and_expect(200000, 300000), -EINVAL);
	EVENTUALLY(rank);
	nicam_abort(port, 42);
}

/* The receiver's collective is over by the time that it hears of the part. */
CASE(a_long_part_that_is_not_expected_is_an_error, ALONE)
{
	EQUAL(send_and_expect(200000, 0), rank ? 0 : -ECONNABORTED);
	if (!rank)
		nicam_abort(port, 42);
	EQUAL(nicam_barrier(world), -EINVAL);
	EVENTUALLY(false);
}
