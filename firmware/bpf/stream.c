// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The middle of a large put, as far as its granule goes. */
#include "workspace.h"

int nicam_bpf_stream_find(struct workspace *work, struct nicam_peer *peer);
int nicam_bpf_stream(struct __sk_buff *skb, struct workspace *work);

/* Inlined, it would have the verifier go through the copying once for each count. */
NICAM_VERIFIED int nicam_bpf_stream_find(struct workspace *work, struct nicam_peer *peer)
{
	return work && peer ? nicam_stream_find(&work->rx, peer, &work->buffer, NICAM_OP_PUT) : 0;
}

static __always_inline u32 put_frames(struct workspace *work, u32 count)
{
	const struct nicam_op *first = &nicam_stream_head(&work->buffer, 1)->op;
	u32 start = first->address % NICAM_BPF_GRANULE, length = first->length, done = 0;
	u8 *granule = granule_at(&work->rx, first->address);
	struct bpf_dynptr whole;

	if (!granule)
		return 0;
	bpf_dynptr_from_mem(granule, NICAM_BPF_GRANULE, 0, &whole);
	/* The load keeps clang from merging the two bounds, which the verifier cannot follow. */
	while (done < NICAM_STREAM_MAX && done < nicam_load(&count) &&
	       !bpf_dynptr_write(&whole, start + done * length,
				 nicam_stream_head(&work->buffer, done + 1) + 1,
				 nicam_bound(length), 0))
		done++;
	return done;
}

NICAM_VERIFIED int nicam_bpf_stream(struct __sk_buff *skb, struct workspace *work)
{
	struct nicam_peer *peer;
	u32 count;

	if (!work)
		return 0;
	peer = nicam_board_peer(skb, &work->rx, work->rx.peer);
	count = nicam_bpf_stream_find(work, peer);
	if (!count || !peer)
		return 0;
	nicam_stream_pass(&work->rx, peer, &work->buffer, put_frames(work, count));
	work->rx.events |= NICAM_EVENT_MEMORY;
	return 0;
}
