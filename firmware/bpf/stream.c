// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The middle of a large put. For a frame, plain stores beat the kernel's copy and its helper. */
#include "workspace.h"

/* The verifier goes through a loop turn by turn, so a turn does much. */
#define BLOCK_BYTES 128

struct span {
	u8 bytes[NICAM_BPF_BOUND + 1 + BLOCK_BYTES];
} __attribute__((aligned(8)));

int nicam_bpf_copy(struct span *to, const struct span *from, u32 length);
int nicam_bpf_find_stream(struct workspace *work, struct nicam_peer *peer);
int nicam_bpf_stream(struct __sk_buff *skb, struct workspace *work);

static __always_inline void copy_block(struct span *to, const struct span *from, u64 offset)
{
	const u64 *source = (const u64 *)&from->bytes[offset];
	u64 *target = (u64 *)&to->bytes[offset];

#pragma unroll
	for (u32 i = 0; i < BLOCK_BYTES / sizeof(u64); i++)
		nicam_store(&target[i], nicam_load(&source[i]));
}

/* The length is at least a block. The last one overlaps the one before. */
NICAM_VERIFIED int nicam_bpf_copy(struct span *to, const struct span *from, u32 length)
{
	u64 last = nicam_bound(length - BLOCK_BYTES);

	if (!to || !from)
		return false;
	for (u64 offset = 0; offset < NICAM_FRAME_MAX && offset < last; offset += BLOCK_BYTES)
		copy_block(to, from, offset);
	copy_block(to, from, last);
	return true;
}

/* Near a granule's end, the verifier cannot see that the frame fits. */
static __always_inline bool put(struct nicam_rx *rx, const struct nicam_stream_head *head)
{
	u64 offset = nicam_mask(head->op.address, NICAM_BPF_GRANULE - 1);
	u8 *granule = granule_at(rx, head->op.address);

	return granule && offset <= NICAM_BPF_GRANULE - sizeof(struct span) &&
	       nicam_bpf_copy((void *)(granule + offset), (const void *)(head + 1),
			      head->op.length);
}

/* Inlined, it would have the verifier go through the copying once for each count. */
NICAM_VERIFIED int nicam_bpf_find_stream(struct workspace *work, struct nicam_peer *peer)
{
	return work && peer ? nicam_stream_find(&work->rx, peer, &work->buffer, NICAM_OP_PUT) : 0;
}

NICAM_VERIFIED int nicam_bpf_stream(struct __sk_buff *skb, struct workspace *work)
{
	struct nicam_peer *peer;
	u32 count, done = 0;

	if (!work)
		return 0;
	peer = nicam_board_peer(skb, &work->rx, work->rx.peer);
	count = nicam_bpf_find_stream(work, peer);
	while (done < NICAM_STREAM_MAX && done < count &&
	       put(&work->rx, nicam_stream_head(&work->buffer, done + 1)))
		done++;
	if (!done || !peer)
		return 0;
	nicam_stream_pass(&work->rx, peer, &work->buffer, done);
	work->rx.events |= NICAM_EVENT_MEMORY;
	return 0;
}
