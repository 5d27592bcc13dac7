// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The receive half at an interface's tcx ingress. Whatever it does not serve
 * goes on unchanged. If that is one of ours, it reaches the port's socket, and
 * the library runs the same firmware on the same state.
 */
#include "board.c"
#include "checksum.c"
#include "pass.c"
#include "send.c"
#include "stream.c"

#include "../apply.c"
#include "../combine.c"
#include "../lane.c"
#include "../nic.c"
#include "../receive.c"
#include "../softfloat.c"
#include "../trigger.c"

#include <linux/if_packet.h>
#include <linux/pkt_cls.h>

/* TCX_NEXT: the next program, and then the stack. */
#define PASS TC_ACT_UNSPEC

#define IP_FRAGMENT_BITS 0x3fff
#define FRAMES_MAX 128
#define WORKSPACE_TRIES 4

char LICENSE[] SEC("license") = "Dual BSD/GPL";

int nicam_bpf_admit(struct __sk_buff *skb);
int nicam_bpf_end(struct __sk_buff *skb, struct workspace *work);
int nicam_ingress(struct __sk_buff *skb);

/* Returns 1 + the index of the port that a plain UDP packet is addressed to, or 0. */
static __always_inline u32 find_port(struct __sk_buff *skb, struct nicam_packet *packet)
{
	bool v4 = skb->protocol == __cpu_to_be16(ETH_P_IP);
	u32 *port;

	if ((!v4 && skb->protocol != __cpu_to_be16(ETH_P_IPV6)) || skb->vlan_present ||
	    skb->pkt_type != PACKET_HOST ||
	    bpf_skb_load_bytes(skb, 0, &packet->ethernet, nicam_packet_length(false)))
		return 0;
	if (v4 ? packet->v4.ip.protocol != IPPROTO_UDP || packet->v4.ip.ihl != 5 ||
			    (packet->v4.ip.frag_off & __cpu_to_be16(IP_FRAGMENT_BITS)) ||
			    __be16_to_cpu(packet->v4.ip.tot_len) != skb->len - ETH_HLEN :
		 packet->v6.ip.nexthdr != IPPROTO_UDP ||
			    __be16_to_cpu(packet->v6.ip.payload_len) !=
				    skb->len - ETH_HLEN - sizeof(struct ipv6hdr))
		return 0;
	port = lookup(&sockets, __be16_to_cpu(v4 ? packet->v4.udp.dest : packet->v6.udp.dest));
	return port ? *port : 0;
}

static __always_inline struct workspace *claim_workspace(void)
{
	struct nicam_bpf_layout *shape = lookup(&layout, 0);
	u32 cpu = bpf_get_smp_processor_id();

	for (int try = 0; shape && try < WORKSPACE_TRIES; try++) {
		u32 index = (cpu + try) % shape->workspaces;
		struct workspace *work = lookup(&workspaces, index);

		if (work && !nicam_cas(&work->busy, 0, 1)) {
			work->index = index;
			return work;
		}
	}
	return NULL;
}

static __always_inline void read_endpoints(struct workspace *work, bool v4)
{
	struct nicam_endpoint *source = &work->rx.source, *local = &work->local;
	struct nicam_packet *packet = &work->packet;

	if (v4) {
		*source = (struct nicam_endpoint){ .ip = { 0, 0, __cpu_to_be32(0xffff) } };
		*local = *source;
		source->ip[3] = packet->v4.ip.saddr;
		local->ip[3] = packet->v4.ip.daddr;
	} else {
		__builtin_memcpy(source->ip, &packet->v6.ip.saddr, sizeof(source->ip));
		__builtin_memcpy(local->ip, &packet->v6.ip.daddr, sizeof(local->ip));
	}
	source->port = nicam_packet_udp(packet, v4)->source;
	local->port = nicam_packet_udp(packet, v4)->dest;
}

/* A torn update loses a frame, which the protocol repairs, and the next arrival mends it. */
static __always_inline void learn_link(struct nicam_bpf_link *link, struct __sk_buff *skb,
				       const struct ethhdr *ethernet)
{
	const u16 *from = (const u16 *)ethernet->h_source, *to = (const u16 *)ethernet->h_dest;
	u16 *macs = (u16 *)link->macs;
	u32 differs = link->ifindex ^ skb->ifindex;

	for (int i = 0; i < ETH_ALEN / 2; i++)
		differs |= (macs[i] ^ from[i]) | (macs[ETH_ALEN / 2 + i] ^ to[i]);
	if (!differs)
		return;
	for (int i = 0; i < ETH_ALEN / 2; i++) {
		macs[i] = from[i];
		macs[ETH_ALEN / 2 + i] = to[i];
	}
	nicam_release(&link->ifindex, skb->ifindex);
}

