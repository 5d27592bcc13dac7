// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Barriers. */
#include "suite.h"

CASE(a_barrier_completes_earlier_puts_to_every_rank)
{
	struct nicam_mem mem = suite_alloc(2 * sizeof(int) * size);
	int *seen = mem.base;

	for (int round = 1; round <= 60; round++) {
		size_t row = (size_t)(round % 2) * size;
		struct nicam_request request;

		for (int target = 0; target < size; target++)
			OK(nicam_put(port, target, nicam_at(&mem, (row + rank) * sizeof(int)),
				     &round, sizeof(round)));
		if ((round + rank) % 3) {
			OK(nicam_barrier(world));
		} else {
			OK(nicam_barrier_start(world, &request));
			OK(nicam_wait(port, &request));
		}
		for (int source = 0; source < size; source++)
			EQUAL(seen[row + source], round);
	}
}

CASE(background_barriers_wait_for_the_last_rank)
{
	enum {
		COUNT = 50
	};
	struct nicam_mem checked = suite_alloc(sizeof(uint64_t));
	struct nicam_request requests[COUNT];

	if (rank == size - 1)
		OK(nicam_wait_until(port, checked.base, NICAM_EQ, size - 1));
	for (int i = 0; i < COUNT; i++)
		OK(nicam_barrier_start(world, &requests[i]));
	if (rank != size - 1) {
		for (int i = 0; i < COUNT; i++)
			EQUAL(nicam_test(port, &requests[i]), 0);
		OK(nicam_atomic64(port, size - 1, nicam_at(&checked, 0), NICAM_ATOMIC_ADD, 1,
				  NULL));
	}
	OK(nicam_wait(port, &requests[COUNT - 1]));
	for (int i = 0; i < COUNT; i++)
		EQUAL(nicam_test(port, &requests[i]), 1);
}

/* Only the last rank calls the library. The others learn by a put that it came through. */
CASE(barriers_advance_while_ranks_compute)
{
	enum {
		COUNT = 20
	};
	struct nicam_mem mem = suite_alloc(100000), done = suite_alloc(sizeof(uint64_t));
	char *source = suite_buffer(mem.size);
	struct nicam_request requests[COUNT];

	suite_fill(source, mem.size, rank);
	OK(nicam_put_nb(port, next, nicam_at(&mem, 0), source, mem.size, NULL));
	for (int i = 0; i < COUNT; i++)
		OK(nicam_barrier_start(world, &requests[i]));
	if (rank == size - 1) {
		OK(nicam_wait(port, &requests[COUNT - 1]));
		for (int target = 0; target < size; target++)
			OK(nicam_atomic64(port, target, nicam_at(&done, 0), NICAM_ATOMIC_SET, 1,
					  NULL));
	}
	EVENTUALLY(suite_read(done.base));
	CHECK(suite_matches(mem.base, mem.size, previous));
	OK(nicam_wait(port, &requests[COUNT - 1]));
}

CASE(ranks_in_different_collectives_all_get_an_error)
{
	struct nicam_mem mem;

	if (size > 1)
		EQUAL(rank == size - 1 ? nicam_alloc(port, 8, &mem) : nicam_barrier(world),
		      -EINVAL);
}
