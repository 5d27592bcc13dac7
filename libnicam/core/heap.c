// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "core.h"

#define ALIGNMENT 64
/* Every segment is mapped so on every rank, so an offset that is aligned gives such a pointer. */
#define SEGMENT_ALIGNMENT ((size_t)2 * 1024 * 1024)

/* An empty segment up to this size stays, or a loop that allocates and frees would pay for it. */
#define SPARE_MAX ((size_t)64 * 1024 * 1024)

#define SIZE_LIMIT (1ULL << (NICAM_SEGMENT_SHIFT - 2))

/* A segment for small allocations is an eighth of the heap so far, within these bounds. */
#define GROWTH_MAX ((size_t)256 * 1024 * 1024)

struct nicam_heap_block {
	u64 given; /* Its first aligned address, while it is used. First, as the tree's key. */
	TAILQ_ENTRY(nicam_heap_block) link;
	LIST_ENTRY(nicam_heap_block) free_link;
	u64 address;
	size_t size;
	size_t used; /* What was asked for, plus 1; 0 if the block is free. */
};

static int by_given(const void *a, const void *b)
{
	u64 left = *(const u64 *)a, right = *(const u64 *)b;

	return (left > right) - (left < right);
}

static size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

static void enter_segment(struct nicam_heap *heap, struct nicam_heap_block *block,
			  const struct nicam_segment *segment)
{
	*block = (struct nicam_heap_block){ .address = segment->address, .size = segment->size };
	TAILQ_INSERT_TAIL(&heap->blocks, block, link);
	LIST_INSERT_HEAD(&heap->free_blocks, block, free_link);
	heap->total += segment->size;
}

/* What is left over goes to *spare, which is then the heap's. */
static int take_block(struct nicam_core *core, struct nicam_heap_block *block, size_t alignment,
		      size_t size, struct nicam_heap_block **spare, struct nicam_mem *mem)
{
	size_t taken;

	block->given = round_up(block->address, alignment);
	if (!tsearch(block, &core->heap.used_blocks, by_given)) {
		/* The other ranks have taken the block, so the heaps differ from here on. */
		nicam_lock(&core->port);
		nicam_port_fail(&core->port, -ENOMEM);
		nicam_leave(core);
		return nicam_report(&core->port, -ENOMEM, "no memory to note an allocation");
	}
	taken = block->given - block->address + round_up(size ?: 1, ALIGNMENT);
	if (*spare && taken < block->size) {
		**spare = (struct nicam_heap_block){ .address = block->address + taken,
						     .size = block->size - taken };
		TAILQ_INSERT_AFTER(&core->heap.blocks, block, *spare, link);
		LIST_INSERT_AFTER(block, *spare, free_link);
		block->size = taken;
		*spare = NULL;
	}
	LIST_REMOVE(block, free_link);
	block->used = size + 1;
	mem->base = nicam_segment_find(core->port.segments, core->port.node.index, block->given, 0);
	mem->size = size;
	mem->address = block->given;
	return 0;
}

static void keep_block(void *block)
{
}

void nicam_heap_start(struct nicam_core *core)
{
	pthread_mutex_init(&core->heap.lock, NULL);
	TAILQ_INIT(&core->heap.blocks);
}

void nicam_heap_stop(struct nicam_core *core)
{
	struct nicam_heap_block *block = TAILQ_FIRST(&core->heap.blocks);

	tdestroy(core->heap.used_blocks, keep_block);
	while (block) {
		struct nicam_heap_block *next = TAILQ_NEXT(block, link);

		free(block);
		block = next;
	}
	pthread_mutex_destroy(&core->heap.lock);
}

static struct nicam_heap_block *find_free(struct nicam_heap *heap, size_t alignment, size_t size)
{
	struct nicam_heap_block *block;

	if (alignment > SEGMENT_ALIGNMENT)
		return NULL;
	LIST_FOREACH(block, &heap->free_blocks, free_link) {
		if (round_up(block->address, alignment) + (size ?: 1) <=
		    block->address + block->size)
			return block;
	}
	return NULL;
}

static size_t growth(const struct nicam_heap *heap)
{
	return round_up(nicam_min(heap->total / 8 + 1, GROWTH_MAX), NICAM_SEGMENT_UNIT);
}

/* Numbers are reused as late as possible, so that a stale address is refused. */
static int pick_segment(struct nicam_core *core)
{
	for (u32 i = 0; i < NICAM_SHARED_SEGMENTS; i++) {
		u32 id = (core->heap.next_id + i) % NICAM_SHARED_SEGMENTS;

		if (!core->port.segments[id].base)
			return (int)id;
	}
	return nicam_report(&core->port, -ENOSPC, "all of the port's segments are in use");
}

