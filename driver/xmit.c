// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * From frames to socket buffers. Nothing here waits or reports an error: a frame
 * that cannot leave is lost, and the protocol recovers it like any other.
 */
#include <linux/ipv6.h>
#include <linux/skbuff.h>
#include <linux/udp.h>
#include <net/dst.h>
#include <net/sock.h>

#include "firmware/board.h"
#include "peer.h"
#include "port.h"
#include "route.h"
#include "trace.h"
#include "xmit.h"

/* A larger payload goes in pages, so that no send needs a high-order allocation to succeed. */
#define LINEAR_MAX 2048

/* Enough for most routes. A multiple of 8, so that a receiver here can use the frame in place. */
#define HEADROOM ALIGN(LL_MAX_HEADER + sizeof(struct ipv6hdr) + sizeof(struct udphdr), 8)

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

bool nicam_xmit_append(struct sk_buff *skb, const void *data, u32 length)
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

struct sk_buff *nicam_xmit_alloc(u32 linear)
{
	struct sk_buff *skb = alloc_skb(HEADROOM + linear, GFP_ATOMIC | __GFP_NOWARN);

	if (skb)
		skb_reserve(skb, HEADROOM);
	return skb;
}

/* Like UDP itself, we leave no segmentation to IPsec. */
static bool route_takes(const struct nicam_route *route, struct sk_buff *skb)
{
	return !(skb_is_gso(skb) && dst_xfrm(route->dst)) &&
	       sk_wmem_alloc_get(route->sk) < READ_ONCE(route->sk->sk_sndbuf) &&
	       !skb_cow_head(skb, nicam_route_headroom(route));
}

void nicam_xmit_send(struct nicam_port *port, struct nicam_driver_peer *peer, struct sk_buff *skb,
		     u32 frame_size)
{
	u32 frames = DIV_ROUND_UP(skb->len, frame_size);
	struct nicam_route route;

	lockdep_assert_in_softirq();
	if (frames > 1) {
		skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
		skb_shinfo(skb)->gso_size = frame_size;
		skb_shinfo(skb)->gso_segs = frames;
	}

	rcu_read_lock();
	if (nicam_route_find(&route, port->socket->sk, peer))
		goto err_lost;
	WRITE_ONCE(peer->unsegmented, !!dst_xfrm(route.dst));
	if (!route_takes(&route, skb))
		goto err_route;

	trace_nicam_send(port->id, peer->tx.index, skb->len, frames);
	skb_set_owner_w(skb, route.sk);
	__this_cpu_write(sending, true);
	nicam_route_output(&route, skb);
	__this_cpu_write(sending, false);
	dst_release(route.dst);
	rcu_read_unlock();
	return;

err_route:
	dst_release(route.dst);
err_lost:
	rcu_read_unlock();
	kfree_skb(skb);
}

/* The frames are copied, because the rank can still write to its slots. */
static void send_together(struct nicam_port *port, struct nicam_driver_peer *peer,
			  struct nicam_tx_frame *const *frames, u32 count)
{
	u32 total = (count - 1) * frames[0]->length + frames[count - 1]->length;
	u32 linear = total <= LINEAR_MAX ? total : 0;
	struct sk_buff *skb = nicam_xmit_alloc(linear);

	if (!skb)
		return;
	for (u32 i = 0; i < count; i++) {
		if (linear) {
			skb_put_data(skb, frames[i]->data, frames[i]->length);
		} else if (!nicam_xmit_append(skb, frames[i]->data, frames[i]->length)) {
			kfree_skb(skb);
			return;
		}
	}
	nicam_xmit_send(port, peer, skb, frames[0]->length);
}

void nicam_xmit_frame(struct nicam_port *port, struct nicam_driver_peer *peer, void *data,
		      u32 length)
{
	struct nicam_tx_frame frame = { .data = data, .length = length };
	struct nicam_tx_frame *frames = &frame;

	send_together(port, peer, &frames, 1);
}

/* Every send takes the kernel's ordinary path, so a cautious one is no different. */
void nicam_board_transmit(struct nicam_port *port, struct nicam_tx_peer *tx,
			  struct nicam_tx_frame *const *frames, u32 count, bool cautious)
{
	struct nicam_driver_peer *peer = container_of(tx, struct nicam_driver_peer, tx);

	lockdep_assert_held(&port->queue.lock);
	for (u32 step, i = 0; i < count; i += step) {
		step = READ_ONCE(peer->unsegmented) ? 1 : count - i;
		send_together(port, peer, &frames[i], step);
	}
}
