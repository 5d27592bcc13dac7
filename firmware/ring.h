/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The producer's side of a message ring, for the firmware and for the ranks of a node. */
#ifndef NICAM_RING_H
#define NICAM_RING_H

#include "board.h"

/* A sender that has records waiting stops here. The rest is for senders that have none. */
#define NICAM_RING_SHARED (NICAM_RING_BYTES / 2)

/* The ring is the user's, so the firmware cannot count on winning the race. */
#define NICAM_RING_TRIES 8

static inline u32 nicam_record_size(u32 length)
{
	return (sizeof(struct nicam_record) + length + NICAM_RING_CELL - 1) & -NICAM_RING_CELL;
}

static inline struct nicam_record *nicam_ring_record(struct nicam_ring *ring, u64 position)
{
	return (struct nicam_record *)&ring->bytes[position & (NICAM_RING_BYTES - NICAM_RING_CELL)];
}

/*
 * Claims size bytes, and moves *end, the sender's place, to just after them.
 * The compare-and-swap orders the record's stores after the read of head.
 */
static inline bool nicam_ring_claim(struct nicam_ring *ring, u32 size, u64 *end)
{
	for (int try = 0; try < NICAM_RING_TRIES; try++) {
		u64 tail = nicam_load(&ring->tail);
		u64 head = nicam_load(&ring->head_seen);

		if ((s64)(tail + size - head) > NICAM_RING_SHARED) {
			s64 limit = NICAM_RING_SHARED;

			head = nicam_acquire(&ring->head);
			nicam_release(&ring->head_seen, head);
			if (*end <= head)
				limit = NICAM_RING_BYTES;
			if ((s64)(tail + size - head) > limit)
				return false;
		}
		if (nicam_cas(&ring->tail, tail, tail + size) == tail) {
			*end = tail + size;
			return true;
		}
	}
	return false;
}

static inline u8 nicam_record_kind(const struct nicam_op *op)
{
	return op->code == NICAM_OP_SYSTEM ? NICAM_RECORD_SYSTEM : NICAM_RECORD_MESSAGE;
}

/* Describes the fragment in a record that has been claimed, and returns its data's offset. */
static inline u64 nicam_ring_describe(struct nicam_ring *ring, u64 start, u32 peer,
				      const struct nicam_op *op, u8 kind)
{
	struct nicam_record *record = nicam_ring_record(ring, start);

	record->peer = peer;
	record->token = op->token;
	record->total = op->total;
	record->offset = op->offset;
	record->length = op->length;
	record->handler = op->detail;
	record->kind = kind;
	return (start & (NICAM_RING_BYTES - NICAM_RING_CELL)) + sizeof(*record);
}

/*
 * Queues the fragment that op describes, of at most NICAM_FRAME_MAX bytes. False if no room.
 * fence orders it before the caller's look for sleepers, as letting go of a lane does.
 */
static inline __attribute__((always_inline)) bool nicam_ring_push(struct nicam_ring *ring, u64 *end,
								  u32 peer,
								  const struct nicam_op *op,
								  const void *payload, u8 kind,
								  bool fence)
{
	u32 length = nicam_bound(op->length);
	u32 size = nicam_record_size(length);
	u64 position = *end;

	if (!nicam_ring_claim(ring, size, &position))
		return false;
	*end = position;
	position -= size;
	nicam_board_copy_in(ring->bytes, sizeof(ring->bytes),
			    nicam_ring_describe(ring, position, peer, op, kind), payload, length);
	if (fence)
		nicam_swap(&nicam_ring_record(ring, position)->size, size);
	else
		nicam_release(&nicam_ring_record(ring, position)->size, size);
	return true;
}

/* The ring of the message that a lane is in the middle of. */
static inline u32 nicam_ring_for(const struct nicam_peer *peer, u32 lane)
{
	return lane == NICAM_LANE_REQUEST ? peer->request_ring & NICAM_RING_BACKGROUND :
					    NICAM_RING_REPLY;
}

/* Which ring takes a message on the request lane. It changes when the handler is set. */
static inline u32 nicam_inbox_route(struct nicam_inbox *inbox, u8 handler)
{
	return nicam_load(&inbox->route[handler]) & NICAM_RING_BACKGROUND;
}

#endif
