// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The middle of a large put or message, where the library serves it. */
#include "firmware/ring.h"
#include "port.h"
#include "stream.h"

static void gather(u8 *to, struct nicam_buffer *buffer, u32 count, u32 length)
{
	for (u32 i = 1; i <= count; i++, to += length)
		memcpy(to, nicam_stream_head(buffer, i) + 1, length);
}

static void take_put(struct nicam_port *port, struct nicam_rx *rx, struct nicam_peer *peer,
		     struct nicam_buffer *buffer)
{
	const struct nicam_op *op = &nicam_stream_head(buffer, 0)->op;
	u32 count = nicam_stream_find(rx, peer, buffer, NICAM_OP_PUT);
	u8 *to =
		count ? nicam_board_object(port, rx, op->address + op->length, count * op->length) :
			NULL;

	if (!to)
		return;
	gather(to, buffer, count, op->length);
	nicam_stream_pass(rx, peer, buffer, count);
	rx->events |= NICAM_EVENT_MEMORY;
}

/* Fragments share records, since the ring and its reader spend most on each record. */
static void take_message(struct nicam_port *port, struct nicam_rx *rx, struct nicam_peer *peer,
			 struct nicam_buffer *buffer)
{
	u32 left = nicam_stream_find(rx, peer, buffer, NICAM_OP_MESSAGE);
	u32 id = nicam_ring_for(peer, rx->lane);
	struct nicam_ring *ring = &port->mapped->inbox.rings[id];

	while (left) {
		struct nicam_op op = nicam_stream_head(buffer, 1)->op;
		u32 length = op.length, count = nicam_min(left, NICAM_FRAME_MAX / length), size;
		/* As if some were unread, so that they stay out of others' sure room. */
		u64 end = UINT64_MAX;

		op.length *= count;
		size = nicam_record_size(op.length);
		if (!nicam_ring_claim(ring, size, &end))
			return;
		peer->ring_end[id] = end;
		gather(ring->bytes + nicam_ring_describe(ring, end - size, rx->peer, &op,
							 NICAM_RECORD_MESSAGE),
		       buffer, count, length);
		nicam_release(&nicam_ring_record(ring, end - size)->size, size);
		nicam_stream_pass(rx, peer, buffer, count);
		rx->events |= NICAM_EVENT_MESSAGE(id);
		left -= count;
	}
}

void nicam_stream_take(struct nicam_port *port, struct nicam_rx *rx, struct nicam_buffer *buffer)
{
	struct nicam_peer *peer = nicam_port_peer(port, rx->peer);

	if (buffer->offset + 2 * buffer->frame_size > buffer->length)
		return;
	take_put(port, rx, peer, buffer);
	take_message(port, rx, peer, buffer);
}
