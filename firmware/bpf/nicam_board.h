/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The firmware's primitives in BPF. See ../board.h. */
#ifndef NICAM_BOARD_H
#define NICAM_BOARD_H

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include "../types.h"

typedef struct __sk_buff nicam_ctx;

#define nicam_load(p) (*(const volatile typeof(*(p)) *)(p))
#define nicam_store(p, value) (*(volatile typeof(*(p)) *)(p) = (value))

/* An atomic is a barrier only in its fetching form, which clang drops if the result is unused. */
#define nicam_fetching(operation)                        \
	({                                               \
		typeof(operation) old_ = operation;      \
		asm volatile("" : "+r"(old_)::"memory"); \
		old_;                                    \
	})

#define nicam_cas(p, old, value) __sync_val_compare_and_swap(p, old, value)
#define nicam_swap(p, value) __sync_lock_test_and_set(p, value)
#define nicam_fetch_add(p, value) nicam_fetching(__sync_fetch_and_add(p, value))
#define nicam_fetch_and(p, value) nicam_fetching(__sync_fetch_and_and(p, value))
#define nicam_fetch_or(p, value) nicam_fetching(__sync_fetch_and_or(p, value))
#define nicam_fetch_xor(p, value) nicam_fetching(__sync_fetch_and_xor(p, value))

/* BPF has no fence. x86 needs none for these two, and elsewhere an atomic stands in. */
#ifdef NICAM_STORES_IN_ORDER
#define nicam_acquire(p) nicam_fetching(+nicam_load(p))
#define nicam_release(p, value)                \
	({                                     \
		asm volatile("" ::: "memory"); \
		nicam_store(p, value);         \
	})
#else
#define nicam_acquire(p) nicam_fetch_add(p, 0)
#define nicam_release(p, value) nicam_swap(p, value)
#endif

/* In assembly, because clang removes a mask that it can prove idle and the verifier cannot. */
#define nicam_mask(n, mask)                                           \
	({                                                            \
		u64 masked_ = (n);                                    \
		asm volatile("%0 &= %1" : "+r"(masked_) : "i"(mask)); \
		masked_;                                              \
	})

#define NICAM_BPF_BOUND 0x3fff
#define nicam_bound(n) nicam_mask(n, NICAM_BPF_BOUND)

/* The verifier adds up the largest of two offsets and a length. */
#define NICAM_BOARD_SLACK (3 * (NICAM_BPF_BOUND + 1) + 64 - NICAM_FRAME_MAX)

/* Weak, or clang would stop passing arguments that the function leaves unused. */
#define NICAM_VERIFIED __attribute__((noinline, weak))
#define NICAM_BOARD static inline __attribute__((always_inline))

#endif
