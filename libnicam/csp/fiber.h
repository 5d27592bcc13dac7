/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Tells a sanitizer, in a build that has one, which stack is in use. */
#ifndef NICAM_FIBER_H
#define NICAM_FIBER_H

#include <stddef.h>

#if defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>

static inline void *nicam_fiber_current(void)
{
	return __tsan_get_current_fiber();
}

/* For a stack whose last frames never returned. old may be NULL. */
static inline void *nicam_fiber_renew(void *old, void *bottom, void *top)
{
	if (old)
		__tsan_destroy_fiber(old);
	return __tsan_create_fiber(0);
}

/* Just before the switch, which releases *from where the sanitizer cannot see it. */
static inline __attribute__((always_inline)) void nicam_fiber_switch(void **from, void *fiber)
{
	__tsan_release(from);
	__tsan_switch_to_fiber(fiber, 0);
}

#else
#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

static inline void *nicam_fiber_current(void)
{
	return NULL;
}

static inline void *nicam_fiber_renew(void *old, void *bottom, void *top)
{
	ASAN_UNPOISON_MEMORY_REGION(bottom, (char *)top - (char *)bottom);
	return NULL;
}

static inline void nicam_fiber_switch(void **from, void *fiber)
{
}

#endif
#endif
