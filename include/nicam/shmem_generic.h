/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* OpenSHMEM's type-generic calls, for C11. */
#ifndef NICAM_SHMEM_GENERIC_H
#define NICAM_SHMEM_GENERIC_H

/* clang-format off */
#define NICAM_SHMEM_1ST(a, ...) a
#define NICAM_SHMEM_2ND(a, b, ...) b
#define NICAM_SHMEM_5TH(a, b, c, d, e, ...) e

#define NICAM_SHMEM_CASE(T, name, call) , T: shmem##name##call
#define NICAM_SHMEM_CTX_CASE(T, name, call) , T: shmem_ctx##name##call

/* The first argument's type picks the call, or after a team the second's. */
#define NICAM_SHMEM_PLAIN(types, call, ...) \
	_Generic(*(NICAM_SHMEM_1ST(__VA_ARGS__, 0)) types(NICAM_SHMEM_CASE, call))(__VA_ARGS__)
#define NICAM_SHMEM_ON_TEAM(types, call, ...) \
	_Generic(*(NICAM_SHMEM_2ND(__VA_ARGS__, 0)) types(NICAM_SHMEM_CASE, call))(__VA_ARGS__)

/* The same, after a context that may be left out. Branches that are not taken must be valid too. */
#define NICAM_SHMEM_IF_CTX(with, without, ...) \
	_Generic((NICAM_SHMEM_1ST(__VA_ARGS__, 0)), shmem_ctx_t: with, default: without)
#define NICAM_SHMEM_OBJECT(...) \
	*NICAM_SHMEM_IF_CTX((NICAM_SHMEM_2ND(__VA_ARGS__, 0)), (NICAM_SHMEM_1ST(__VA_ARGS__, 0)), __VA_ARGS__)
#define NICAM_SHMEM_ON_CTX(types, call, ...) \
	NICAM_SHMEM_IF_CTX(_Generic(NICAM_SHMEM_OBJECT(__VA_ARGS__) types(NICAM_SHMEM_CTX_CASE, call)), \
			   _Generic(NICAM_SHMEM_OBJECT(__VA_ARGS__) types(NICAM_SHMEM_CASE, call)), \
			   __VA_ARGS__)(__VA_ARGS__)

#define shmem_put(...) NICAM_SHMEM_ON_CTX(NICAM_SHMEM_RMA_DISTINCT, _put, __VA_ARGS__)
#define shmem_get(...) NICAM_SHMEM_ON_CTX(NICAM_SHMEM_RMA_DISTINCT, _get, __VA_ARGS__)
#define shmem_p(...) NICAM_SHMEM_ON_CTX(NICAM_SHMEM_RMA_DISTINCT, _p, __VA_ARGS__)
#define shmem_g(...) NICAM_SHMEM_ON_CTX(NICAM_SHMEM_RMA_DISTINCT, _g, __VA_ARGS__)
#define shmem_iput(...) NICAM_SHMEM_ON_CTX(NICAM_SHMEM_RMA_DISTINCT, _iput, __VA_ARGS__)
#define shmem_iget(...) NICAM_SHMEM_ON_CTX(NICAM_SHMEM_RMA_DISTINCT, _iget, __VA_ARGS__)
#define shmem_put_nbi(...) NICAM_SHMEM_ON_CTX(NICAM_SHMEM_RMA_DISTINCT, _put_nbi, __VA_ARGS__)
#define shmem_get_nbi(...) NICAM_SHMEM_ON_CTX(NICAM_SHMEM_RMA_DISTINCT, _get_nbi, __VA_ARGS__)
#define shmem_put_signal(...) NICAM_SHMEM_ON_CTX(NICAM_SHMEM_RMA_DISTINCT, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_RMA_DISTINCT, _put_signal_nbi, __VA_ARGS__)

#define shmem_atomic_fetch(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_EXTENDED_DISTINCT, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_EXTENDED_DISTINCT, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_EXTENDED_DISTINCT, _atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_EXTENDED_DISTINCT, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_EXTENDED_DISTINCT, _atomic_swap_nbi, __VA_ARGS__)

#define shmem_atomic_add(...) NICAM_SHMEM_ON_CTX(NICAM_SHMEM_AMO_DISTINCT, _atomic_add, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_AMO_DISTINCT, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_AMO_DISTINCT, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) NICAM_SHMEM_ON_CTX(NICAM_SHMEM_AMO_DISTINCT, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_AMO_DISTINCT, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_AMO_DISTINCT, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_AMO_DISTINCT, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_AMO_DISTINCT, _atomic_compare_swap_nbi, __VA_ARGS__)

#define shmem_atomic_and(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_BITWISE_DISTINCT, _atomic_and, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_BITWISE_DISTINCT, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_BITWISE_DISTINCT, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_or(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_BITWISE_DISTINCT, _atomic_or, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_BITWISE_DISTINCT, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_BITWISE_DISTINCT, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_xor(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_BITWISE_DISTINCT, _atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_BITWISE_DISTINCT, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) \
	NICAM_SHMEM_ON_CTX(NICAM_SHMEM_BITWISE_DISTINCT, _atomic_fetch_xor_nbi, __VA_ARGS__)

