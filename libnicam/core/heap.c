// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "core.h"

#define ALIGNMENT 64

/* A segment for small allocations is an eighth of the heap so far, within these bounds. */
#define GROWTH_MAX ((size_t)256 * 1024 * 1024)

struct nicam_block {
	TAILQ_ENTRY(nicam_block) link;
	u64 address;
	size_t size;
	size_t used; /* What was asked for, plus 1; 0 if the block is free. */
};

static size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

static void enter_segment(struct nicam_heap *heap, struct nicam_block *block, u64 address,
			  size_t size)
{
	*block = (struct nicam_block){ .address = address, .size = size };
	TAILQ_INSERT_TAIL(&heap->blocks, block, link);
	heap->total += size;
	heap->next_id = nicam_segment_of(address) + 1;
}

/* What is left over goes to *spare, which is then the heap's. */
static void take_block(struct nicam_core *core, struct nicam_block *block, size_t size,
		       struct nicam_block **spare, struct nicam_mem *mem)
{
	size_t rounded = round_up(size ?: 1, ALIGNMENT);

	if (*spare && rounded < block->size) {
		**spare = (struct nicam_block){ .address = block->address + rounded,
						.size = block->size - rounded };
		TAILQ_INSERT_AFTER(&core->heap.blocks, block, *spare, link);
		block->size = rounded;
		*spare = NULL;
	}
	block->used = size + 1;
	mem->base =
		nicam_segment_find(core->port.segments, core->port.node.index, block->address, 0);
	mem->size = size;
	mem->address = block->address;
}

void nicam_heap_start(struct nicam_core *core)
{
	pthread_mutex_init(&core->heap.lock, NULL);
	TAILQ_INIT(&core->heap.blocks);
}

void nicam_heap_stop(struct nicam_core *core)
{
	struct nicam_block *block = TAILQ_FIRST(&core->heap.blocks);

	while (block) {
		struct nicam_block *next = TAILQ_NEXT(block, link);

		free(block);
		block = next;
	}
	pthread_mutex_destroy(&core->heap.lock);
}

static struct nicam_block *find_free(struct nicam_heap *heap, size_t size)
{
	struct nicam_block *block;

	TAILQ_FOREACH(block, &heap->blocks, link) {
		if (!block->used && block->size >= size)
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
static int agree_on_address(struct nicam_core *core, u32 id, u64 *address)
{
	struct nicam_port *port = &core->port;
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

static int grow(struct nicam_core *core, struct nicam_block *block, size_t size)
{
	struct nicam_port *port = &core->port;
	struct nicam_team *world = nicam_world(port);
	int id = pick_segment(core), error;
	u64 address;

	if (id < 0)
		return id;
	error = nicam_team_agree(world, "nicam_alloc", size, nicam_segment_add(port, id, size));
	error = error ?:
			nicam_team_agree(world, "nicam_alloc", size, nicam_segment_share(port, id));
	error = error ?: agree_on_address(core, id, &address);
	if (error)
		nicam_segment_drop(port, id);
	else
		enter_segment(&core->heap, block, address, size);
	return error;
}

static int check_size(struct nicam_port *port, size_t size)
{
	if (size < 1ULL << (NICAM_SEGMENT_SHIFT - 1))
		return 0;
	return nicam_report(port, -ENOMEM, "cannot allocate %zu bytes", size);
}

static int allocate(struct nicam_port *port, size_t size, struct nicam_mem *mem)
{
	struct nicam_block *spare = malloc(sizeof(*spare)), *fresh = malloc(sizeof(*fresh)), *block;
	struct nicam_core *core = nicam_core_of(port);
	size_t step = growth(&core->heap);
	int status = spare && fresh ? check_size(port, size) : -ENOMEM, error;

	error = nicam_team_agree(nicam_world(port), "nicam_alloc", size, status) ?: status;
	block = error ? NULL : find_free(&core->heap, size);
	if (!error && !block) {
		/* A large allocation has a segment to itself, which goes back when it is freed. */
		if (size >= step) {
			free(spare);
			spare = NULL;
		}
		error = grow(core, fresh, round_up(nicam_max(size, step), NICAM_SEGMENT_UNIT));
		if (!error) {
			block = fresh;
			fresh = NULL;
		}
	}
	if (block)
		take_block(core, block, size, &spare, mem);
	free(spare);
	free(fresh);
	return error;
}

static struct nicam_block *find_used(struct nicam_heap *heap, const struct nicam_mem *mem)
{
	struct nicam_block *block;

	TAILQ_FOREACH_REVERSE(block, &heap->blocks, nicam_block_list, link) {
		if (block->address == mem->address)
			return block->used == mem->size + 1 ? block : NULL;
	}
	return NULL;
}

/* Joins a free block to the free one before it. Returns the one that is left. */
static struct nicam_block *merge_down(struct nicam_heap *heap, struct nicam_block *block)
{
	struct nicam_block *before = TAILQ_PREV(block, nicam_block_list, link);

	if (!before || before->used || block->used ||
	    before->address + before->size != block->address)
		return block;
	before->size += block->size;
	TAILQ_REMOVE(&heap->blocks, block, link);
	free(block);
	return before;
}

static int release(struct nicam_port *port, struct nicam_mem *mem)
{
	struct nicam_heap *heap = &nicam_core_of(port)->heap;
	struct nicam_block *block = find_used(heap, mem);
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
	if (TAILQ_NEXT(block, link))
		merge_down(heap, TAILQ_NEXT(block, link));
	block = merge_down(heap, block);
	/*
	 * The last small segment stays, or a loop that allocates and frees would
	 * pay for it each time.
	 */
	if (block->size == port->segments[id].size && heap->total > NICAM_SEGMENT_UNIT) {
		heap->total -= block->size;
		TAILQ_REMOVE(&heap->blocks, block, link);
		free(block);
		nicam_segment_drop(port, id);
	} else {
		memset(mem->base, 0, mem->size);
	}
	*mem = (struct nicam_mem){ .address = NICAM_NOWHERE };
	return 0;
}

static int with_heap(struct nicam_port *port, struct nicam_mem *mem, const size_t *size)
{
	struct nicam_heap *heap = &nicam_core_of(port)->heap;
	int error = nicam_check_caller(port);

	if (error)
		return error;
	pthread_mutex_lock(&heap->lock);
	error = size ? allocate(port, *size, mem) : release(port, mem);
	pthread_mutex_unlock(&heap->lock);
	return error;
}

int nicam_alloc(struct nicam_port *port, size_t size, struct nicam_mem *mem)
{
	*mem = (struct nicam_mem){ .address = NICAM_NOWHERE };
	return with_heap(port, mem, &size);
}

int nicam_free(struct nicam_port *port, struct nicam_mem *mem)
{
	return with_heap(port, mem, NULL);
}
