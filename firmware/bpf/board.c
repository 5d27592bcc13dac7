// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The receive half's view of the maps. */
#include "../ring.h"
#include "workspace.h"

int nicam_bpf_send(struct __sk_buff *skb, struct nicam_rx *rx, u32 peer, u32 length);
int nicam_bpf_feedback(struct nicam_rx *rx, const struct nicam_frame *frame, u32 length);
int nicam_bpf_nic_run(struct __sk_buff *skb, struct nicam_rx *rx);

NICAM_BOARD struct nicam_state *nicam_board_state(nicam_ctx *ctx, struct nicam_rx *rx)
{
	struct nicam_bpf_port *port = lookup(&ports, port_index(rx));

	return port ? &port->state : NULL;
}

NICAM_BOARD struct nicam_mapped *nicam_board_mapped(nicam_ctx *ctx, struct nicam_rx *rx)
{
	struct nicam_bpf_port *port = lookup(&ports, port_index(rx));

	return port ? &port->mapped : NULL;
}

NICAM_BOARD struct nicam_peer *nicam_board_peer(nicam_ctx *ctx, struct nicam_rx *rx, u32 index)
{
	struct nicam_bpf_peer *entry = peer_entry(rx, index);

	return entry ? &entry->peer : NULL;
}

static __always_inline u8 *granule_at(struct nicam_rx *rx, u64 address)
{
	u64 granule = (address & ((1ULL << NICAM_SEGMENT_SHIFT) - 1)) / NICAM_BPF_GRANULE;
	u32 id = address >> NICAM_SEGMENT_SHIFT;
	void *segment;

	if (id >= NICAM_SHARED_SEGMENTS)
		return NULL;
	segment = lookup(&segments, port_index(rx) * NICAM_SHARED_SEGMENTS + id);
	return segment ? lookup(segment, granule) : NULL;
}

NICAM_BOARD void *nicam_board_object(nicam_ctx *ctx, struct nicam_rx *rx, u64 address, u32 size)
{
	u8 *granule = granule_at(rx, address);

	return granule ? granule + nicam_mask(address, NICAM_BPF_GRANULE - size) : NULL;
}

/* A dynamic pointer checks offset plus length at run time, which the verifier cannot. */
NICAM_BOARD void nicam_board_copy_in(void *area, u32 size, u32 offset, const void *from, u32 length)
{
	struct bpf_dynptr whole;

	bpf_dynptr_from_mem(area, size, 0, &whole);
	bpf_dynptr_write(&whole, offset, (void *)from, length, 0);
}

NICAM_BOARD void nicam_board_copy_out(void *area, u32 size, u32 offset, void *to, u32 length)
{
	struct bpf_dynptr whole;

	bpf_dynptr_from_mem(area, size, 0, &whole);
	bpf_dynptr_read(to, length, &whole, offset, 0);
}

static __always_inline void copy_granule(u8 *granule, u32 offset, u8 *bytes, u32 length, bool in)
{
	if (in)
		nicam_board_copy_in(granule, NICAM_BPF_GRANULE, offset, bytes, length);
	else
		nicam_board_copy_out(granule, NICAM_BPF_GRANULE, offset, bytes, length);
}

/* A frame's bytes lie in one granule, or in two. */
static __always_inline bool copy_segment(struct nicam_rx *rx, u64 address, u8 *bytes, u32 length,
					 bool in)
{
	u32 offset = address % NICAM_BPF_GRANULE;
	u32 room = NICAM_BPF_GRANULE - offset;
	u8 *first = granule_at(rx, address);
	u8 *second;

	if (!first)
		return false;
	if (length <= room) {
		copy_granule(first, offset, bytes, nicam_bound(length), in);
		return true;
	}
	second = granule_at(rx, address + room);
	if (!second)
		return false;
	copy_granule(first, offset, bytes, nicam_bound(room), in);
	copy_granule(second, 0, bytes + nicam_bound(room), nicam_bound(length - room), in);
	return true;
}

NICAM_BOARD bool nicam_board_write(nicam_ctx *ctx, struct nicam_rx *rx, u64 address,
				   const void *from, u32 length)
{
	return copy_segment(rx, address, (u8 *)from, length, true);
}

NICAM_BOARD bool nicam_board_read(nicam_ctx *ctx, struct nicam_rx *rx, u64 address, void *to,
				  u32 length)
{
	return copy_segment(rx, address, to, length, false);
}

NICAM_BOARD void nicam_board_send(nicam_ctx *ctx, struct nicam_rx *rx, u32 peer, u32 length)
{
	nicam_bpf_send(ctx, rx, peer, length);
}

NICAM_BOARD u64 nicam_board_now(nicam_ctx *ctx)
{
	return bpf_ktime_get_ns();
}

NICAM_VERIFIED int nicam_bpf_feedback(struct nicam_rx *rx, const struct nicam_frame *frame,
				      u32 length)
{
	struct nicam_op op = { .length = length };
	struct nicam_bpf_port *port;
	u64 end = 0;

	if (!rx || !frame)
		return false;
	port = lookup(&ports, port_index(rx));
	if (frame->header.flags & NICAM_FLAG_ECHO)
		op.address = bpf_ktime_get_ns();
	if (!port || !nicam_ring_push(&port->feedback, &end, rx->peer, &op, frame,
				      NICAM_RECORD_MESSAGE, true))
		return false;
	rx->events |= NICAM_EVENT_SENT;
	return true;
}

NICAM_BOARD bool nicam_board_feedback(nicam_ctx *ctx, struct nicam_rx *rx,
				      const struct nicam_frame *frame, u32 length)
{
	return nicam_bpf_feedback(rx, frame, length);
}

NICAM_BOARD struct nicam_nic_message *nicam_board_nic_message(nicam_ctx *ctx, struct nicam_rx *rx)
{
	return lookup(&exchange, bpf_get_smp_processor_id());
}

/*
 * A tail call replaces only this function, so the handler returns to our
 * caller. The callers' stacks must stay below 256 bytes in all.
 */
NICAM_VERIFIED int nicam_bpf_nic_run(struct __sk_buff *skb, struct nicam_rx *rx)
{
	if (rx)
		bpf_tail_call(skb, &handlers, port_index(rx) * NICAM_HANDLER_SLOTS + rx->handler);
	return 0;
}

NICAM_BOARD void nicam_board_nic_run(nicam_ctx *ctx, struct nicam_rx *rx)
{
	nicam_bpf_nic_run(ctx, rx);
}
