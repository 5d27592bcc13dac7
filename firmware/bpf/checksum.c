// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* UDP checksums, ahead of the stack that would otherwise see to them. */
#include "workspace.h"

/* The most that bpf_csum_diff() takes at once. */
#define SUM_STEP 512

u64 nicam_bpf_sum(const struct nicam_frame *frame, u32 length);

NICAM_VERIFIED u64 nicam_bpf_sum(const struct nicam_frame *frame, u32 length)
{
	u32 sum = 0;

	if (!frame)
		return 0;
	for (u32 offset = 0; offset < NICAM_FRAME_MAX && offset < length; offset += SUM_STEP) {
		u32 step = length - offset < SUM_STEP ? length - offset : SUM_STEP;

		sum = bpf_csum_diff(NULL, 0, (__be32 *)&frame->bytes[offset],
				    nicam_mask(step, 2 * SUM_STEP - 4), sum);
	}
	return sum;
}

/*
 * A buffer from this machine (veth), or one that the kernel has verified and
 * merged, holds only the pseudo-header's sum: CHECKSUM_PARTIAL. No helper
 * reports that state, but bpf_l4_csum_replace() ignores a change of payload in
 * it, and in no other.
 */
static __always_inline bool checksum_is_offloaded(struct __sk_buff *skb, u32 offset, u16 check)
{
	u16 probed = check;

	if (bpf_l4_csum_replace(skb, offset, 0, 1, sizeof(u32)) ||
	    bpf_skb_load_bytes(skb, offset, &probed, sizeof(probed)))
		return false;
	if (probed == check)
		return true;
	bpf_skb_store_bytes(skb, offset, &check, sizeof(check), 0);
	return false;
}

static __always_inline bool checksum_is_good(struct __sk_buff *skb, struct workspace *work, bool v4)
{
	u16 check = nicam_packet_udp(&work->packet, v4)->check;
	struct nicam_buffer *buffer = &work->buffer;

	work->offloaded =
		checksum_is_offloaded(skb, nicam_packet_length(v4) - sizeof(check), check);
	if (work->offloaded || bpf_csum_level(skb, BPF_CSUM_LEVEL_QUERY) >= 0)
		return true;
	return buffer->length == buffer->frame_size &&
	       check == nicam_checksum_udp(
				&work->rx.source, &work->local, buffer->length,
				nicam_bpf_sum(nicam_buffer_frame(buffer, 0), buffer->length));
}
