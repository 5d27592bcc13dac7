// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Atomics. The core sees only words of 32 or 64 bits. */
#include <string.h>

#include "symmetric.h"
#include "team.h"

struct word {
	int rank;
	const void *object;
	size_t size;
};

static inline uint64_t bits_of(const void *value, size_t size)
{
	uint64_t bits = 0;

	memcpy(&bits, value, size);
	return bits;
}

static inline void update(struct word word, enum nicam_atomic op, uint64_t value, void *old,
			  bool blocking)
{
	struct nicam_addr at = place_of(word.object, word.rank);
	struct nicam_port *port = nicam_shmem_port;

	if (word.size == sizeof(uint32_t))
		must(blocking ? nicam_atomic32(port, word.rank, at, op, value, old) :
				nicam_atomic32_nb(port, word.rank, at, op, value, old, NULL));
	else
		must(blocking ? nicam_atomic64(port, word.rank, at, op, value, old) :
				nicam_atomic64_nb(port, word.rank, at, op, value, old, NULL));
}

static inline void compare_swap(struct word word, uint64_t expected, uint64_t value, void *old,
				bool blocking)
{
	struct nicam_addr at = place_of(word.object, word.rank);
	struct nicam_port *port = nicam_shmem_port;

	if (word.size == sizeof(uint32_t))
		must(blocking ? nicam_compare_swap32(port, word.rank, at, expected, value, old) :
				nicam_compare_swap32_nb(port, word.rank, at, expected, value, old,
							NULL));
	else
		must(blocking ? nicam_compare_swap64(port, word.rank, at, expected, value, old) :
				nicam_compare_swap64_nb(port, word.rank, at, expected, value, old,
							NULL));
}

/* These see ctx, at and pe. */
#define WORD ((struct word){ rank_of(ctx, pe), at, sizeof(*at) })
#define BITS(value) bits_of(&(value), sizeof(value))
#define POST(op, bits) update(WORD, op, bits, NULL, false)
#define FETCH(T, op, bits)                  \
	T old;                              \
	update(WORD, op, bits, &old, true); \
	return old
#define FETCH_LATER(op, bits) update(WORD, op, bits, old, false)

#define UPDATE(T, name, call, op)                                                               \
	CALL_PAIR(void, name##_atomic##call, (T * at, T value, int pe), POST(op, value))        \
	CALL_PAIR(T, name##_atomic_fetch##call, (T * at, T value, int pe), FETCH(T, op, value)) \
	CALL_PAIR(void, name##_atomic_fetch##call##_nbi, (T * old, T * at, T value, int pe),    \
		  FETCH_LATER(op, value))
#define BITWISE(T, name, unused)                \
	UPDATE(T, name, _and, NICAM_ATOMIC_AND) \
	UPDATE(T, name, _or, NICAM_ATOMIC_OR)   \
	UPDATE(T, name, _xor, NICAM_ATOMIC_XOR)
#define COUNT(T, name, unused)                                                                 \
	UPDATE(T, name, _add, NICAM_ATOMIC_ADD)                                                \
	CALL_PAIR(void, name##_atomic_inc, (T * at, int pe), POST(NICAM_ATOMIC_ADD, 1))        \
	CALL_PAIR(T, name##_atomic_fetch_inc, (T * at, int pe), FETCH(T, NICAM_ATOMIC_ADD, 1)) \
	CALL_PAIR(void, name##_atomic_fetch_inc_nbi, (T * old, T * at, int pe),                \
		  FETCH_LATER(NICAM_ATOMIC_ADD, 1))                                            \
	CALL_PAIR(T, name##_atomic_compare_swap, (T * at, T expected, T value, int pe), T old; \
		  compare_swap(WORD, expected, value, &old, true); return old)                 \
	CALL_PAIR(void, name##_atomic_compare_swap_nbi,                                        \
		  (T * old, T * at, T expected, T value, int pe),                              \
		  compare_swap(WORD, expected, value, old, false))
#define SWAP(T, name, unused)                                                                    \
	CALL_PAIR(T, name##_atomic_fetch, (const T *at, int pe), FETCH(T, NICAM_ATOMIC_READ, 0)) \
	CALL_PAIR(void, name##_atomic_fetch_nbi, (T * old, const T *at, int pe),                 \
		  FETCH_LATER(NICAM_ATOMIC_READ, 0))                                             \
	CALL_PAIR(void, name##_atomic_set, (T * at, T value, int pe),                            \
		  POST(NICAM_ATOMIC_SET, BITS(value)))                                           \
	CALL_PAIR(T, name##_atomic_swap, (T * at, T value, int pe),                              \
		  FETCH(T, NICAM_ATOMIC_SET, BITS(value)))                                       \
	CALL_PAIR(void, name##_atomic_swap_nbi, (T * old, T * at, T value, int pe),              \
		  FETCH_LATER(NICAM_ATOMIC_SET, BITS(value)))

NICAM_SHMEM_BITWISE(BITWISE, )
NICAM_SHMEM_AMO(COUNT, )
NICAM_SHMEM_EXTENDED(SWAP, )

/* The deprecated names. */
#define OLD_NAME(name, old, new)                             \
	extern typeof(pshmem##name##new) pshmem##name##old   \
		__attribute__((alias("pshmem" #name #new))); \
	extern typeof(pshmem##name##new) shmem##name##old    \
		__attribute__((weak, alias("pshmem" #name #new)));
#define OLD_COUNT(T, name, unused)               \
	OLD_NAME(name, _add, _atomic_add)        \
	OLD_NAME(name, _fadd, _atomic_fetch_add) \
	OLD_NAME(name, _inc, _atomic_inc)        \
	OLD_NAME(name, _finc, _atomic_fetch_inc) \
	OLD_NAME(name, _cswap, _atomic_compare_swap)
#define OLD_SWAP(T, name, unused)             \
	OLD_NAME(name, _fetch, _atomic_fetch) \
	OLD_NAME(name, _set, _atomic_set)     \
	OLD_NAME(name, _swap, _atomic_swap)

NICAM_SHMEM_AMO(OLD_COUNT, )
NICAM_SHMEM_EXTENDED(OLD_SWAP, )
