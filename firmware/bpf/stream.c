// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The middle of a large put. For a frame, plain stores beat the kernel's copy and its helper. */
#include "workspace.h"

/* The verifier goes through a loop turn by turn, so a turn does much. */
#define BLOCK_BYTES 128

/* Nearer a granule's end, it cannot see that a frame fits. */
#define OFFSET_MAX (NICAM_BPF_GRANULE - NICAM_BPF_BOUND - 1 - BLOCK_BYTES)

int nicam_bpf_stream_find(struct workspace *work, struct nicam_peer *peer);
int nicam_bpf_stream_put(struct workspace *work, u32 ahead, u32 count);
int nicam_bpf_stream(struct __sk_buff *skb, struct workspace *work);

static __always_inline void copy_block(u8 *to, const u8 *from)
{
#pragma unroll
	for (u32 i = 0; i < BLOCK_BYTES / sizeof(u64); i++)
		nicam_store((u64 *)to + i, nicam_load((const u64 *)from + i));
}

/* The length is at least a block. The last one overlaps the one before. */
static __always_inline void copy_blocks(u8 *to, const u8 *from, u32 length)
{
	u64 last = nicam_bound(length - BLOCK_BYTES);

	for (u64 offset = 0; offset < NICAM_FRAME_MAX && offset < last; offset += BLOCK_BYTES) {
		u64 at = nicam_bound(offset);

		copy_block(to + at, from + at);
	}
	copy_block(to + last, from + last);
}

NICAM_VERIFIED int nicam_bpf_stream_find(struct workspace *work, struct nicam_peer *peer)
{
	return work && peer ? nicam_stream_find(&work->rx, peer, &work->buffer, NICAM_OP_PUT) : 0;
}

/* Applies one of the count frames that have been found, if it can. */
NICAM_VERIFIED int nicam_bpf_stream_put(struct workspace *work, u32 ahead, u32 count)
{
	const struct nicam_stream_head *head;
	u8 *granule;
	u64 offset;

	if (!work || ahead > count)
		return false;
	head = nicam_stream_head(&work->buffer, ahead);
	granule = granule_at(&work->rx, head->op.address);
	offset = nicam_mask(head->op.address, NICAM_BPF_GRANULE - 1);
	if (!granule || offset > OFFSET_MAX)
		return false;
	copy_blocks(granule + offset, (const u8 *)(head + 1), head->op.length);
	return true;
}

NICAM_VERIFIED int nicam_bpf_stream(struct __sk_buff *skb, struct workspace *work)
{
	struct nicam_peer *peer;
	u32 count, done = 0;

	if (!work)
		return 0;
	peer = nicam_board_peer(skb, &work->rx, work->rx.peer);
	count = nicam_bpf_stream_find(work, peer);
	if (!count || !peer)
		return 0;
	while (done < NICAM_STREAM_MAX && nicam_bpf_stream_put(work, done + 1, count))
		done++;
	nicam_stream_pass(&work->rx, peer, &work->buffer, done);
	work->rx.events |= NICAM_EVENT_MEMORY;
	return 0;
}
