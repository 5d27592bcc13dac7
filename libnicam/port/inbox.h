/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The consumer's side of a message ring. One thread at a time may take from a ring. */
#ifndef NICAM_INBOX_H
#define NICAM_INBOX_H

#include "firmware/ring.h"

/* The oldest record, or NULL. Any thread may ask, but only the consumer may read the record. */
static inline struct nicam_record *nicam_ring_peek(struct nicam_ring *ring)
{
	struct nicam_record *record = nicam_ring_record(ring, nicam_load(&ring->head));

	return nicam_acquire(&record->size) ? record : NULL;
}

static inline void nicam_ring_pop(struct nicam_ring *ring, struct nicam_record *record)
{
	u32 size = record->size;

	/* Any cell may start a record in the next lap, and must not look written. */
	for (u32 offset = 0; offset < size; offset += NICAM_RING_CELL)
		nicam_store((u32 *)((u8 *)record + offset), 0);
	nicam_release(&ring->head, ring->head + size);
}

#endif
