// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Frames out. Each is written over the buffer that arrived; all but the last leave as clones. */
#include "workspace.h"

int nicam_bpf_rewrite(struct __sk_buff *skb, struct workspace *work,
		      const struct nicam_endpoint *from, const struct nicam_endpoint *to,
		      u32 length);

static __always_inline void send_pending(struct __sk_buff *skb, struct workspace *work)
{
	if (work->pending)
		bpf_clone_redirect(skb, work->pending, 0);
	work->pending = 0;
}

/*
 * Replaces the buffer by work->rx.out behind new headers, whose Ethernet
 * addresses are in work->packet already. True on success.
 */
NICAM_VERIFIED int nicam_bpf_rewrite(struct __sk_buff *skb, struct workspace *work,
				     const struct nicam_endpoint *from,
				     const struct nicam_endpoint *to, u32 length)
{
	u32 headers;
	u16 check;

	if (!work || !from || !to)
		return false;
	send_pending(skb, work);

	/*
	 * The buffer keeps its state, and a device that finishes the sum would
	 * spoil a whole one.
	 */
	if (work->offloaded)
		check = nicam_checksum_pseudo(from, to, length);
	else
		check = nicam_checksum_udp(from, to, length, nicam_bpf_sum(&work->rx.out, length));
	nicam_packet_build(&work->packet, from, to, length, check);

	headers = nicam_packet_length(nicam_endpoint_is_v4(to));
	if ((skb->len != headers + length || skb->gso_size) &&
	    bpf_skb_change_tail(skb, headers + length, 0))
		return false;
	return !bpf_skb_store_bytes(skb, 0, &work->packet.ethernet, headers, 0) &&
	       !bpf_skb_store_bytes(skb, headers, &work->rx.out, nicam_bound(length - 1) + 1,
				    BPF_F_INVALIDATE_HASH);
}

/* A peer of the other address family needs a buffer of that family, with its header offsets. */
static __always_inline bool match_family(struct __sk_buff *skb, struct workspace *work, bool v4)
{
	__be16 protocol = __cpu_to_be16(v4 ? ETH_P_IP : ETH_P_IPV6);

	if (skb->protocol == protocol)
		return true;
	send_pending(skb, work);
	return !bpf_skb_change_tail(skb, nicam_packet_length(false), 0) &&
	       !bpf_skb_change_proto(skb, protocol, 0);
}

NICAM_VERIFIED int nicam_bpf_send(struct __sk_buff *skb, struct nicam_rx *rx, u32 peer, u32 length)
{
	struct nicam_bpf_peer *entry;
	struct workspace *work;
	u32 ifindex;

	if (!rx)
		return 0;
	work = workspace_of(rx);
	entry = peer_entry(rx, peer);
	if (!work || !entry)
		return 0;
	ifindex = nicam_acquire(&entry->link.ifindex);
	if (!ifindex || !match_family(skb, work, nicam_endpoint_is_v4(&entry->local)))
		return 0;
	__builtin_memcpy(&work->packet.ethernet, entry->link.macs, sizeof(entry->link.macs));
	if (nicam_bpf_rewrite(skb, work, &entry->local, &entry->peer.remote, length))
		work->pending = ifindex;
	return 0;
}
