/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Every OpenSHMEM call, as NICAM_SHMEM_CALL(result, name, parameters). shmem.h and pshmem.h each
 * define that, and include this. Parameters have no names, which a program's macros might have too.
 */
#include "shmem_types.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* clang-format off */

/* A call on the default context, and its form for any. */
#define NICAM_SHMEM_PAIR(result, name, parameters) \
	NICAM_SHMEM_CALL(result, shmem##name, parameters) \
	NICAM_SHMEM_CALL(result, shmem_ctx##name, (shmem_ctx_t, NICAM_SHMEM_LIST parameters))

NICAM_SHMEM_CALL(void, shmem_init, (void))
NICAM_SHMEM_CALL(int, shmem_init_thread, (int, int *))
NICAM_SHMEM_CALL(void, shmem_query_thread, (int *))
NICAM_SHMEM_CALL(void, shmem_finalize, (void))
NICAM_SHMEM_CALL(void, shmem_global_exit, (int) __attribute__((__noreturn__)))
NICAM_SHMEM_CALL(int, shmem_my_pe, (void))
NICAM_SHMEM_CALL(int, shmem_n_pes, (void))
NICAM_SHMEM_CALL(int, shmem_pe_accessible, (int))
NICAM_SHMEM_CALL(int, shmem_addr_accessible, (const void *, int))
NICAM_SHMEM_CALL(void *, shmem_ptr, (const void *, int))
NICAM_SHMEM_CALL(void, shmem_info_get_version, (int *, int *))
NICAM_SHMEM_CALL(void, shmem_info_get_name, (char *))
NICAM_SHMEM_CALL(void, shmem_pcontrol, (int, ...))

NICAM_SHMEM_CALL(void *, shmem_malloc, (size_t))
NICAM_SHMEM_CALL(void *, shmem_malloc_with_hints, (size_t, long))
NICAM_SHMEM_CALL(void *, shmem_calloc, (size_t, size_t))
NICAM_SHMEM_CALL(void *, shmem_align, (size_t, size_t))
NICAM_SHMEM_CALL(void *, shmem_realloc, (void *, size_t))
NICAM_SHMEM_CALL(void, shmem_free, (void *))

NICAM_SHMEM_CALL(int, shmem_team_my_pe, (shmem_team_t))
NICAM_SHMEM_CALL(int, shmem_team_n_pes, (shmem_team_t))
NICAM_SHMEM_CALL(int, shmem_team_get_config, (shmem_team_t, long, shmem_team_config_t *))
NICAM_SHMEM_CALL(int, shmem_team_translate_pe, (shmem_team_t, int, shmem_team_t))
NICAM_SHMEM_CALL(int, shmem_team_split_strided,
		 (shmem_team_t, int, int, int, const shmem_team_config_t *, long, shmem_team_t *))
NICAM_SHMEM_CALL(int, shmem_team_split_2d,
		 (shmem_team_t, int, const shmem_team_config_t *, long, shmem_team_t *,
		  const shmem_team_config_t *, long, shmem_team_t *))
NICAM_SHMEM_CALL(void, shmem_team_destroy, (shmem_team_t))

NICAM_SHMEM_CALL(int, shmem_ctx_create, (long, shmem_ctx_t *))
NICAM_SHMEM_CALL(int, shmem_team_create_ctx, (shmem_team_t, long, shmem_ctx_t *))
NICAM_SHMEM_CALL(void, shmem_ctx_destroy, (shmem_ctx_t))
NICAM_SHMEM_CALL(int, shmem_ctx_get_team, (shmem_ctx_t, shmem_team_t *))

NICAM_SHMEM_CALL(void, shmem_fence, (void))
NICAM_SHMEM_CALL(void, shmem_ctx_fence, (shmem_ctx_t))
NICAM_SHMEM_CALL(void, shmem_quiet, (void))
NICAM_SHMEM_CALL(void, shmem_ctx_quiet, (shmem_ctx_t))

/* Puts and gets. Their names are _TYPENAME_put, _putBITS and _putmem, and so on. */
#define NICAM_SHMEM_BLOCKS(T, before, after) \
	NICAM_SHMEM_PAIR(void, before##_put##after, (T *, const T *, size_t, int)) \
	NICAM_SHMEM_PAIR(void, before##_get##after, (T *, const T *, size_t, int)) \
	NICAM_SHMEM_PAIR(void, before##_put##after##_nbi, (T *, const T *, size_t, int)) \
	NICAM_SHMEM_PAIR(void, before##_get##after##_nbi, (T *, const T *, size_t, int)) \
	NICAM_SHMEM_PAIR(void, before##_put##after##_signal, \
			 (T *, const T *, size_t, uint64_t *, uint64_t, int, int)) \
	NICAM_SHMEM_PAIR(void, before##_put##after##_signal_nbi, \
			 (T *, const T *, size_t, uint64_t *, uint64_t, int, int))
#define NICAM_SHMEM_STRIDES(T, before, after) \
	NICAM_SHMEM_PAIR(void, before##_iput##after, (T *, const T *, ptrdiff_t, ptrdiff_t, size_t, int)) \
	NICAM_SHMEM_PAIR(void, before##_iget##after, (T *, const T *, ptrdiff_t, ptrdiff_t, size_t, int))
#define NICAM_SHMEM_TYPED(T, name, a) \
	NICAM_SHMEM_BLOCKS(T, name, ) \
	NICAM_SHMEM_STRIDES(T, name, ) \
	NICAM_SHMEM_PAIR(void, name##_p, (T *, T, int)) \
	NICAM_SHMEM_PAIR(T, name##_g, (const T *, int))
#define NICAM_SHMEM_SIZED(bits) NICAM_SHMEM_BLOCKS(void, , bits) NICAM_SHMEM_STRIDES(void, , bits)
NICAM_SHMEM_RMA(NICAM_SHMEM_TYPED, )
NICAM_SHMEM_BITS(NICAM_SHMEM_SIZED)
NICAM_SHMEM_BLOCKS(void, , mem)

NICAM_SHMEM_CALL(uint64_t, shmem_signal_fetch, (const uint64_t *))
NICAM_SHMEM_CALL(uint64_t, shmem_signal_wait_until, (uint64_t *, int, uint64_t))

/* Atomics */
#define NICAM_SHMEM_UPDATE(T, name, op) \
	NICAM_SHMEM_PAIR(void, name##_atomic##op, (T *, T, int)) \
	NICAM_SHMEM_PAIR(T, name##_atomic_fetch##op, (T *, T, int)) \
	NICAM_SHMEM_PAIR(void, name##_atomic_fetch##op##_nbi, (T *, T *, T, int))
#define NICAM_SHMEM_COUNT(T, name, a) \
	NICAM_SHMEM_UPDATE(T, name, _add) \
	NICAM_SHMEM_PAIR(void, name##_atomic_inc, (T *, int)) \
	NICAM_SHMEM_PAIR(T, name##_atomic_fetch_inc, (T *, int)) \
	NICAM_SHMEM_PAIR(void, name##_atomic_fetch_inc_nbi, (T *, T *, int)) \
	NICAM_SHMEM_PAIR(T, name##_atomic_compare_swap, (T *, T, T, int)) \
	NICAM_SHMEM_PAIR(void, name##_atomic_compare_swap_nbi, (T *, T *, T, T, int))
#define NICAM_SHMEM_SWAP(T, name, a) \
	NICAM_SHMEM_PAIR(T, name##_atomic_fetch, (const T *, int)) \
	NICAM_SHMEM_PAIR(void, name##_atomic_fetch_nbi, (T *, const T *, int)) \
	NICAM_SHMEM_PAIR(void, name##_atomic_set, (T *, T, int)) \
	NICAM_SHMEM_PAIR(T, name##_atomic_swap, (T *, T, int)) \
	NICAM_SHMEM_PAIR(void, name##_atomic_swap_nbi, (T *, T *, T, int))
NICAM_SHMEM_AMO(NICAM_SHMEM_COUNT, )
NICAM_SHMEM_EXTENDED(NICAM_SHMEM_SWAP, )
NICAM_SHMEM_BITWISE(NICAM_SHMEM_UPDATE, _and)
NICAM_SHMEM_BITWISE(NICAM_SHMEM_UPDATE, _or)
NICAM_SHMEM_BITWISE(NICAM_SHMEM_UPDATE, _xor)

/* Waits and tests */
#define NICAM_SHMEM_MANY(T, name, vector, Value) \
	NICAM_SHMEM_CALL(void, shmem##name##_wait_until_all##vector, (T *, size_t, const int *, int, Value)) \
	NICAM_SHMEM_CALL(size_t, shmem##name##_wait_until_any##vector, (T *, size_t, const int *, int, Value)) \
	NICAM_SHMEM_CALL(size_t, shmem##name##_wait_until_some##vector, \
			 (T *, size_t, size_t *, const int *, int, Value)) \
	NICAM_SHMEM_CALL(int, shmem##name##_test_all##vector, (T *, size_t, const int *, int, Value)) \
	NICAM_SHMEM_CALL(size_t, shmem##name##_test_any##vector, (T *, size_t, const int *, int, Value)) \
	NICAM_SHMEM_CALL(size_t, shmem##name##_test_some##vector, \
			 (T *, size_t, size_t *, const int *, int, Value))
#define NICAM_SHMEM_WAITS(T, name, a) \
	NICAM_SHMEM_CALL(void, shmem##name##_wait_until, (T *, int, T)) \
	NICAM_SHMEM_CALL(int, shmem##name##_test, (T *, int, T)) \
	NICAM_SHMEM_MANY(T, name, , T) \
	NICAM_SHMEM_MANY(T, name, _vector, const T *)
NICAM_SHMEM_SYNC(NICAM_SHMEM_WAITS, )

NICAM_SHMEM_CALL(void, shmem_set_lock, (long *))
NICAM_SHMEM_CALL(int, shmem_test_lock, (long *))
NICAM_SHMEM_CALL(void, shmem_clear_lock, (long *))

/* Collectives */
NICAM_SHMEM_CALL(void, shmem_barrier_all, (void))
NICAM_SHMEM_CALL(void, shmem_sync_all, (void))
NICAM_SHMEM_CALL(int, shmem_team_sync, (shmem_team_t))
#define NICAM_SHMEM_MOVES(T, before, after) \
	NICAM_SHMEM_CALL(int, shmem##before##_broadcast##after, (shmem_team_t, T *, const T *, size_t, int)) \
	NICAM_SHMEM_CALL(int, shmem##before##_collect##after, (shmem_team_t, T *, const T *, size_t)) \
	NICAM_SHMEM_CALL(int, shmem##before##_fcollect##after, (shmem_team_t, T *, const T *, size_t)) \
	NICAM_SHMEM_CALL(int, shmem##before##_alltoall##after, (shmem_team_t, T *, const T *, size_t)) \
	NICAM_SHMEM_CALL(int, shmem##before##_alltoalls##after, \
			 (shmem_team_t, T *, const T *, ptrdiff_t, ptrdiff_t, size_t))
NICAM_SHMEM_RMA(NICAM_SHMEM_MOVES, )
NICAM_SHMEM_MOVES(void, , mem)

#define NICAM_SHMEM_REDUCE(T, name, call) \
	NICAM_SHMEM_CALL(int, shmem##name##call, (shmem_team_t, T *, const T *, size_t))
#define NICAM_SHMEM_TO_ALL(T, name, call) \
	NICAM_SHMEM_CALL(void, shmem##name##call, (T *, const T *, int, int, int, int, T *, long *))
#define NICAM_SHMEM_REDUCTION(types, old_types, reduce, to_all, op) \
	types(NICAM_SHMEM_REDUCE, reduce) old_types(NICAM_SHMEM_TO_ALL, to_all)
NICAM_SHMEM_REDUCTIONS(NICAM_SHMEM_REDUCTION)

/* The standard deprecates the rest, and the _to_all reductions. */
NICAM_SHMEM_CALL(void, start_pes, (int))
NICAM_SHMEM_CALL(int, _my_pe, (void))
NICAM_SHMEM_CALL(int, _num_pes, (void))
NICAM_SHMEM_CALL(void *, shmalloc, (size_t))
NICAM_SHMEM_CALL(void *, shmemalign, (size_t, size_t))
NICAM_SHMEM_CALL(void *, shrealloc, (void *, size_t))
NICAM_SHMEM_CALL(void, shfree, (void *))

#define NICAM_SHMEM_OLD_COUNT(T, name, a) \
	NICAM_SHMEM_CALL(void, shmem##name##_add, (T *, T, int)) \
	NICAM_SHMEM_CALL(T, shmem##name##_fadd, (T *, T, int)) \
	NICAM_SHMEM_CALL(void, shmem##name##_inc, (T *, int)) \
	NICAM_SHMEM_CALL(T, shmem##name##_finc, (T *, int)) \
	NICAM_SHMEM_CALL(T, shmem##name##_cswap, (T *, T, T, int))
#define NICAM_SHMEM_OLD_SWAP(T, name, a) \
	NICAM_SHMEM_CALL(T, shmem##name##_fetch, (const T *, int)) \
	NICAM_SHMEM_CALL(void, shmem##name##_set, (T *, T, int)) \
	NICAM_SHMEM_CALL(T, shmem##name##_swap, (T *, T, int))
#define NICAM_SHMEM_OLD_WAIT(T, name, a) NICAM_SHMEM_CALL(void, shmem##name##_wait, (T *, T))
NICAM_SHMEM_AMO(NICAM_SHMEM_OLD_COUNT, )
NICAM_SHMEM_EXTENDED(NICAM_SHMEM_OLD_SWAP, )
NICAM_SHMEM_SYNC(NICAM_SHMEM_OLD_WAIT, )
NICAM_SHMEM_CALL(void, shmem_wait, (long *, long))
NICAM_SHMEM_CALL(void, shmem_wait_until, (long *, int, long))

NICAM_SHMEM_CALL(void, shmem_barrier, (int, int, int, long *))
NICAM_SHMEM_CALL(void, shmem_sync, (int, int, int, long *))
#define NICAM_SHMEM_OLD_MOVES(bits) \
	NICAM_SHMEM_CALL(void, shmem_broadcast##bits, (void *, const void *, size_t, int, int, int, int, long *)) \
	NICAM_SHMEM_CALL(void, shmem_collect##bits, (void *, const void *, size_t, int, int, int, long *)) \
	NICAM_SHMEM_CALL(void, shmem_fcollect##bits, (void *, const void *, size_t, int, int, int, long *)) \
	NICAM_SHMEM_CALL(void, shmem_alltoall##bits, (void *, const void *, size_t, int, int, int, long *)) \
	NICAM_SHMEM_CALL(void, shmem_alltoalls##bits, \
			 (void *, const void *, ptrdiff_t, ptrdiff_t, size_t, int, int, int, long *))
NICAM_SHMEM_OLD_MOVES(32)
NICAM_SHMEM_OLD_MOVES(64)

/* clang-format on */

#undef NICAM_SHMEM_CALL

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
