// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Waits, tests and locks. */
#include "suite.h"

#define COMPARE(T, name, unused)                                                \
	{                                                                       \
		static T word;                                                  \
                                                                                \
		shmem_p(&word, (T) - 1, next);                                  \
		shmem_wait_until(&word, SHMEM_CMP_NE, 0);                       \
		EQUAL(shmem##name##_test(&word, SHMEM_CMP_LT, 1), (T) - 1 < 1); \
		EQUAL(shmem_test(&word, SHMEM_CMP_GT, 1), (T) - 1 > 1);         \
		CHECK(shmem_test(&word, SHMEM_CMP_GE, (T) - 1) &&               \
		      shmem_test(&word, SHMEM_CMP_LE, (T) - 1));                \
		CHECK(!shmem_test(&word, SHMEM_CMP_EQ, 0));                     \
	}

CASE(comparisons_follow_the_types_sign){ SYNC(COMPARE, ) }

CASE(waits_on_many_words_obey_their_mask)
{
	static int words[4];
	int values[] = { 1, 2, 3, 4 }, odd_only[] = { 1, 0, 1, 0 }, none[] = { 1, 1, 1, 1 },
	    seen = 0;
	size_t indices[4];

	shmem_atomic_set(&words[1], 2, next);
	shmem_atomic_set(&words[3], 4, next);
	shmem_wait_until_all_vector(words, 4, odd_only, SHMEM_CMP_EQ, values);
	CHECK(!shmem_test_all(words, 4, NULL, SHMEM_CMP_NE, 0));
	EQUAL(shmem_wait_until_some(words, 4, indices, NULL, SHMEM_CMP_GT, 0), 2);
	EQUAL(indices[0] + indices[1], 4);
	EQUAL(shmem_test_some_vector(words, 4, indices, odd_only, SHMEM_CMP_NE, values), 0);
	EQUAL(shmem_test_any(words, 4, odd_only, SHMEM_CMP_EQ, 0), SIZE_MAX);
	for (int i = 0; i < 100; i++)
		seen |= 1 << shmem_wait_until_any(words, 4, NULL, SHMEM_CMP_NE, 0);
	EQUAL(seen, 0xa);

	EQUAL(shmem_wait_until_any(words, 4, none, SHMEM_CMP_EQ, 9), SIZE_MAX);
	EQUAL(shmem_wait_until_some(words, 0, indices, NULL, SHMEM_CMP_EQ, 9), 0);
	CHECK(shmem_test_all(words, 4, none, SHMEM_CMP_EQ, 9));
}

CASE(a_lock_admits_one_pe_and_completes_its_puts)
{
	enum {
		EACH = 50
	};
	static long lock, total;

	for (int i = 0; i < EACH; i++) {
		if (i % 2 || shmem_test_lock(&lock))
			shmem_set_lock(&lock);
		shmem_long_p(&total, shmem_long_g(&total, size - 1) + 1, size - 1);
		shmem_clear_lock(&lock);
	}
	shmem_barrier_all();
	EQUAL(shmem_long_g(&total, size - 1), EACH * size);
	EQUAL(lock, 0);
}
