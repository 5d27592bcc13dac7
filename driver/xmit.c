// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * From frames to socket buffers. Nothing here waits or reports an error: a frame
 * that cannot leave is lost, and the protocol recovers it like any other.
 */
#include <linux/skbuff.h>
#include <linux/udp.h>
#include <net/dst.h>
#include <net/sock.h>

#include "firmware/board.h"
#include "peer.h"
#include "port.h"
#include "route.h"
#include "xmit.h"

/* A larger payload goes in pages, so that no send needs a high-order allocation to succeed. */
#define LINEAR_MAX 2048

static_assert(NICAM_BATCH_FRAMES <= UDP_MAX_SEGMENTS);

/* A CPU's own, while softirqs are off. */
static DEFINE_PER_CPU(struct page_frag, spare_page);
static DEFINE_PER_CPU(bool, sending);

bool nicam_xmit_is_active(void)
{
	return __this_cpu_read(sending);
}

void nicam_xmit_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct page *page = per_cpu(spare_page, cpu).page;

		if (page)
			put_page(page);
	}
}

static bool append_to_pages(struct sk_buff *skb, const void *data, u32 length)
{
	struct page_frag *spare = this_cpu_ptr(&spare_page);

	while (length) {
		int next = skb_shinfo(skb)->nr_frags;
		u32 step;

		if (!skb_page_frag_refill(1, spare, GFP_ATOMIC | __GFP_NOWARN))
			return false;
		step = min(length, spare->size - spare->offset);
		if (skb_can_coalesce(skb, next, spare->page, spare->offset)) {
			skb_coalesce_rx_frag(skb, next - 1, step, step);
		} else if (next < MAX_SKB_FRAGS) {
			get_page(spare->page);
			skb_add_rx_frag(skb, next, spare->page, spare->offset, step, step);
		} else {
			return false;
		}
		memcpy(page_address(spare->page) + spare->offset, data, step);
		spare->offset += step;
		data += step;
		length -= step;
	}
	return true;
}

/* The frames are copied, because the rank can still write to its slots. */
static struct sk_buff *build(const struct nicam_route *route, struct nicam_tx_frame *const *frames,
			     u32 count)
{
	u32 total = (count - 1) * frames[0]->length + frames[count - 1]->length;
	u32 headroom = nicam_route_headroom(route);
	u32 linear = total <= LINEAR_MAX ? total : 0;
	struct sk_buff *skb;

	skb = alloc_skb(headroom + linear + route->dst->dev->needed_tailroom,
			GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return NULL;
	skb_reserve(skb, headroom);

	for (u32 i = 0; i < count; i++) {
		if (linear) {
			skb_put_data(skb, frames[i]->data, frames[i]->length);
		} else if (!append_to_pages(skb, frames[i]->data, frames[i]->length)) {
			kfree_skb(skb);
			return NULL;
		}
	}
	if (count > 1) {
		skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
		skb_shinfo(skb)->gso_size = frames[0]->length;
		skb_shinfo(skb)->gso_segs = count;
	}
	return skb;
}

static void send_datagram(const struct nicam_route *route, struct nicam_tx_frame *const *frames,
			  u32 count)
{
	struct sk_buff *skb;

	if (sk_wmem_alloc_get(route->sk) >= READ_ONCE(route->sk->sk_sndbuf))
		return;
	skb = build(route, frames, count);
	if (!skb)
		return;
	skb_set_owner_w(skb, route->sk);

	__this_cpu_write(sending, true);
	nicam_route_output(route, skb);
	__this_cpu_write(sending, false);
}

static void send_frames(struct nicam_port *port, const struct nicam_driver_peer *peer,
			struct nicam_tx_frame *const *frames, u32 count)
{
	struct nicam_route route;

	lockdep_assert_in_softirq();
	rcu_read_lock();
	if (nicam_route_find(&route, port->socket->sk, peer))
		goto out;

	/* Like UDP itself, we leave no segmentation to IPsec. */
	if (dst_xfrm(route.dst)) {
		for (u32 i = 0; i < count; i++)
			send_datagram(&route, &frames[i], 1);
	} else {
		send_datagram(&route, frames, count);
	}
	dst_release(route.dst);
out:
	rcu_read_unlock();
}

/* Every send takes the kernel's ordinary path, so a cautious one is no different. */
void nicam_board_transmit(struct nicam_port *port, struct nicam_tx_peer *peer,
			  struct nicam_tx_frame *const *frames, u32 count, bool cautious)
{
	lockdep_assert_held(&port->queue.lock);
	send_frames(port, container_of(peer, struct nicam_driver_peer, tx), frames, count);
}

void nicam_board_send(struct nicam_port *port, struct nicam_rx *rx, u32 peer, u32 length)
{
	struct nicam_tx_frame frame = { .data = &rx->out, .length = length };
	struct nicam_tx_frame *frames = &frame;

	send_frames(port, nicam_peer_find(port, peer), &frames, 1);
}
