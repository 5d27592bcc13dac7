/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The firmware's primitives in the kernel. See firmware/board.h. */
#ifndef NICAM_BOARD_H
#define NICAM_BOARD_H

#include <linux/atomic.h>
#include <linux/errno.h>
#include <linux/stddef.h>
#include <linux/types.h>

#ifndef CONFIG_64BIT
#error "nicam.ko needs a 64-bit kernel"
#endif

struct nicam_port;
#define nicam_ctx struct nicam_port

#define nicam_load(p) READ_ONCE(*(p))
#define nicam_store(p, value) WRITE_ONCE(*(p), value)
#define nicam_acquire(p) smp_load_acquire(p) /* The caller names the other half. */
#define nicam_release(p, value) smp_store_release(p, value) /* Likewise. */

#define nicam_cas(p, old, value) cmpxchg(p, old, value)
#define nicam_swap(p, value) xchg(p, value)

/* The words are shared with user space, so they cannot be declared as atomic_t. */
#define nicam_fetch(op, p, value)                                                        \
	({                                                                               \
		typeof(p) __word = (p);                                                  \
		typeof(*__word) __result = (value);                                      \
		if (sizeof(*__word) == sizeof(u32))                                      \
			__result = (u32)atomic_fetch_##op(__result, (atomic_t *)__word); \
		else                                                                     \
			__result = atomic64_fetch_##op(__result, (atomic64_t *)__word);  \
		__result;                                                                \
	})

#define nicam_fetch_add(p, value) nicam_fetch(add, p, value)
#define nicam_fetch_and(p, value) nicam_fetch(and, p, value)
#define nicam_fetch_or(p, value) nicam_fetch(or, p, value)
#define nicam_fetch_xor(p, value) nicam_fetch(xor, p, value)

#define nicam_bound(n) (n)
#define nicam_mask(n, mask) ((n) & (mask))
#define NICAM_BOARD_SLACK 0
#define NICAM_VERIFIED
#define NICAM_BOARD

#endif
