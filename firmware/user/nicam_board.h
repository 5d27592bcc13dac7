/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The firmware's primitives in a user process: the library and the simulator. See ../board.h. */
#ifndef NICAM_BOARD_H
#define NICAM_BOARD_H

#include <linux/errno.h>
#include <stdbool.h>
#include <stddef.h>

#include "../types.h"

typedef struct nicam_port nicam_ctx;

#define nicam_load(p) __atomic_load_n(p, __ATOMIC_RELAXED)
#define nicam_store(p, value) __atomic_store_n(p, value, __ATOMIC_RELAXED)
#define nicam_acquire(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define nicam_release(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)

#define nicam_cas(p, old, value) __sync_val_compare_and_swap(p, old, value)
#define nicam_swap(p, value) __atomic_exchange_n(p, value, __ATOMIC_SEQ_CST)
#define nicam_fetch_add(p, value) __sync_fetch_and_add(p, value)
#define nicam_fetch_and(p, value) __sync_fetch_and_and(p, value)
#define nicam_fetch_or(p, value) __sync_fetch_and_or(p, value)
#define nicam_fetch_xor(p, value) __sync_fetch_and_xor(p, value)

#define nicam_mask(n, mask) ((n) & (mask))
#define nicam_bound(n) (n)
#define NICAM_BOARD_SLACK 0
#define NICAM_VERIFIED
#define NICAM_BOARD extern

#endif
