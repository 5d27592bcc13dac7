/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A worker's ready processes, in order. Only the owner adds. It and thieves take from the head,
 * by compare-and-swap, which also proves that the entries they read were not overwritten.
 */
#ifndef NICAM_QUEUE_H
#define NICAM_QUEUE_H

#include "process.h"

struct nicam_run_ring {
	u64 mask;
	struct nicam_run_ring *outgrown; /* Never freed, since a thief may be reading it. */
	struct nicam_process *entries[];
};

struct nicam_run_queue {
	u64 head, tail;
	struct nicam_run_ring *ring;
};

NICAM_ASIDE void nicam_run_queue_reserve(struct nicam_run_queue *queue, u64 more);

/* Moves half of the victim's entries, rounded up, if the first is from before position. */
bool nicam_run_queue_steal(struct nicam_run_queue *queue, struct nicam_run_queue *victim,
			   u64 position);

static inline void nicam_run_queue_add(struct nicam_run_queue *queue, struct nicam_process *process)
{
	u64 tail = queue->tail;

	if (unlikely(tail - nicam_acquire(&queue->head) > queue->ring->mask))
		nicam_run_queue_reserve(queue, 1);
	nicam_store(&queue->ring->entries[tail & queue->ring->mask], process);
	nicam_release(&queue->tail, tail + 1);
}

static inline struct nicam_process *nicam_run_queue_take(struct nicam_run_queue *queue)
{
	u64 head = nicam_load(&queue->head);

	while (head != queue->tail) {
		struct nicam_process *process = queue->ring->entries[head & queue->ring->mask];

		if (likely(__atomic_compare_exchange_n(&queue->head, &head, head + 1, false,
						       __ATOMIC_RELAXED, __ATOMIC_RELAXED)))
			return process;
	}
	return NULL;
}

#endif
