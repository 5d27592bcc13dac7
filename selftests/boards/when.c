// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Triggered operations. */
#include "suite.h"

/* A token goes round the ring many times, while every rank stays out of the library. */
CASE(triggered_puts_chain_without_any_call)
{
	enum {
		LAPS = 10
	};
	struct nicam_mem mem = suite_alloc(3000), counter = suite_alloc(sizeof(uint64_t));
	struct nicam_notice notice = { nicam_at(&counter, 0), NICAM_ATOMIC_ADD, 1 };
	struct nicam_request requests[LAPS];

	for (int lap = LAPS - 1; lap >= 0; lap--) {
		struct nicam_when when = { .counter = counter.base, .threshold = lap + 1 };

		OK(nicam_put_when(port, &when, next, nicam_at(&mem, 0), mem.base,
				  next ? mem.size : 0, &notice, &requests[lap]));
	}
	OK(nicam_barrier(world));
	EQUAL(nicam_test(port, &requests[0]), 0);
	CHECK(suite_is_zero(mem.base, mem.size));
	OK(nicam_barrier(world));
	if (!rank) {
		suite_fill(mem.base, mem.size, 5);
		__atomic_fetch_add((uint64_t *)counter.base, 1, __ATOMIC_RELEASE);
	}
	EVENTUALLY(suite_read(counter.base) == (uint64_t)LAPS + !rank);
	CHECK(suite_matches(mem.base, mem.size, 5));
	for (int lap = 0; lap < LAPS; lap++)
		OK(nicam_wait(port, &requests[lap]));
}

CASE(an_atomic_leaves_when_its_barrier_completes)
{
	struct nicam_mem mem = suite_alloc(2 * sizeof(uint64_t));
	struct nicam_when after_barrier = { .team = world };
	struct nicam_request barrier, fetch;
	uint64_t *words = mem.base, old = UINT64_MAX;
	int last = size - 1;

	if (rank == last) {
		OK(nicam_wait_until(port, &words[1], NICAM_EQ, last));
		EQUAL(suite_read(&words[0]), 0);
	}
	OK(nicam_barrier_start(world, &barrier));
	OK(nicam_atomic64_when(port, &after_barrier, last, nicam_at(&mem, 0), NICAM_ATOMIC_ADD, 1,
			       &old, &fetch));
	if (rank != last)
		OK(nicam_atomic64(port, last, nicam_at(&mem, sizeof(old)), NICAM_ATOMIC_ADD, 1,
				  NULL));
	EVENTUALLY(!__atomic_load_n(&fetch.pending, __ATOMIC_ACQUIRE));
	CHECK(old < (uint64_t)size);
	OK(nicam_wait(port, &barrier));
	OK(nicam_barrier(world));
	EQUAL(words[0], rank == last ? size : 0);
}

CASE(freeing_a_counter_cancels_what_waits_for_it)
{
	struct nicam_mem target = suite_alloc(sizeof(uint64_t)), counter;
	struct nicam_when when = { .threshold = 1 };
	struct nicam_request request;

	OK(nicam_alloc(port, 3000000, &counter));
	EQUAL(nicam_put_when(port, &when, next, nicam_at(&target, 0), "x", 1, NULL, NULL), -EINVAL);
	EQUAL(nicam_put_when(port, NULL, next, nicam_at(&target, 0), "x", 1, NULL, NULL), -EINVAL);
	when.counter = counter.base;
	OK(nicam_put_when(port, &when, next, nicam_at(&target, 0), "x", 1, NULL, &request));
	OK(nicam_free(port, &counter));
	EQUAL(nicam_wait(port, &request), -ECANCELED);
	OK(nicam_barrier(world));
	EQUAL(suite_read(target.base), 0);
}

CASE(a_trigger_that_races_with_free_never_writes_after_it)
{
	for (int round = 0; round < 100; round++) {
		struct nicam_mem mem;

		OK(nicam_alloc(port, 64, &mem));
		CHECK(suite_is_zero(mem.base, mem.size));
		OK(nicam_put_when(port, &(struct nicam_when){ .counter = mem.base, .threshold = 1 },
				  previous, nicam_at(&mem, 8), "x", 1, NULL, NULL));
		OK(nicam_sync(world));
		OK(nicam_atomic64(port, next, nicam_at(&mem, 0), NICAM_ATOMIC_SET, 1, NULL));
		OK(nicam_free(port, &mem));
	}
}
