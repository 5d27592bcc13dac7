/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* From a pointer to a symmetric object, to its place on any PE. */
#ifndef NICAM_SHMEM_SYMMETRIC_H
#define NICAM_SHMEM_SYMMETRIC_H

#include "layer.h"

/* The first piece of the program's globals, which is all of them in most programs. */
extern struct nicam_mem nicam_shmem_globals;

/* Where the whole program lies. Only its base and size are set. */
extern struct nicam_mem nicam_shmem_image;

int nicam_shmem_globals_start(void);
void nicam_shmem_globals_stop(void);

/* The room ends with the object's piece of the globals, and is 0 if it is not symmetric. */
struct nicam_addr nicam_shmem_find(const void *object, int rank);

/* Whether the bytes are the program's constants, which are the same on every PE. */
bool nicam_shmem_is_constant(const void *object, size_t length);

void nicam_shmem_not_symmetric(const void *object) __attribute__((cold, noreturn));

static inline struct nicam_addr try_place(const void *object, int rank)
{
	size_t offset = (uintptr_t)object - (uintptr_t)nicam_shmem_globals.base;

	if (offset < nicam_shmem_globals.size)
		return nicam_at(&nicam_shmem_globals, offset);
	if (unlikely((uintptr_t)object - (uintptr_t)nicam_shmem_image.base <
		     nicam_shmem_image.size))
		return nicam_shmem_find(object, rank);
	return nicam_locate(the_port(), object);
}

static inline struct nicam_addr place_of(const void *object, int rank)
{
	struct nicam_addr at = try_place(object, rank);

	if (unlikely(!at.room))
		nicam_shmem_not_symmetric(object);
	return at;
}

#endif