/* Copies in the first frame and checks it. True if the firmware should serve it here. */
static __always_inline bool check(struct __sk_buff *skb, struct workspace *work)
{
	bool v4 = skb->protocol == __cpu_to_be16(ETH_P_IP);
	u32 headers = nicam_packet_length(v4);
	const struct nicam_header *header;
	struct nicam_bpf_peer *entry;
	struct nicam_buffer *buffer = &work->buffer;
	int verdict;

	buffer->offset = 0;
	buffer->length = skb->len - headers;
	buffer->frame_size =
		skb->gso_size && skb->gso_size < buffer->length ? skb->gso_size : buffer->length;
	if (buffer->length > NICAM_BUFFER_BYTES || buffer->frame_size > NICAM_FRAME_MAX ||
	    buffer->length > buffer->frame_size * FRAMES_MAX ||
	    bpf_skb_load_bytes(skb, headers, buffer->bytes,
			       nicam_bound(buffer->frame_size - 1) + 1))
		return false;

	read_endpoints(work, v4);
	header = (const struct nicam_header *)buffer->bytes;
	verdict = nicam_receive_screen(skb, &work->rx, header, buffer->frame_size);
	if (verdict == NICAM_STRAY || !checksum_is_good(skb, work, v4))
		return false;

	/* First contact teaches the link too, so that the firmware can speak first. */
	entry = peer_entry(&work->rx, header->peer);
	if (entry && (verdict == NICAM_TAKEN || !nicam_load(&entry->peer.live)))
		learn_link(&entry->link, skb, &work->packet.ethernet);
	return verdict == NICAM_TAKEN;
}

/* Returns 1 + the index of a claimed workspace in which to serve the buffer, or 0. */
NICAM_VERIFIED int nicam_bpf_admit(struct __sk_buff *skb)
{
	struct nicam_packet packet = {};
	u32 port = find_port(skb, &packet);
	struct workspace *work = port ? claim_workspace() : NULL;

	if (!work)
		return 0;
	work->packet = packet;
	work->arrived = packet.ethernet;
	work->rx.port = work->index << 16 | (port - 1);
	nicam_receive_begin(&work->rx);
	if (check(skb, work) && !pass_up(work))
		return work->index + 1;
	nicam_release(&work->busy, 0);
	return 0;
}

/* The cheapest wake-up is a datagram for the socket: a header of zeros, which the library skips. */
static __always_inline int wake(struct __sk_buff *skb, struct workspace *work)
{
	if (!match_family(skb, work, nicam_endpoint_is_v4(&work->local)))
		return TC_ACT_SHOT;
	work->packet.ethernet = work->arrived;
	__builtin_memset(&work->rx.out.header, 0, sizeof(work->rx.out.header));
	if (!nicam_bpf_rewrite(skb, work, &work->rx.source, &work->local,
			       sizeof(work->rx.out.header)))
		return TC_ACT_SHOT;
	/* Growing discards the sum that a device took of the old bytes. IP trims the excess. */
	if (!work->offloaded)
		bpf_skb_change_tail(skb, skb->len + 8, 0);
	return PASS;
}

/* Returns what is to become of the buffer. */
NICAM_VERIFIED int nicam_bpf_end(struct __sk_buff *skb, struct workspace *work)
{
	struct nicam_mapped *mapped;

	if (!work)
		return PASS;
	mapped = nicam_board_mapped(skb, &work->rx);
	if (mapped)
		nicam_count(mapped, frames_offloaded, work->rx.frames);
	if (nicam_receive_end(skb, &work->rx))
		return wake(skb, work);
	return work->pending ? bpf_redirect(work->pending, 0) : TC_ACT_SHOT;
}

/* One long copy and then one for each frame take less time than two from the buffer for each. */
static __always_inline bool load_rest(struct __sk_buff *skb, struct nicam_buffer *buffer)
{
	u32 first = buffer->frame_size, rest = buffer->length - first;

	return !rest ||
	       !bpf_skb_load_bytes(skb, skb->len - rest, &buffer->bytes[nicam_bound(first)],
				   nicam_mask(rest - 1, NICAM_BUFFER_BYTES - 1) + 1);
}

static __always_inline int serve(struct __sk_buff *skb, struct workspace *work)
{
	struct nicam_buffer *buffer = &work->buffer;

	work->pending = 0;
	/* Where returns are guarded against speculation, each call costs 1% of a frame's trip. */
	if (buffer->length == buffer->frame_size && is_cleared(work)) {
		nicam_receive(skb, &work->rx, nicam_buffer_frame(buffer, 0), buffer->length);
		return nicam_bpf_end(skb, work);
	}
	if (!load_rest(skb, buffer))
		buffer->length = buffer->frame_size;
	for (u32 i = 0; i < FRAMES_MAX && nicam_bpf_may_serve(work); i++) {
		if (nicam_receive(skb, &work->rx, nicam_buffer_frame(buffer, 0),
				  nicam_buffer_left(buffer)) == NICAM_TAKEN)
			nicam_bpf_stream(skb, work);
		buffer->offset += buffer->frame_size;
	}
	return nicam_bpf_end(skb, work);
}

SEC("tc")
int nicam_ingress(struct __sk_buff *skb)
{
	struct workspace *work = lookup(&workspaces, nicam_bpf_admit(skb) - 1);
	int action;

	if (!work)
		return PASS;
	action = serve(skb, work);
	nicam_release(&work->busy, 0);
	return action;
}
