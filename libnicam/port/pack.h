/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Transfers into frames. Under the port's lock. */
#ifndef NICAM_PACK_H
#define NICAM_PACK_H

#include "port.h"

/* Smaller payloads are never split, so that a word or a short message stays in one piece. */
#define NICAM_WHOLE_PAYLOAD 128

#define NICAM_OP_BYTES ((u32)sizeof(struct nicam_op))

/* Packs as much as there is room for. Returns 0 when all is in, or -EAGAIN or -ENOMEM. */
int nicam_pack(struct nicam_port *port, struct nicam_queue *queue, struct nicam_transfer *transfer,
	       struct nicam_pending *owner, bool system);

/* Adds an operation, and returns the place for its payload. */
static inline void *nicam_pack_op(struct nicam_slot *slot, struct nicam_op op)
{
	struct nicam_op *start = (struct nicam_op *)(slot->data + slot->length);

	slot->length += NICAM_OP_BYTES + nicam_pad(op.length);
	*(u64 *)(slot->data + slot->length - sizeof(u64)) = 0;
	*start = op;
	return start + 1;
}

static inline void nicam_pack_append(struct nicam_slot *slot, struct nicam_op op,
				     const void *payload)
{
	void *to = nicam_pack_op(slot, op);

	if (op.length == sizeof(u64))
		memcpy(to, payload, sizeof(u64));
	else if (op.length)
		memcpy(to, payload, op.length);
}

/* Only the heap needs none. */
static inline bool nicam_pack_needs_no_hint(u64 address)
{
	return address < nicam_address(NICAM_SHARED_SEGMENTS, 0);
}

/*
 * With no backlog: adds a whole operation that fetches nothing and needs no hint to the
 * open frame, which is listed as pending already. False if it does not fit.
 */
static inline bool nicam_pack_inline(struct nicam_conn *conn, struct nicam_op op,
				     const void *payload)
{
	struct nicam_slot *slot = conn->queues[NICAM_LANE_REQUEST].open;

	if (!slot || conn->gets ||
	    slot->length + NICAM_OP_BYTES + nicam_pad(op.length) > conn->frame_size)
		return false;
	nicam_pack_append(slot, op, payload);
	return true;
}

/* For struct nicam_board: adds a put to the open frame, if it fits. */
bool nicam_pack_put_inline(struct nicam_port *port, struct nicam_conn *conn, u64 address,
			   const void *from, size_t length);

#endif
