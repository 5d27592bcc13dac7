// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The middle of a large put: frames that differ from the one before only in
 * their numbers and their address. Each needs a comparison and a copy, where the
 * firmware's general path would take a dozen calls.
 */
#include "../receive.h"
#include "workspace.h"

#define STREAM_FRAMES_MAX 64

int nicam_bpf_stream(struct __sk_buff *skb, struct workspace *work);

struct head {
	struct nicam_header header;
	struct nicam_op op;
};

/* Turns the head of one frame into that of the next, if the put goes on. */
static __always_inline void predict(struct head *head)
{
	head->header.seq++;
	head->header.serial++;
	head->op.address += head->op.length;
}

static __always_inline bool is_same(const struct head *a, const struct head *b)
{
	u64 differs = 0;

	for (u32 i = 0; i < sizeof(*a) / sizeof(u64); i++)
		differs |= ((const u64 *)a)[i] ^ ((const u64 *)b)[i];
	return !differs;
}

/* The frame in the workspace was one put, and has been applied, with none held behind it. */
static __always_inline bool may_go_on(struct workspace *work, struct nicam_peer *peer,
				      const struct head *head)
{
	struct nicam_lane *lane = &peer->lanes[NICAM_LANE_REQUEST];
	u64 held = 0;

	for (int i = 0; i < NICAM_WINDOW_WORDS; i++)
		held |= lane->held[i];
	return head->header.type == NICAM_FRAME_DATA && !head->header.flags &&
	       head->header.seq + 1 == lane->next && !lane->applied && !held && !peer->refused;
}

NICAM_VERIFIED int nicam_bpf_stream(struct __sk_buff *skb, struct workspace *work)
{
	struct head wanted, found;
	struct nicam_peer *peer;
	u32 count = 0, length;
	u8 *granule;

	if (!work || work->saved || work->offset + work->frame_size > work->length ||
	    !work->rx.claimed[NICAM_LANE_REQUEST])
		return 0;
	wanted = *(struct head *)&work->frame;
	length = work->frame_size - sizeof(wanted);
	peer = nicam_board_peer(skb, &work->rx, work->rx.peer);
	if (wanted.op.code != NICAM_OP_PUT || wanted.op.length != length ||
	    length < NICAM_DIRECT_BYTES_MIN || !peer || !may_go_on(work, peer, &wanted))
		return 0;
	granule = granule_at(&work->rx, wanted.op.address + length);
	if (!granule)
		return 0;

	/* The limit ends the loop before the address can leave the granule. */
	for (; count < STREAM_FRAMES_MAX && work->offset + work->frame_size <= work->length;
	     count++) {
		u32 at = work->headers + work->offset;
		u64 offset;

		predict(&wanted);
		offset = nicam_mask(wanted.op.address, NICAM_BPF_GRANULE - 1);
		if (offset >= NICAM_BPF_DIRECT_LIMIT ||
		    bpf_skb_load_bytes(skb, at, &found, sizeof(found)) ||
		    !is_same(&found, &wanted) ||
		    bpf_skb_load_bytes(skb, at + sizeof(found), granule + offset,
				       nicam_bound(length - 1) + 1))
			break;
		work->offset += work->frame_size;
	}
	work->rx.events |= count ? NICAM_EVENT_MEMORY : 0;
	work->rx.frames += count;
	work->rx.echo[NICAM_LANE_REQUEST] += count;
	nicam_release(&peer->lanes[NICAM_LANE_REQUEST].next,
		      peer->lanes[NICAM_LANE_REQUEST].next + count);
	return 0;
}
