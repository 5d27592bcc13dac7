// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Stacks are address space, of which only the pages that get used take memory. A guard splits a
 * mapping in two, and the kernel limits mappings, so later stacks have a plain gap.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stack.h"

#define ORDER_MIN 18
#define ORDERS 32
#define GAP_BYTES ((size_t)64 * 1024)

/* A program's sizes may suit another machine's frames, and the C library and signals need room too.
 */
#define SLACK_BYTES ((size_t)64 * 1024)

/* The top of the gap, which stays zero unless the stack has grown into it. */
#define WATCHED_WORDS 64

/* Tops differ within a page, or all would compete for the same few lines of the cache. */
#define COLOURS 32
#define COLOUR_BYTES 64

#define CACHED_MAX 256

/* Free stacks of one size, past so many bytes of them, give back all pages but the top one. */
#define WARM_BYTES (256L * 1024 * 1024)

static struct {
	pthread_mutex_t lock;
	struct nicam_stack *free[ORDERS], *newest;
	long made, free_counts[ORDERS], guards_left;
} pool = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* Half of the mappings stay the program's. */
static long guards_allowed(void)
{
	FILE *file = fopen("/proc/sys/vm/max_map_count", "re");
	char text[32] = "65530";

	if (file) {
		if (!fgets(text, sizeof(text), file))
			text[0] = '\0';
		fclose(file);
	}
	return strtol(text, NULL, 10) / 4;
}

int nicam_stack_order(size_t bytes)
{
	return nicam_max(64 - __builtin_clzl(bytes + SLACK_BYTES + GAP_BYTES - 1), ORDER_MIN);
}

static struct nicam_stack *make(int order)
{
	/* An odd number of pages, or the tops would compete for a few sets of the TLB too. */
	size_t size = ((size_t)1 << order) + getpagesize();
	char *base = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	struct nicam_stack *stack;

	if (base == MAP_FAILED)
		nicam_fail("no room for stack number %ld, of %zu KiB: %m", pool.made + 1,
			   size / 1024);
	/* Before Linux 6.7, MAP_STACK does not keep huge pages away. */
	madvise(base, size, MADV_NOHUGEPAGE);
	if (!pool.made)
		pool.guards_left = guards_allowed();
	stack = (struct nicam_stack *)(base + size - pool.made++ % COLOURS * COLOUR_BYTES) - 1;
	stack->limit = base + GAP_BYTES;
	stack->order = order;
	stack->is_guarded = pool.guards_left-- > 0 && !mprotect(base, GAP_BYTES, PROT_NONE);
	stack->older = pool.newest;
	nicam_release(&pool.newest, stack);
	return stack;
}

struct nicam_stack *nicam_stack_get(struct nicam_stack_cache *cache, size_t bytes)
{
	int order = nicam_stack_order(bytes);
	struct nicam_stack *stack = cache->first;

	if (stack && order == ORDER_MIN) {
		cache->first = stack->next_free;
		cache->count--;
		return stack;
	}
	pthread_mutex_lock(&pool.lock);
	stack = pool.free[order];
	if (stack) {
		pool.free[order] = stack->next_free;
		nicam_fetch_add(&pool.free_counts[order], -1);
	} else {
		stack = make(order);
	}
	pthread_mutex_unlock(&pool.lock);
	return stack;
}

void nicam_stack_put(struct nicam_stack_cache *cache, struct nicam_stack *stack)
{
	stack->process = NULL;
	if (stack->order == ORDER_MIN && stack->is_guarded && cache->count < CACHED_MAX) {
		stack->next_free = cache->first;
		cache->first = stack;
		cache->count++;
		return;
	}
	if (nicam_load(&pool.free_counts[stack->order]) >= WARM_BYTES >> stack->order)
		madvise(stack->limit, ((char *)stack - stack->limit) & -(long)getpagesize(),
			MADV_DONTNEED);
	pthread_mutex_lock(&pool.lock);
	stack->next_free = pool.free[stack->order];
	pool.free[stack->order] = stack;
	nicam_fetch_add(&pool.free_counts[stack->order], 1);
	pthread_mutex_unlock(&pool.lock);
}

struct nicam_stack *nicam_stack_newest(void)
{
	return nicam_acquire(&pool.newest);
}

bool nicam_stack_has_overflowed(const struct nicam_stack *stack, const char *position)
{
	const u64 *watched = (const u64 *)stack->limit - WATCHED_WORDS;
	u64 bits = 0;

	if (position && position < stack->limit)
		return true;
	if (stack->is_guarded)
		return false;
	for (int i = 0; i < WATCHED_WORDS; i++)
		bits |= watched[i];
	return bits;
}

bool nicam_stack_gap_holds(const struct nicam_stack *stack, const char *address)
{
	return address < stack->limit && address >= stack->limit - GAP_BYTES;
}
