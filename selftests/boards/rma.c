// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Puts, gets and atomics. */
#include <sys/mman.h>

#include "suite.h"

#define MIB ((size_t)1024 * 1024)

/* Around a word, a frame, a batch of frames and a window. The last crosses a megabyte. */
static const size_t lengths[] = { 0,	1,    3,    4,	  7,	 8,	9,	129,	 1407,
				  1424, 1425, 2849, 8905, 65537, 70001, 400003, MIB + 11 };
#define LENGTHS (sizeof(lengths) / sizeof(lengths[0]))

CASE(puts_of_any_size_land_exactly)
{
	struct nicam_mem mem = suite_alloc(2 * MIB);
	unsigned char *source = suite_buffer(2 * MIB), *landed = mem.base;

	for (size_t i = 0; i < LENGTHS; i++) {
		size_t length = lengths[i], offset = length > MIB / 2 ? 1 : MIB - i % 9;

		suite_fill(source + i % 5, length, rank + i);
		OK(nicam_put(port, next, nicam_at(&mem, offset), source + i % 5, length));
		memset(source, 0, length);
		OK(nicam_barrier(world));
		CHECK(suite_matches(landed + offset, length, previous + i));
		EQUAL(landed[offset - 1], 0);
		EQUAL(landed[offset + length], 0);
		memset(landed + offset, 0, length);
		OK(nicam_barrier(world));
	}
}

CASE(a_source_is_free_when_the_port_says_so)
{
	struct nicam_mem mem = suite_alloc(2 * MIB);
	char *source = suite_buffer(2 * MIB);

	suite_fill(source, 2 * MIB, rank);
	OK(nicam_put_nb(port, next, nicam_at(&mem, 0), source, 2 * MIB, NULL));
	EVENTUALLY(nicam_test_sources(port, next) == 1);
	memset(source, 0, 2 * MIB);
	OK(nicam_barrier(world));
	CHECK(suite_matches(mem.base, 2 * MIB, previous));
	EQUAL(nicam_test_sources(port, size), -EINVAL);
}

CASE(gets_of_any_size_fetch_exactly)
{
	struct nicam_mem mem = suite_alloc(2 * MIB);
	unsigned char *fetched = suite_buffer(2 * MIB);

	for (size_t i = 0; i < LENGTHS; i++) {
		size_t length = lengths[i], offset = length > MIB / 2 ? 1 : MIB - i % 9;

		suite_fill((char *)mem.base + offset, length, rank + i);
		OK(nicam_barrier(world));
		OK(nicam_get(port, next, fetched + 3, nicam_at(&mem, offset), length));
		CHECK(suite_matches(fetched + 3, length, next + i));
		EQUAL(fetched[2], 0);
		EQUAL(fetched[3 + length], 0);
		memset(fetched + 3, 0, length);
		OK(nicam_barrier(world));
	}
}

CASE(nonblocking_transfers_complete_by_request_and_by_quiet)
{
	enum {
		COUNT = 40,
		BYTES = 20000
	};
	struct nicam_mem mem = suite_alloc((size_t)COUNT * BYTES);
	char *source = suite_buffer(mem.size), *fetched = suite_buffer(mem.size);
	struct nicam_request puts[COUNT], gets[COUNT];

	suite_fill(source, mem.size, rank);
	for (size_t i = 0; i < COUNT; i++)
		OK(nicam_put_nb(port, next, nicam_at(&mem, i * BYTES), source + i * BYTES, BYTES,
				&puts[i]));
	for (size_t i = 0; i < COUNT; i++)
		OK(nicam_get_nb(port, next, fetched + i * BYTES, nicam_at(&mem, i * BYTES), BYTES,
				i % 2 ? &gets[i] : NULL));
	for (int i = 0; i < COUNT; i++)
		OK(nicam_wait(port, &puts[i]));
	EVENTUALLY(nicam_test(port, &gets[1]) == 1);
	OK(memcmp(fetched + BYTES, source + BYTES, BYTES));
	OK(nicam_quiet(port));
	CHECK(suite_matches(fetched, mem.size, rank));
	EQUAL(nicam_test(port, &gets[COUNT - 1]), 1);
}