/* An address is the same on every rank, so one board that cannot reach it decides for all. */
static int agree_on_address(struct nicam_core *core, u32 id)
{
	struct nicam_port *port = &core->port;
	u64 *address = &port->segments[id].address;
	int error;

	*address = nicam_address(id, 0) | (port->segments[id].hosted ? NICAM_ADDRESS_HOSTED : 0);
	error = nicam_allreduce(nicam_world(port), address, address, 1, NICAM_UINT64, NICAM_OR);
	if (error || !(*address & NICAM_ADDRESS_HOSTED))
		return error;
	nicam_mail_listen(core);
	if (!port->rank && !core->heap.has_hosted)
		nicam_say(
			port,
			"some memory cannot be pinned, and is served more slowly; raise ulimit -l");
	core->heap.has_hosted = true;
	return 0;
}

int nicam_heap_add_segment(struct nicam_core *core, size_t size, size_t alignment,
			   int (*prepare)(struct nicam_segment *segment, void *context),
			   void *context)
{
	struct nicam_port *port = &core->port;
	struct nicam_team *world = nicam_world(port);
	int id = pick_segment(core), error;

	if (id < 0)
		return id;
	error = nicam_segment_add(port, id, round_up(size, NICAM_SEGMENT_UNIT), alignment);
	if (!error && prepare)
		error = prepare(&port->segments[id], context);
	error = nicam_team_agree(world, "nicam_alloc", size, error);
	error = error ?:
			nicam_team_agree(world, "nicam_alloc", size, nicam_segment_share(port, id));
	error = error ?: agree_on_address(core, id);
	if (error) {
		nicam_segment_drop(port, id);
		return error;
	}
	core->heap.next_id = id + 1;
	return id;
}

static int check_request(struct nicam_port *port, size_t alignment, size_t size)
{
	if (!alignment || (alignment & (alignment - 1)))
		return nicam_report(port, -EINVAL, "an alignment of %zu is no power of two",
				    alignment);
	if (size >= SIZE_LIMIT || alignment >= SIZE_LIMIT)
		return nicam_report(port, -ENOMEM, "cannot allocate %zu bytes", size);
	return 0;
}

static int allocate(struct nicam_core *core, size_t alignment, size_t size, struct nicam_mem *mem)
{
	struct nicam_heap_block *spare = malloc(sizeof(*spare)), *fresh = malloc(sizeof(*fresh)),
				*block;
	struct nicam_port *port = &core->port;
	size_t step = alignment > SEGMENT_ALIGNMENT ? 1 : growth(&core->heap);
	int status = spare && fresh ? check_request(port, alignment, size) : -ENOMEM, error;
	u64 arguments = size | (u64)__builtin_ffsll(alignment) << NICAM_SEGMENT_SHIFT;

	error = nicam_team_agree(nicam_world(port), "nicam_alloc", arguments, status) ?: status;
	block = error ? NULL : find_free(&core->heap, alignment, size);
	if (!error && !block) {
		int id =
			nicam_heap_add_segment(core, nicam_max(size, step),
					       nicam_max(alignment, SEGMENT_ALIGNMENT), NULL, NULL);

		/* A large allocation has a segment to itself, which goes back when it is freed. */
		if (size >= step) {
			free(spare);
			spare = NULL;
		}
		if (id >= 0) {
			enter_segment(&core->heap, fresh, &port->segments[id]);
			block = fresh;
			fresh = NULL;
		}
		error = id < 0 ? id : 0;
	}
	if (block)
		error = take_block(core, block, alignment, size, &spare, mem);
	free(spare);
	free(fresh);
	return error;
}

static struct nicam_heap_block *find_used(struct nicam_heap *heap, const struct nicam_mem *mem)
{
	struct nicam_heap_block **found = tfind(&mem->address, &heap->used_blocks, by_given);

	return found && (*found)->used == mem->size + 1 ? *found : NULL;
}

static void remove_block(struct nicam_heap *heap, struct nicam_heap_block *block)
{
	TAILQ_REMOVE(&heap->blocks, block, link);
	LIST_REMOVE(block, free_link);
	free(block);
}

/* Joins a free block to the free one before it. Returns the one that is left. */
static struct nicam_heap_block *merge_down(struct nicam_heap *heap, struct nicam_heap_block *block)
{
	struct nicam_heap_block *before = TAILQ_PREV(block, nicam_block_list, link);

	if (!before || before->used || block->used ||
	    before->address + before->size != block->address)
		return block;
	before->size += block->size;
	remove_block(heap, block);
	return before;
}

static void drop_segment(struct nicam_port *port, struct nicam_heap_block *block)
{
	struct nicam_heap *heap = &nicam_core_of(port)->heap;

	nicam_segment_drop(port, nicam_segment_of(block->address));
	heap->total -= block->size;
	remove_block(heap, block);
}

