/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Symmetric memory. Every rank makes the same calls, so every heap has the same shape. */
#ifndef NICAM_HEAP_H
#define NICAM_HEAP_H

#include "../port/port.h"

struct nicam_core;

#define NICAM_HEAP_HINTS 4096

struct nicam_heap {
	pthread_mutex_t lock; /* Held for the whole of a call. */
	/* A segment's blocks are together, in order. */
	TAILQ_HEAD(nicam_block_list, nicam_heap_block) blocks;
	LIST_HEAD(, nicam_heap_block) free_blocks;
	void *used_blocks; /* A tree of tsearch(), by the address that was handed out. */
	size_t total;
	u32 next_id;
	bool has_hosted;

	/* For each MiB of address space, modulo their number: the segment last found there. */
	u16 hints[NICAM_HEAP_HINTS];
};

void nicam_heap_start(struct nicam_core *core);
void nicam_heap_stop(struct nicam_core *core);

/*
 * A collective, under the heap's lock: every rank adds a segment, and maps its
 * neighbours'. Before that, prepare() may use the descriptor. Returns the number.
 */
int nicam_heap_add_segment(struct nicam_core *core, size_t size, size_t alignment,
			   int (*prepare)(struct nicam_segment *segment, void *context),
			   void *context);

#endif