CASE(operations_on_one_rank_take_effect_in_order)
{
	enum {
		COUNT = 500
	};
	struct nicam_mem mem = suite_alloc(sizeof(uint64_t));
	uint64_t *seen = suite_buffer(COUNT * sizeof(*seen));

	for (uint64_t i = 0; i < COUNT; i++) {
		uint64_t value = 10 * i;

		OK(nicam_put(port, next, nicam_at(&mem, 0), &value, sizeof(value)));
		OK(nicam_atomic64(port, next, nicam_at(&mem, 0), NICAM_ATOMIC_ADD, 3, NULL));
		OK(nicam_get_nb(port, next, &seen[i], nicam_at(&mem, 0), sizeof(*seen), NULL));
		OK(nicam_fence(port));
	}
	OK(nicam_quiet(port));
	for (int i = 0; i < COUNT; i++)
		EQUAL(seen[i], 10 * i + 3);
}

/* Under loss a get is repeated, and must not then see what the flag has allowed. */
CASE(a_get_reads_before_a_later_flag_is_raised)
{
	struct nicam_mem mem = suite_alloc(3 * sizeof(uint64_t));
	uint64_t *words = mem.base, seen;
	int last = size - 1;

	for (uint64_t round = 1; last && round <= 200; round++) {
		if (rank == last) {
			words[0] = round;
			OK(nicam_atomic64(port, 0, nicam_at(&mem, 16), NICAM_ATOMIC_SET, round,
					  NULL));
			OK(nicam_wait_until(port, &words[1], NICAM_EQ, round));
		} else if (!rank) {
			OK(nicam_wait_until(port, &words[2], NICAM_EQ, round));
			OK(nicam_get_nb(port, last, &seen, nicam_at(&mem, 0), sizeof(seen), NULL));
			OK(nicam_atomic64(port, last, nicam_at(&mem, 8), NICAM_ATOMIC_SET, round,
					  NULL));
			OK(nicam_quiet(port));
			EQUAL(seen, round);
		}
	}
}

CASE(notice_arrives_after_its_data)
{
	struct nicam_mem data = suite_alloc(100000), words = suite_alloc(2 * sizeof(uint64_t));
	struct nicam_notice counter = { nicam_at(&words, 0), NICAM_ATOMIC_ADD, 1 };
	struct nicam_notice flag = { nicam_at(&words, sizeof(uint64_t)), NICAM_ATOMIC_SET, 0 };
	char *source = suite_buffer(data.size);
	uint64_t *word = words.base;

	for (uint64_t round = 1; round <= 20; round++) {
		size_t length = (round - 1) * (round - 1) * 277;

		suite_fill(source, length, round);
		OK(nicam_put_notify(port, next, nicam_at(&data, 0), source, length, &counter));
		OK(nicam_wait_until(port, &word[0], NICAM_GE, round));
		CHECK(suite_matches(data.base, length, round));
		flag.value = round;
		OK(nicam_put_notify_nb(port, previous, nicam_at(&data, 0), NULL, 0, &flag, NULL));
		OK(nicam_wait_until(port, &word[1], NICAM_EQ, round));
	}
}

CASE(quiet_means_landed)
{
	struct nicam_mem mem = suite_alloc(300000);
	char *source = suite_buffer(mem.size);

	suite_fill(source, mem.size, rank);
	OK(nicam_put_nb(port, next, nicam_at(&mem, 0), source, mem.size, NULL));
	OK(nicam_quiet(port));
	OK(nicam_sync(world));
	CHECK(suite_matches(mem.base, mem.size, previous));
}

CASE(the_tail_of_a_burst_leaves_without_another_call)
{
	enum {
		COUNT = 10000
	};
	struct nicam_mem mem = suite_alloc(COUNT * sizeof(uint64_t));
	uint64_t before = suite_stat("frames_out"), *words = mem.base;

	for (uint64_t i = 1; i <= COUNT; i++)
		OK(nicam_put(port, next, nicam_at(&mem, (i - 1) * sizeof(i)), &i, sizeof(i)));
	EVENTUALLY(suite_read(&words[COUNT - 1]) == COUNT);
	for (int i = 0; i < COUNT; i++)
		EQUAL(words[i], i + 1);
	CHECK(suite_stat("frames_out") - before < COUNT / 2);
}

CASE(a_large_transfer_finishes_while_both_sides_compute)
{
	struct nicam_mem mem = suite_alloc(3 * MIB), flag = suite_alloc(sizeof(uint64_t));
	struct nicam_notice notice = { nicam_at(&flag, 0), NICAM_ATOMIC_SET, 1 };
	char *source = suite_buffer(mem.size);

	suite_fill(source, mem.size, rank);
	OK(nicam_put_notify_nb(port, next, nicam_at(&mem, 0), source, mem.size, &notice, NULL));
	EVENTUALLY(suite_read(flag.base));
	CHECK(suite_matches(mem.base, mem.size, previous));
}

