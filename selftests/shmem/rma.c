// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Puts, gets, signals and atomics, for each type through its own name and the generic one. */
#include "suite.h"

#define COUNT 5

#define MOVE(T, name, unused)                                                      \
	{                                                                          \
		static T there[2 * COUNT];                                         \
		T mine[COUNT], back[2 * COUNT] = {};                               \
                                                                                   \
		for (int i = 0; i < COUNT; i++)                                    \
			mine[i] = (T)(rank + i + 1);                               \
		shmem##name##_iput(there, mine, 2, 1, COUNT, next);                \
		shmem_ctx##name##_p(SHMEM_CTX_DEFAULT, &there[1], 99, next);       \
		shmem_put(&there[3], mine, 1, next);                               \
		shmem_fence();                                                     \
		shmem_get(SHMEM_CTX_DEFAULT, back, there, 4, next);                \
		CHECK(back[0] == mine[0] && back[1] == 99 && back[2] == mine[1] && \
		      back[3] == mine[0] && !back[4]);                             \
		shmem_iget(back, there, 1, 2, COUNT, next);                        \
		CHECK(back[COUNT - 1] == mine[COUNT - 1] && !back[COUNT] &&        \
		      shmem_g(&there[1], next) == 99);                             \
	}

CASE(every_type_moves_whole_elements){ RMA(MOVE, ) }

CASE(sized_and_backward_transfers_move_their_bytes)
{
	static char there[3][16];
	char mine[3][16], back[3][16];

	suite_fill(mine, sizeof(mine), rank);
	shmem_iput128(there[2], mine, -1, 1, 3, next);
	shmem_quiet();
	shmem_get16_nbi(back, there, sizeof(there) / 2, next);
	shmem_quiet();
	for (int i = 0; i < 3; i++)
		OK(memcmp(back[i], mine[2 - i], 16));
	shmem_putmem(NULL, NULL, 0, next);
}

CASE(a_signal_follows_its_data)
{
	static uint64_t signal;
	const size_t length = 400000;
	char *data = shmem_malloc(length), *source = suite_buffer(length);

	suite_fill(source, length, rank);
	shmem_putmem_signal_nbi(data, source, length, &signal, 5, SHMEM_SIGNAL_SET, next);
	shmem_fence();
	shmem_put_signal(data, source, 0, &signal, 2, SHMEM_SIGNAL_ADD, next);
	EQUAL(shmem_signal_wait_until(&signal, SHMEM_CMP_GT, 5), 7);
	CHECK(suite_matches(data, length, previous));
	EQUAL(shmem_signal_fetch(&signal), 7);
	shmem_free(data);
}

#define COUNT_ON(T, name, unused)                                                              \
	{                                                                                      \
		static T word[2];                                                              \
		T old[3];                                                                      \
                                                                                               \
		shmem##name##_atomic_add(word, 5, next);                                       \
		shmem_atomic_inc(word, next);                                                  \
		CHECK(shmem_atomic_fetch_add(word, (T) - 7, next) == 6);                       \
		CHECK(shmem##name##_atomic_compare_swap(word, 0, 9, next) == (T) - 1);         \
		shmem_atomic_compare_swap_nbi(&old[0], word, (T) - 1, 3, next);                \
		shmem_atomic_fetch_inc_nbi(SHMEM_CTX_DEFAULT, &old[1], word, next);            \
		shmem_atomic_fetch_nbi(&old[2], word, next);                                   \
		shmem_quiet();                                                                 \
		CHECK(old[0] == (T) - 1 && old[1] == 3 && old[2] == 4);                        \
		CHECK(shmem##name##_fadd(word, 1, next) == 4 && shmem_finc(word, next) == 5 && \
		      !shmem_fetch(&word[1], next));                                           \
	}
#define COMBINE(T, name, unused)                                          \
	{                                                                 \
		static T word;                                            \
                                                                          \
		shmem##name##_atomic_or(&word, 0x0f, next);               \
		CHECK(shmem_atomic_fetch_and(&word, 0x3c, next) == 0x0f); \
		CHECK(shmem_atomic_fetch_xor(&word, 0x05, next) == 0x0c); \
		CHECK(shmem_atomic_fetch(&word, next) == 0x09);           \
	}
#define SWAP(T, name, unused)                                                        \
	{                                                                            \
		static T word;                                                       \
                                                                                     \
		shmem_atomic_set(&word, (T) - 1.5, next);                            \
		CHECK(shmem##name##_atomic_swap(&word, (T)0.25, next) == (T) - 1.5); \
		CHECK(shmem_atomic_fetch(&word, next) == (T)0.25);                   \
	}

CASE(every_atomic_works_on_every_type)
{
	AMO(COUNT_ON, )
	BITWISE(COMBINE, )
	FLOATS(SWAP, )
}
