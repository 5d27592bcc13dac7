// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Strided puts and gets. */
#include "suite.h"

#define BYTES ((size_t)1300000)

static const struct nicam_strides shapes[] = {
	{ 8, 3000, 24, 400 },
	{ 1, 1000, 3, 2 },
	{ 4, 700, 4, 12 },
	{ 13, 500, 100, 13 },
	{ 256, 40, 300, 257 },
	{ 257, 40, 257, 1000 },
	{ 5000, 9, 5001, 140000 },
	{ 64, 100, 64, 64 },
	{ 8, 1, 0, 0 },
	{ 0, 5, 8, 8 },
	{ 8, 0, 8, 8 },
};

static void copy_by_hand(char *to, size_t to_stride, const char *from, size_t from_stride,
			 const struct nicam_strides *shape)
{
	for (size_t i = 0; i < shape->count; i++)
		memcpy(to + i * to_stride, from + i * from_stride, shape->block);
}

CASE(strided_transfers_move_their_blocks_and_nothing_between)
{
	struct nicam_mem mem = suite_alloc(BYTES);
	char *source = suite_buffer(BYTES), *wanted = suite_buffer(BYTES),
	     *back = suite_buffer(BYTES);

	suite_fill(source, BYTES, 9);
	for (size_t i = 0; i < sizeof(shapes) / sizeof(shapes[0]); i++) {
		const struct nicam_strides *shape = &shapes[i];
		size_t offset = i % 2 ? 3 : 8;

		memset(wanted, 0, BYTES);
		copy_by_hand(wanted + offset, shape->remote, source, shape->local, shape);
		OK(nicam_put_strided(port, next, nicam_at(&mem, offset), source, shape));
		OK(nicam_barrier(world));
		OK(memcmp(mem.base, wanted, BYTES));

		memset(wanted, 0, BYTES);
		copy_by_hand(wanted, shape->local, source, shape->local, shape);
		OK(nicam_get_strided(port, previous, back, nicam_at(&mem, offset), shape));
		OK(memcmp(back, wanted, BYTES));
		OK(nicam_barrier(world));
		memset(back, 0, BYTES);
		memset(mem.base, 0, BYTES);
		OK(nicam_barrier(world));
	}
}

CASE(strides_that_leave_the_allocation_are_refused)
{
	struct nicam_mem mem = suite_alloc(100);
	struct nicam_addr at = nicam_at(&mem, 0);
	char bytes[100] = { 1 };

	if (rank)
		return;
	EQUAL(nicam_put_strided(port, next, at, bytes, &(struct nicam_strides){ 11, 10, 1, 10 }),
	      -ERANGE);
	EQUAL(nicam_get_strided(port, next, bytes, at,
				&(struct nicam_strides){ 1, 3, 1, (size_t)1 << 63 }),
	      -ERANGE);
	EQUAL(nicam_put_strided(port, next, at, bytes, NULL), -EINVAL);
	OK(nicam_get_strided(port, next, bytes, at, &(struct nicam_strides){ 10, 10, 1, 10 }));
	EQUAL(bytes[0], 0);
}

CASE(a_strided_get_sees_the_atomic_before_it_without_blocking)
{
	struct nicam_strides odd_words = { sizeof(uint32_t), 2, sizeof(uint32_t),
					   sizeof(uint64_t) };
	struct nicam_mem mem = suite_alloc(2 * sizeof(uint64_t));
	uint32_t old = 1, fetched[2] = { 1, 1 };
	struct nicam_request add, get;

	OK(nicam_atomic32_nb(port, next, nicam_at(&mem, 12), NICAM_ATOMIC_ADD, 7, &old, &add));
	OK(nicam_get_strided_nb(port, next, fetched, nicam_at(&mem, 4), &odd_words, &get));
	OK(nicam_wait(port, &add));
	OK(nicam_wait(port, &get));
	EQUAL(old, 0);
	EQUAL(fetched[0], 0);
	EQUAL(fetched[1], 7);
}