/* Each step gives its operand, and the word that it should leave. */
#define CHECK_ATOMICS(bits, at, high)                                                             \
	do {                                                                                      \
		const struct {                                                                    \
			enum nicam_atomic op;                                                     \
			uint##bits##_t value, after;                                              \
		} steps[] = {                                                                     \
			{ NICAM_ATOMIC_SET, (high) | 0xf0, (high) | 0xf0 },                       \
			{ NICAM_ATOMIC_OR, 0x1c, (high) | 0xfc },                                 \
			{ NICAM_ATOMIC_AND, (high) | 0x3f, (high) | 0x3c },                       \
			{ NICAM_ATOMIC_XOR, 0x66, (high) | 0x5a },                                \
			{ NICAM_ATOMIC_READ, 1, (high) | 0x5a },                                  \
			{ NICAM_ATOMIC_ADD, (high) | 1, 0x5b },                                   \
		};                                                                                \
		uint##bits##_t old[2] = { 0, 77 };                                                \
                                                                                                  \
		for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {                   \
			OK(nicam_atomic##bits(port, next, at, steps[i].op, steps[i].value, old)); \
			EQUAL(old[0], i ? steps[i - 1].after : 0);                                \
		}                                                                                 \
		OK(nicam_compare_swap##bits(port, next, at, (high) | 0x5b, 1, old));              \
		EQUAL(old[0], 0x5b);                                                              \
		OK(nicam_compare_swap##bits(port, next, at, 0x5b, (high) | 2, old));              \
		EQUAL(old[0], 0x5b);                                                              \
		EQUAL(old[1], 77);                                                                \
	} while (0)

CASE(every_atomic_gives_the_old_value_and_leaves_the_new)
{
	struct nicam_mem mem = suite_alloc(3 * sizeof(uint64_t));
	uint64_t *words = mem.base;

	CHECK_ATOMICS(64, nicam_at(&mem, 0), 1ULL << 63);
	CHECK_ATOMICS(32, nicam_at(&mem, 12), 1U << 31);
	OK(nicam_barrier(world));
	EQUAL(words[0], 1ULL << 63 | 2);
	EQUAL(words[1], (uint64_t)(1U << 31 | 2) << 32);
	EQUAL(words[2], 0);
}

CASE(contended_atomics_lose_no_update_and_repeat_none)
{
	enum {
		COUNT = 1000
	};
	struct nicam_mem mem = suite_alloc(2 * sizeof(uint64_t));
	uint64_t *tickets = suite_buffer(COUNT * sizeof(*tickets)), *words = mem.base;
	uint64_t total = (uint64_t)size * COUNT, sum = 0;

	for (int i = 0; i < COUNT; i++) {
		if (!rank)
			tickets[i] = __atomic_fetch_add(&words[0], 1, __ATOMIC_RELAXED);
		else
			OK(nicam_atomic64_nb(port, 0, nicam_at(&mem, 0), NICAM_ATOMIC_ADD, 1,
					     &tickets[i], NULL));
	}
	OK(nicam_quiet(port));
	for (int i = 0; i < COUNT; i++) {
		CHECK(!i || tickets[i] > tickets[i - 1]);
		sum += tickets[i];
	}
	OK(nicam_atomic64(port, 0, nicam_at(&mem, sizeof(sum)), NICAM_ATOMIC_ADD, sum, NULL));
	OK(nicam_barrier(world));
	EQUAL(words[0], rank ? 0 : total);
	EQUAL(words[1], rank ? 0 : total * (total - 1) / 2);
}

CASE(ranks_of_a_node_share_memory)
{
	struct nicam_mem mem = suite_alloc(sizeof(int));

	*(int *)mem.base = rank + 1;
	OK(nicam_barrier(world));
	for (int other = 0; other < size; other++) {
		int *theirs = nicam_pointer(port, other, nicam_at(&mem, 0));

		EQUAL(!!theirs, nicam_node_of(port, other) == nicam_node_of(port, rank));
		if (theirs)
			EQUAL(*theirs, other + 1);
	}
}

CASE(bad_arguments_are_errors_at_the_caller)
{
	struct nicam_mem mem = suite_alloc(64), after = suite_alloc(64);
	struct nicam_notice stray = { nicam_at(&mem, 64), NICAM_ATOMIC_SET, 1 };
	struct nicam_addr start = nicam_at(&mem, 0);
	struct nicam_request request;
	char bytes[128] = { 1 };

	if (!rank) {
		EQUAL(nicam_put(port, -1, start, bytes, 1), -EINVAL);
		EQUAL(nicam_get(port, size, bytes, start, 1), -EINVAL);
		EQUAL(nicam_node_of(port, size), -EINVAL);
		EQUAL(nicam_put(port, next, start, bytes, 65), -ERANGE);
		EQUAL(nicam_put(port, next, start, bytes, SIZE_MAX), -ERANGE);
		EQUAL(nicam_put(port, next, nicam_at(&mem, 65), bytes, 0), -ERANGE);
		EQUAL(nicam_get(port, next, bytes, nicam_at(&mem, SIZE_MAX), 2), -ERANGE);
		EQUAL(nicam_put(port, next, start, NULL, 1), -EINVAL);
		EQUAL(nicam_put_notify(port, next, start, bytes, 1, &stray), -ERANGE);
		EQUAL(nicam_atomic64(port, next, nicam_at(&mem, 4), NICAM_ATOMIC_SET, 1, NULL),
		      -EINVAL);
		EQUAL(nicam_atomic32(port, next, nicam_at(&mem, 62), NICAM_ATOMIC_SET, 1, NULL),
		      -ERANGE);
		EQUAL(nicam_atomic64(port, next, start, 99, 1, NULL), -EINVAL);
		EQUAL(nicam_put_nb(port, size, start, bytes, 1, &request), -EINVAL);
		EQUAL(nicam_wait(port, &request), -EINVAL);
		EQUAL(nicam_send(port, next, NICAM_HANDLERS, bytes, 1), -EINVAL);
		EQUAL(nicam_send(port, next, 0, bytes, NICAM_MESSAGE_MAX + 1), -EMSGSIZE);
	}
	OK(nicam_barrier(world));
	CHECK(suite_is_zero(mem.base, mem.size) && suite_is_zero(after.base, after.size));
}

/* Only marks are written, so that the source stays the kernel's one page of zeros. */
CASE(a_put_can_exceed_four_gigabytes, ALONE)
{
	size_t length = 4097 * MIB + 5;
	struct nicam_mem mem = suite_alloc(length);
	char *bytes = mem.base;

	if (!rank) {
		bytes = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			     0);
		CHECK(bytes != MAP_FAILED);
		for (size_t offset = 0; offset < length; offset += MIB)
			suite_fill(bytes + offset, 5, offset / MIB);
		OK(nicam_put(port, next, nicam_at(&mem, 0), bytes, length));
		munmap(bytes, length);
	}
	OK(nicam_barrier(world));
	for (size_t offset = 0; rank == 1 && offset < length; offset += MIB)
		CHECK(suite_matches(bytes + offset, 5, offset / MIB));
}

/* A board may carry each kind its own way, and must still keep them in order. */
CASE(puts_gets_and_atomics_on_one_word_keep_their_order)
{
	enum {
		STEPS = 200,
		WORDS = 3000
	};
	struct nicam_mem mem = suite_alloc(WORDS * sizeof(uint64_t));
	uint64_t *wanted = suite_buffer(STEPS * sizeof(uint64_t)), word = 0;
	uint64_t(*buffers)[WORDS] = suite_buffer(STEPS * sizeof(*buffers));
	unsigned int seed = rank;

	for (int i = 0; i < STEPS; i++) {
		size_t length = rand_r(&seed) % 4 ? sizeof(word) : mem.size;
		int kind = rand_r(&seed) % 3;

		if (kind == 0) {
			buffers[i][0] = word = 1000ULL * i;
			OK(nicam_put_nb(port, next, nicam_at(&mem, 0), buffers[i], length, NULL));
		} else if (kind == 1) {
			OK(nicam_get_nb(port, next, buffers[i], nicam_at(&mem, 0), length, NULL));
		} else {
			OK(nicam_atomic64_nb(port, next, nicam_at(&mem, 0), NICAM_ATOMIC_ADD, 1,
					     NULL, NULL));
			buffers[i][0] = ++word;
		}
		wanted[i] = word;
	}
	OK(nicam_quiet(port));
	for (int i = 0; i < STEPS; i++)
		EQUAL(buffers[i][0], wanted[i]);
}
