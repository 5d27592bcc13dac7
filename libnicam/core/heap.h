/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Symmetric memory. Every rank makes the same calls, so every heap has the same shape. */
#ifndef NICAM_HEAP_H
#define NICAM_HEAP_H

#include "../port/port.h"

struct nicam_core;

struct nicam_heap {
	pthread_mutex_t lock; /* Held for the whole of a call. */
	/* A segment's blocks are together, in order. */
	TAILQ_HEAD(nicam_block_list, nicam_block) blocks;
	size_t total;
	u32 next_id;
	bool has_hosted;
};

void nicam_heap_start(struct nicam_core *core);
void nicam_heap_stop(struct nicam_core *core);

#endif
