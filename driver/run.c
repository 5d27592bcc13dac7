// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One run of the receive half: from a socket buffer to frames, and what is due after them. */
#include <linux/ip.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/udp.h>
#include <net/ipv6.h>

#include "firmware/receive.h"
#include "handler.h"
#include "port.h"
#include "run.h"

/* A CPU's own, while softirqs are off. All ports share it. */
struct workspace {
	struct nicam_rx rx;
	struct nicam_frame bounce;
	struct sk_buff *skb;
	bool fed_back;
};

static_assert(sizeof(struct workspace) <= PCPU_MIN_UNIT_SIZE);

static struct workspace __percpu *workspaces;

int __init nicam_run_init(void)
{
	workspaces = alloc_percpu(struct workspace);
	return workspaces ? 0 : -ENOMEM;
}

void nicam_run_exit(void)
{
	free_percpu(workspaces);
}

bool nicam_board_feedback(struct nicam_port *port, struct nicam_rx *rx,
			  const struct nicam_frame *frame, u32 length)
{
	nicam_queue_feedback(port, rx->peer, &frame->header, length);
	container_of(rx, struct workspace, rx)->fed_back = true;
	return true;
}

void nicam_board_nic_run(struct nicam_port *port, struct nicam_rx *rx)
{
	nicam_handler_run(port, rx->handler, container_of(rx, struct workspace, rx)->skb);
}

static void read_source(struct nicam_endpoint *source, const struct sk_buff *skb)
{
	struct in6_addr address;

	if (ip_hdr(skb)->version == 4)
		ipv6_addr_set_v4mapped(ip_hdr(skb)->saddr, &address);
	else
		address = ipv6_hdr(skb)->saddr;
	memcpy(source->ip, &address, sizeof(source->ip));
	source->port = udp_hdr(skb)->source;
}

/* Only the linear part is used in place: the pages may be a local sender's, and still change. */
static const struct nicam_frame *stable_frame(struct workspace *workspace,
					      const struct sk_buff *skb, u32 offset, u32 length)
{
	const void *data = skb->data + offset;

	if (offset + length <= skb_headlen(skb) && IS_ALIGNED((unsigned long)data, 8))
		return data;
	return skb_copy_bits(skb, offset, &workspace->bounce, length) ? NULL : &workspace->bounce;
}

/* The library reports these, since they come from a member of the job. */
static bool is_other_version(const struct nicam_port *port, const struct nicam_header *header,
			     u32 length)
{
	return length >= offsetofend(struct nicam_header, key) && header->key == port->state->key &&
	       header->version != NICAM_WIRE_VERSION;
}

/* True if the frame is for the library. */
static bool take_frame(struct nicam_port *port, struct workspace *workspace,
		       const struct sk_buff *skb, u32 offset, u32 length)
{
	const struct nicam_frame *frame = NULL;
	int verdict = NICAM_STRAY;

	if (length <= NICAM_FRAME_MAX)
		frame = stable_frame(workspace, skb, offset, length);
	if (frame)
		verdict = nicam_receive(port, &workspace->rx, frame, length);
	if (verdict != NICAM_STRAY)
		return verdict == NICAM_CONTACT;

	nicam_count(&port->user->mapped, strays, 1);
	return frame && is_other_version(port, &frame->header, length);
}

static void end_run(struct nicam_port *port, struct workspace *workspace)
{
	nicam_count(&port->user->mapped, frames_offloaded, workspace->rx.frames);
	if (nicam_receive_end(port, &workspace->rx))
		nicam_port_wake(port);
	if (workspace->fed_back)
		nicam_queue_run(port);
}

/*
 * Early releases of 6.1 hand the hook a segmented or merged buffer whole. Later
 * kernels split it first, whatever the socket asks for.
 */
bool nicam_run_receive(struct nicam_port *port, struct sk_buff *skb)
{
	u32 stride = skb_is_gso(skb) ? skb_shinfo(skb)->gso_size : skb->len;
	struct workspace *workspace = this_cpu_ptr(workspaces);
	u32 offset = sizeof(struct udphdr);
	bool for_library = false;

	lockdep_assert_in_softirq();
	read_source(&workspace->rx.source, skb);
	workspace->skb = skb;
	workspace->fed_back = false;
	nicam_receive_begin(&workspace->rx);
	do {
		if (take_frame(port, workspace, skb, offset, min(stride, skb->len - offset)))
			for_library = true;
		offset += stride;
	} while (offset < skb->len);

	if (workspace->rx.frames)
		end_run(port, workspace);
	return for_library;
}

void nicam_run_farewell(struct nicam_port *port)
{
	for (u32 index = 0; index < port->peer_count; index++) {
		local_bh_disable();
		nicam_receive_farewell(port, &this_cpu_ptr(workspaces)->rx, index);
		local_bh_enable();
		cond_resched();
	}
}
