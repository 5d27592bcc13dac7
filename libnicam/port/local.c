// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <string.h>

#include "firmware/atomic.h"
#include "firmware/ring.h"
#include "local.h"
#include "system_message.h"

static void change_word(void *word, const struct nicam_transfer *transfer)
{
	u32 code = transfer->detail & NICAM_ATOMIC_CODE;
	u64 old;

	if (transfer->detail & NICAM_ATOMIC_NARROW)
		old = nicam_atomic_apply32(word, code, transfer->operands[0],
					   transfer->operands[1]);
	else
		old = nicam_atomic_apply64(word, code, transfer->operands[0],
					   transfer->operands[1]);
	if (transfer->to)
		memcpy(transfer->to, &old, nicam_transfer_width(transfer));
}

bool nicam_local_push(struct nicam_port *port, u32 neighbour, u32 ring, const struct nicam_op *op,
		      const void *payload)
{
	struct nicam_neighbour *to = &port->node.neighbours[neighbour];
	u64 *last_end = &to->ring_end[ring], end = nicam_load(last_end);

	if (!nicam_ring_push(&to->station->inbox.rings[ring], &end, to->index_there, op, payload,
			     nicam_record_kind(op), true))
		return false;
	nicam_store(last_end, end);
	nicam_node_wake(port, neighbour, NICAM_EVENT_MESSAGE(ring));
	return true;
}

static int deliver(struct nicam_port *port, u32 neighbour, u32 lane,
		   struct nicam_transfer *transfer)
{
	if (!transfer->done)
		transfer->ring =
			lane == NICAM_LANE_REPLY ?
				NICAM_RING_REPLY :
				nicam_inbox_route(&port->node.neighbours[neighbour].station->inbox,
						  transfer->detail);
	do {
		struct nicam_op op = nicam_transfer_fragment(transfer, NICAM_LOCAL_FRAGMENT);

		if (!nicam_local_push(port, neighbour, transfer->ring, &op,
				      transfer->from + transfer->done))
			return -EAGAIN;
		transfer->done += op.length;
	} while (transfer->done < transfer->length);
	return 0;
}

static int follow_handlers(struct nicam_port *port, u32 neighbour, struct nicam_transfer *transfer)
{
	struct nicam_ring *ring =
		&port->node.neighbours[neighbour].station->inbox.rings[NICAM_RING_BACKGROUND];

	if (!transfer->address)
		transfer->address = nicam_load(&ring->tail);
	return nicam_acquire(&ring->head) >= transfer->address ? 0 : -EAGAIN;
}

static size_t reach(const struct nicam_transfer *transfer)
{
	if (transfer->code == NICAM_OP_ATOMIC)
		return nicam_transfer_width(transfer);
	return transfer->code >= NICAM_OP_PUT_STRIDED ? nicam_transfer_span(transfer) :
							transfer->length;
}

static int run_unmapped(struct nicam_port *port, u32 neighbour, struct nicam_transfer *transfer)
{
	if (nicam_system_is_needed(port, (int)neighbour, transfer))
		return -EAGAIN;
	if (nicam_cross_takes(port, neighbour, transfer) &&
	    nicam_cross_run(port, neighbour, transfer)) {
		nicam_node_wake(port, neighbour, NICAM_EVENT_MEMORY);
		return 0;
	}
	/* The kernel may have stopped allowing it just now. */
	if (nicam_system_is_needed(port, (int)neighbour, transfer))
		return -EAGAIN;
	return nicam_report(port, -EFAULT, "%s %u has no memory at that place; was it freed?",
			    nicam_peer_word(port), port->node.neighbours[neighbour].rank);
}

int nicam_local_run(struct nicam_port *port, u32 neighbour, u32 lane,
		    struct nicam_transfer *transfer)
{
	const struct nicam_strides *strides = &transfer->strides;
	void *place;

	if (transfer->code == NICAM_OP_MESSAGE || transfer->code == NICAM_OP_SYSTEM)
		return deliver(port, neighbour, lane, transfer);
	if (unlikely(transfer->code == NICAM_OP_END))
		return follow_handlers(port, neighbour, transfer);
	/* That number's entry here is this rank's own, and may be going. */
	if (unlikely(nicam_segment_of(transfer->address) >= NICAM_SHARED_SEGMENTS) &&
	    neighbour != port->node.index)
		return run_unmapped(port, neighbour, transfer);
	place = nicam_segment_find(port->segments, neighbour, transfer->address, reach(transfer));
	if (unlikely(!place))
		return run_unmapped(port, neighbour, transfer);

	switch (transfer->code) {
	case NICAM_OP_GET:
		nicam_local_copy(transfer->to, place, transfer->length);
		return 0;
	case NICAM_OP_GET_STRIDED:
		nicam_copy_blocks(transfer->to, strides->local, place, strides->remote,
				  strides->block, strides->count);
		return 0;
	case NICAM_OP_PUT_STRIDED:
		nicam_copy_blocks(place, strides->remote, transfer->from, strides->local,
				  strides->block, strides->count);
		break;
	case NICAM_OP_ATOMIC:
		change_word(place, transfer);
		break;
	default:
		nicam_local_copy(place, transfer->from, transfer->length);
	}
	/*
	 * No fence after a put, which would cost more than the put. A rank that
	 * arms in the few cycles that the store takes finds it when its sleep times out.
	 */
	nicam_node_wake(port, neighbour, NICAM_EVENT_MEMORY);
	return 0;
}