#define shmem_wait_until(...) NICAM_SHMEM_PLAIN(NICAM_SHMEM_SYNC_DISTINCT, _wait_until, __VA_ARGS__)
#define shmem_wait_until_all(...) \
	NICAM_SHMEM_PLAIN(NICAM_SHMEM_SYNC_DISTINCT, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_any(...) \
	NICAM_SHMEM_PLAIN(NICAM_SHMEM_SYNC_DISTINCT, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_some(...) \
	NICAM_SHMEM_PLAIN(NICAM_SHMEM_SYNC_DISTINCT, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) \
	NICAM_SHMEM_PLAIN(NICAM_SHMEM_SYNC_DISTINCT, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) \
	NICAM_SHMEM_PLAIN(NICAM_SHMEM_SYNC_DISTINCT, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) \
	NICAM_SHMEM_PLAIN(NICAM_SHMEM_SYNC_DISTINCT, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test(...) NICAM_SHMEM_PLAIN(NICAM_SHMEM_SYNC_DISTINCT, _test, __VA_ARGS__)
#define shmem_test_all(...) NICAM_SHMEM_PLAIN(NICAM_SHMEM_SYNC_DISTINCT, _test_all, __VA_ARGS__)
#define shmem_test_any(...) NICAM_SHMEM_PLAIN(NICAM_SHMEM_SYNC_DISTINCT, _test_any, __VA_ARGS__)
#define shmem_test_some(...) NICAM_SHMEM_PLAIN(NICAM_SHMEM_SYNC_DISTINCT, _test_some, __VA_ARGS__)
#define shmem_test_all_vector(...) \
	NICAM_SHMEM_PLAIN(NICAM_SHMEM_SYNC_DISTINCT, _test_all_vector, __VA_ARGS__)
#define shmem_test_any_vector(...) \
	NICAM_SHMEM_PLAIN(NICAM_SHMEM_SYNC_DISTINCT, _test_any_vector, __VA_ARGS__)
#define shmem_test_some_vector(...) \
	NICAM_SHMEM_PLAIN(NICAM_SHMEM_SYNC_DISTINCT, _test_some_vector, __VA_ARGS__)

#define shmem_broadcast(...) NICAM_SHMEM_ON_TEAM(NICAM_SHMEM_RMA_DISTINCT, _broadcast, __VA_ARGS__)
#define shmem_collect(...) NICAM_SHMEM_ON_TEAM(NICAM_SHMEM_RMA_DISTINCT, _collect, __VA_ARGS__)
#define shmem_fcollect(...) NICAM_SHMEM_ON_TEAM(NICAM_SHMEM_RMA_DISTINCT, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) NICAM_SHMEM_ON_TEAM(NICAM_SHMEM_RMA_DISTINCT, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) NICAM_SHMEM_ON_TEAM(NICAM_SHMEM_RMA_DISTINCT, _alltoalls, __VA_ARGS__)
#define shmem_max_reduce(...) NICAM_SHMEM_ON_TEAM(NICAM_SHMEM_RMA_DISTINCT, _max_reduce, __VA_ARGS__)
#define shmem_min_reduce(...) NICAM_SHMEM_ON_TEAM(NICAM_SHMEM_RMA_DISTINCT, _min_reduce, __VA_ARGS__)

#define shmem_and_reduce(...) \
	NICAM_SHMEM_ON_TEAM(NICAM_SHMEM_LOGICAL_DISTINCT, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) \
	NICAM_SHMEM_ON_TEAM(NICAM_SHMEM_LOGICAL_DISTINCT, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) \
	NICAM_SHMEM_ON_TEAM(NICAM_SHMEM_LOGICAL_DISTINCT, _xor_reduce, __VA_ARGS__)

#define shmem_sum_reduce(...) \
	NICAM_SHMEM_ON_TEAM(NICAM_SHMEM_ARITHMETIC_DISTINCT, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) \
	NICAM_SHMEM_ON_TEAM(NICAM_SHMEM_ARITHMETIC_DISTINCT, _prod_reduce, __VA_ARGS__)

/* One argument is a team, and four are an active set. */
#define shmem_sync(...) NICAM_SHMEM_5TH(__VA_ARGS__, shmem_sync, 0, 0, shmem_team_sync, 0)(__VA_ARGS__)

/* Deprecated */
#define shmem_add(...) NICAM_SHMEM_PLAIN(NICAM_SHMEM_AMO_DISTINCT, _add, __VA_ARGS__)
#define shmem_fadd(...) NICAM_SHMEM_PLAIN(NICAM_SHMEM_AMO_DISTINCT, _fadd, __VA_ARGS__)
#define shmem_inc(...) NICAM_SHMEM_PLAIN(NICAM_SHMEM_AMO_DISTINCT, _inc, __VA_ARGS__)
#define shmem_finc(...) NICAM_SHMEM_PLAIN(NICAM_SHMEM_AMO_DISTINCT, _finc, __VA_ARGS__)
#define shmem_cswap(...) NICAM_SHMEM_PLAIN(NICAM_SHMEM_AMO_DISTINCT, _cswap, __VA_ARGS__)

#define shmem_fetch(...) NICAM_SHMEM_PLAIN(NICAM_SHMEM_EXTENDED_DISTINCT, _fetch, __VA_ARGS__)
#define shmem_set(...) NICAM_SHMEM_PLAIN(NICAM_SHMEM_EXTENDED_DISTINCT, _set, __VA_ARGS__)
#define shmem_swap(...) NICAM_SHMEM_PLAIN(NICAM_SHMEM_EXTENDED_DISTINCT, _swap, __VA_ARGS__)
/* clang-format on */

#endif
