// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The symmetric heap. Its calls are collectives of the world, so they come one at a time. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "heap.h"
#include "layer.h"

#define ALIGNMENT 64

/* A tree of tsearch(), of struct nicam_mem by base. */
static void *allocations;

static int by_base(const void *a, const void *b)
{
	uintptr_t left = (uintptr_t)((const struct nicam_mem *)a)->base;
	uintptr_t right = (uintptr_t)((const struct nicam_mem *)b)->base;

	return (left > right) - (left < right);
}

static struct nicam_mem *allocation_at(void *base)
{
	struct nicam_mem **found =
		tfind(&(struct nicam_mem){ .base = base }, &allocations, by_base);

	if (!found)
		nicam_shmem_fatal("%p is not from shmem_malloc(), or was freed before", base);
	return *found;
}

void nicam_shmem_heap_stop(void)
{
	tdestroy(allocations, free);
	allocations = NULL;
}

/* The ranks meet in the core's call, so with a quiet before it that is the standard's barrier. */
CALL(void *, shmem_align, size_t alignment, size_t size)
{
	struct nicam_mem *mem;

	if (!size)
		return NULL;
	mem = nicam_shmem_scratch(1, sizeof(*mem));
	must(nicam_quiet(the_port()));
	if (nicam_alloc_aligned(the_port(), alignment, size, mem)) {
		free(mem);
		return NULL;
	}
	if (!tsearch(mem, &allocations, by_base))
		nicam_shmem_fatal("no memory to note an allocation");
	return mem->base;
}

CALL(void *, shmem_malloc, size_t size)
{
	return pshmem_align(ALIGNMENT, size);
}

CALL(void *, shmem_malloc_with_hints, size_t size, long hints)
{
	return pshmem_malloc(size);
}

/* All new memory is zeroed. */
CALL(void *, shmem_calloc, size_t count, size_t size)
{
	size_t bytes;

	return pshmem_malloc(__builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes);
}

CALL(void, shmem_free, void *base)
{
	struct nicam_mem *mem;

	if (!base || is_exiting())
		return;
	the_port();
	mem = allocation_at(base);
	tdelete(mem, &allocations, by_base);
	must(nicam_free(the_port(), mem));
	free(mem);
}

/* The barrier in the free keeps other PEs from the new block until it has been filled. */
CALL(void *, shmem_realloc, void *base, size_t size)
{
	size_t old_size = base ? allocation_at(base)->size : 0;
	void *moved = pshmem_malloc(size);

	if (moved && base)
		memcpy(moved, base, size < old_size ? size : old_size);
	if (moved || !size)
		pshmem_free(base);
	return moved;
}

CALL(void *, shmalloc, size_t size)
{
	return pshmem_malloc(size);
}

CALL(void *, shmemalign, size_t alignment, size_t size)
{
	return pshmem_align(alignment, size);
}

CALL(void *, shrealloc, void *base, size_t size)
{
	return pshmem_realloc(base, size);
}

CALL(void, shfree, void *base)
{
	pshmem_free(base);
}
