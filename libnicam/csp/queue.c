// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>

#include "queue.h"

#define FIRST_ENTRIES 256

static void copy(struct nicam_run_ring *to, u64 at, const struct nicam_run_ring *from, u64 start,
		 u64 count)
{
	for (u64 i = 0; i < count; i++)
		nicam_store(&to->entries[(at + i) & to->mask],
			    nicam_load(&from->entries[(start + i) & from->mask]));
}

void nicam_run_queue_reserve(struct nicam_run_queue *queue, u64 more)
{
	u64 head = nicam_acquire(&queue->head), used = queue->tail - head, size = FIRST_ENTRIES;
	struct nicam_run_ring *ring;

	if (queue->ring && used + more <= queue->ring->mask + 1)
		return;
	while (size < used + more)
		size *= 2;
	ring = malloc(sizeof(*ring) + size * sizeof(struct nicam_process *));
	if (!ring)
		nicam_fail("no memory for %llu ready processes", (unsigned long long)size);
	*ring = (struct nicam_run_ring){ size - 1, queue->ring };
	if (queue->ring)
		copy(ring, head, queue->ring, head, used);
	nicam_release(&queue->ring, ring);
}

bool nicam_run_queue_steal(struct nicam_run_queue *queue, struct nicam_run_queue *victim,
			   u64 position)
{
	u64 head = nicam_acquire(&victim->head);

	while (head < position) {
		u64 count = (nicam_acquire(&victim->tail) - head + 1) / 2;
		const struct nicam_run_ring *ring = nicam_acquire(&victim->ring);

		count = nicam_min(count, ring->mask + 1);
		nicam_run_queue_reserve(queue, count);
		copy(queue->ring, queue->tail, ring, head, count);
		if (__atomic_compare_exchange_n(&victim->head, &head, head + count, false,
						__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
			nicam_release(&queue->tail, queue->tail + count);
			return true;
		}
	}
	return false;
}
