// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Puts, gets, signals, and their order. */
#include <string.h>

#include "symmetric.h"
#include "team.h"

/* The loops here repeat only where a transfer runs from one piece of globals into the next. */
static inline size_t fitting(struct nicam_addr at, size_t length)
{
	return likely(length <= at.room) ? length : at.room;
}

static inline void put(int rank, char *to, const char *from, size_t length, bool blocking)
{
	for (size_t step; length; to += step, from += step, length -= step) {
		struct nicam_addr at = place_of(to, rank);

		step = fitting(at, length);
		must(blocking ? nicam_put(nicam_shmem_port, rank, at, from, step) :
				nicam_put_nb(nicam_shmem_port, rank, at, from, step, NULL));
	}
}

static inline void get(int rank, char *to, const char *from, size_t length, bool blocking)
{
	for (size_t step; length; to += step, from += step, length -= step) {
		struct nicam_addr at = try_place(from, rank);

		if (unlikely(!at.room)) {
			if (!nicam_shmem_is_constant(from, length))
				nicam_shmem_not_symmetric(from);
			memcpy(to, from, length);
			return;
		}
		step = fitting(at, length);
		must(blocking ? nicam_get(nicam_shmem_port, rank, to, at, step) :
				nicam_get_nb(nicam_shmem_port, rank, to, at, step, NULL));
	}
}

static void put_signal(int rank, void *to, const void *from, size_t length, uint64_t *word,
		       uint64_t value, int op, bool blocking)
{
	struct nicam_notice notice = { place_of(word, rank), NICAM_ATOMIC_SET, value };
	struct nicam_addr at = length ? place_of(to, rank) : notice.word;

	if (op == SHMEM_SIGNAL_ADD)
		notice.op = NICAM_ATOMIC_ADD;
	else if (op != SHMEM_SIGNAL_SET)
		nicam_shmem_fatal("there is no signal operation %d", op);
	if (unlikely(length > at.room)) {
		put(rank, to, from, length, blocking);
		length = 0;
	}
	must(blocking ?
		     nicam_put_notify(nicam_shmem_port, rank, at, from, length, &notice) :
		     nicam_put_notify_nb(nicam_shmem_port, rank, at, from, length, &notice, NULL));
}

/* The core takes strides that are positive and stay in one piece. Others go element by element. */
static void strided(int rank, char *to, const char *from, ptrdiff_t to_stride,
		    ptrdiff_t from_stride, size_t count, size_t size, bool is_put)
{
	struct nicam_addr at = try_place(is_put ? to : from, rank);
	struct nicam_strides strides = { .block = size, .count = count };

	if (count && to_stride > 0 && from_stride > 0) {
		strides.local = bytes_of(is_put ? from_stride : to_stride, size);
		strides.remote = bytes_of(is_put ? to_stride : from_stride, size);
	}
	if (strides.remote && size <= at.room && count - 1 <= (at.room - size) / strides.remote) {
		must(is_put ? nicam_put_strided(the_port(), rank, at, from, &strides) :
			      nicam_get_strided(the_port(), rank, to, at, &strides));
		return;
	}
	for (; count--; to += to_stride * (ptrdiff_t)size, from += from_stride * (ptrdiff_t)size)
		(is_put ? put : get)(rank, to, from, size, is_put);
	if (!is_put)
		must(nicam_quiet(the_port()));
}

#define BLOCK(T, name, size, move, blocking)                                                    \
	CALL_PAIR(void, name, (T * to, const T *from, size_t count, int pe),                    \
		  move(rank_of(ctx, pe), (char *)to, (const char *)from, bytes_of(count, size), \
		       blocking))
#define SIGNAL(T, name, size, blocking)                                                          \
	CALL_PAIR(void, name,                                                                    \
		  (T * to, const T *from, size_t count, uint64_t *word, uint64_t value, int op,  \
		   int pe),                                                                      \
		  put_signal(rank_of(ctx, pe), to, from, bytes_of(count, size), word, value, op, \
			     blocking))
#define STRIDED(T, name, size, is_put)                                                 \
	CALL_PAIR(void, name,                                                          \
		  (T * to, const T *from, ptrdiff_t to_stride, ptrdiff_t from_stride,  \
		   size_t count, int pe),                                              \
		  strided(rank_of(ctx, pe), (char *)to, (const char *)from, to_stride, \
			  from_stride, count, size, is_put))

#define BLOCKS(T, before, after, size)                        \
	BLOCK(T, before##_put##after, size, put, true)        \
	BLOCK(T, before##_get##after, size, get, true)        \
	BLOCK(T, before##_put##after##_nbi, size, put, false) \
	BLOCK(T, before##_get##after##_nbi, size, get, false) \
	SIGNAL(T, before##_put##after##_signal, size, true)   \
	SIGNAL(T, before##_put##after##_signal_nbi, size, false)
#define STRIDES(T, before, after, size)              \
	STRIDED(T, before##_iput##after, size, true) \
	STRIDED(T, before##_iget##after, size, false)
#define TYPED(T, name, unused)                                                                \
	BLOCKS(T, name, , sizeof(T))                                                          \
	STRIDES(T, name, , sizeof(T))                                                         \
	CALL_PAIR(void, name##_p, (T * to, T value, int pe),                                  \
		  put(rank_of(ctx, pe), (char *)to, (char *)&value, sizeof(T), true))         \
	CALL_PAIR(T, name##_g, (const T *from, int pe), T value;                              \
		  get(rank_of(ctx, pe), (char *)&value, (const char *)from, sizeof(T), true); \
		  return value)
#define SIZED(bits) BLOCKS(void, , bits, (bits) / 8) STRIDES(void, , bits, (bits) / 8)

NICAM_SHMEM_RMA(TYPED, )
NICAM_SHMEM_BITS(SIZED)
BLOCKS(void, , mem, 1)

CALL(void, shmem_fence, void)
{
	nicam_fence(the_port());
}

CALL(void, shmem_ctx_fence, shmem_ctx_t ctx)
{
	pshmem_fence();
}

CALL(void, shmem_quiet, void)
{
	must(nicam_quiet(the_port()));
}

CALL(void, shmem_ctx_quiet, shmem_ctx_t ctx)
{
	if (ctx)
		pshmem_quiet();
}