/* The newest spare is the likeliest to be wanted again. */
static void drop_other_spares(struct nicam_port *port, const struct nicam_heap_block *kept)
{
	struct nicam_heap_block *block = LIST_FIRST(&nicam_core_of(port)->heap.free_blocks), *next;

	for (; block; block = next) {
		next = LIST_NEXT(block, free_link);
		if (block != kept &&
		    block->size == port->segments[nicam_segment_of(block->address)].size)
			drop_segment(port, block);
	}
}

static int release(struct nicam_port *port, struct nicam_mem *mem)
{
	struct nicam_heap *heap = &nicam_core_of(port)->heap;
	struct nicam_heap_block *block = find_used(heap, mem);
	u32 id = nicam_segment_of(mem->address);
	int error;

	/* First, so that no trigger can fire after the quiet. */
	nicam_lock(port);
	nicam_whens_cancel(nicam_core_of(port), mem->base, block ? mem->size : 0);
	nicam_leave(nicam_core_of(port));
	error = nicam_quiet(port);
	if (!block)
		error = nicam_report(port, -EINVAL,
				     "that memory is not allocated; was it freed before?");
	error = nicam_team_agree(nicam_world(port), "nicam_free", mem->address, error);
	if (error || !block)
		return error;

	/* Handlers that are still to come may use the memory. */
	nicam_mail_drain(nicam_core_of(port));
	nicam_nic_forget_counters(port, mem->address, mem->size);

	block->used = 0;
	tdelete(block, &heap->used_blocks, by_given);
	LIST_INSERT_HEAD(&heap->free_blocks, block, free_link);
	if (TAILQ_NEXT(block, link))
		merge_down(heap, TAILQ_NEXT(block, link));
	block = merge_down(heap, block);
	if (block->size != port->segments[id].size) {
		memset(mem->base, 0, mem->size);
	} else if (block->size > SPARE_MAX ||
		   (block->address & NICAM_ADDRESS_HOSTED && block->size > NICAM_SEGMENT_UNIT)) {
		drop_segment(port, block);
	} else {
		memset(mem->base, 0, mem->size);
		drop_other_spares(port, block);
	}
	*mem = (struct nicam_mem){ .address = NICAM_NOWHERE };
	return 0;
}

int nicam_alloc_aligned(struct nicam_port *port, size_t alignment, size_t size,
			struct nicam_mem *mem)
{
	struct nicam_core *core = nicam_core_of(port);
	int error = nicam_check_caller(port);

	*mem = (struct nicam_mem){ .address = NICAM_NOWHERE };
	if (error)
		return error;
	pthread_mutex_lock(&core->heap.lock);
	error = allocate(core, alignment, size, mem);
	pthread_mutex_unlock(&core->heap.lock);
	return error;
}

int nicam_alloc(struct nicam_port *port, size_t size, struct nicam_mem *mem)
{
	return nicam_alloc_aligned(port, ALIGNMENT, size, mem);
}

int nicam_free(struct nicam_port *port, struct nicam_mem *mem)
{
	struct nicam_heap *heap = &nicam_core_of(port)->heap;
	int error = nicam_check_caller(port);

	if (error)
		return error;
	pthread_mutex_lock(&heap->lock);
	error = release(port, mem);
	pthread_mutex_unlock(&heap->lock);
	return error;
}

static struct nicam_addr place_in(const struct nicam_segment *segment, const void *pointer)
{
	const u8 *base = nicam_acquire(&segment->base);
	size_t offset = (uintptr_t)pointer - (uintptr_t)base;

	if (!base || offset >= segment->size)
		return (struct nicam_addr){ NICAM_NOWHERE, 0 };
	return (struct nicam_addr){ segment->address + offset, segment->size - offset };
}

static __attribute__((noinline)) struct nicam_addr search(struct nicam_port *port,
							  const void *pointer, u16 *hint)
{
	struct nicam_addr at = { NICAM_NOWHERE, 0 };

	for (u32 id = 0; id < NICAM_SHARED_SEGMENTS && !at.room; id++) {
		at = place_in(&port->segments[id], pointer);
		if (at.room)
			nicam_store(hint, id);
	}
	return at;
}

struct nicam_addr nicam_locate(struct nicam_port *port, const void *pointer)
{
	u16 *hint =
		&nicam_core_of(port)
			 ->heap.hints[(uintptr_t)pointer / NICAM_SEGMENT_UNIT % NICAM_HEAP_HINTS];
	struct nicam_addr at = place_in(&port->segments[nicam_load(hint)], pointer);

	return likely(at.room) ? at : search(port, pointer, hint);
}
