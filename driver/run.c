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
#include "segment.h"
#include "trace.h"

/* In a shorter frame, a second copy costs less than it takes to avoid one. */
#define DIRECT_BYTES_MIN 512

/* A CPU's own. All ports share it. */
struct workspace {
	spinlock_t lock; /* Held for a run. Only nicam_run_barrier() contends for it. */
	struct nicam_rx rx;
	struct nicam_frame bounce;
	struct sk_buff *skb;
	u32 direct; /* If not 0, where in skb the data of bounce's put is. It was not copied. */
	bool fed_back;
	bool more_gets; /* The latest frame says that more requests follow at once. */
};

static_assert(sizeof(struct workspace) <= PCPU_MIN_UNIT_SIZE);

static struct workspace __percpu *workspaces;

int __init nicam_run_init(void)
{
	int cpu;

	workspaces = alloc_percpu(struct workspace);
	if (!workspaces)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		spin_lock_init(&per_cpu_ptr(workspaces, cpu)->lock);
	return 0;
}

void nicam_run_exit(void)
{
	free_percpu(workspaces);
}

/* A grace period would do, but takes milliseconds, and programs register a buffer for one use. */
void nicam_run_barrier(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct workspace *workspace = per_cpu_ptr(workspaces, cpu);

		spin_lock_bh(&workspace->lock);
		spin_unlock_bh(&workspace->lock);
	}
}

bool nicam_board_write(struct nicam_port *port, struct nicam_rx *rx, u64 address, const void *from,
		       u32 length)
{
	struct workspace *workspace = container_of(rx, struct workspace, rx);
	void *to = nicam_segment_find(port, address, length);

	if (!to)
		return false;
	if (workspace->direct && from == &workspace->bounce.bytes[NICAM_FRAME_HEAD])
		return !skb_copy_bits(workspace->skb, workspace->direct, to, length);
	memcpy(to, from, length);
	return true;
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

/*
 * True for a frame that is one put, and can no longer come to be held. Only
 * nicam_board_write() will then read past its head, so the rest may stay where it arrived.
 */
static bool goes_direct(struct nicam_port *port, struct workspace *workspace, u32 offset,
			u32 length)
{
	const struct nicam_header *header = &workspace->bounce.header;
	const struct nicam_op *op = (const void *)(header + 1);
	struct nicam_peer *peer;

	if (length <= DIRECT_BYTES_MIN ||
	    skb_copy_bits(workspace->skb, offset, &workspace->bounce, NICAM_FRAME_HEAD))
		return false;
	peer = nicam_board_peer(port, &workspace->rx, header->peer);
	return peer && header->type == NICAM_FRAME_DATA && !(header->flags & NICAM_FLAG_LANE) &&
	       op->code == NICAM_OP_PUT && nicam_pad(op->length) == length - NICAM_FRAME_HEAD &&
	       header->seq == nicam_load(&peer->lanes[NICAM_LANE_REQUEST].next);
}

/* Only the linear part is used in place: the pages may be a local sender's, and still change. */
static const struct nicam_frame *stable_frame(struct nicam_port *port, struct workspace *workspace,
					      u32 offset, u32 length)
{
	const struct sk_buff *skb = workspace->skb;
	const void *data = skb->data + offset;

	workspace->direct = 0;
	if (offset + length <= skb_headlen(skb) && IS_ALIGNED((unsigned long)data, 8))
		return data;
	if (goes_direct(port, workspace, offset, length))
		workspace->direct = offset + NICAM_FRAME_HEAD;
	else if (skb_copy_bits(skb, offset, &workspace->bounce, length))
		return NULL;
	return &workspace->bounce;
}

/* The library serves the schedules that could not be pinned. */
static bool is_unpinned_signal(struct nicam_port *port, struct nicam_rx *rx,
			       const struct nicam_header *header, u32 length)
{
	const struct nicam_signal *signal = (const void *)(header + 1);

	return nicam_receive_screen(port, rx, header, length) == NICAM_TAKEN &&
	       header->type == NICAM_FRAME_SIGNAL && length > sizeof(*header) &&
	       !nicam_segment_find(port, signal->address, 1);
}

/* A sender flags the last of a batch of requests. */
static bool promises_more(const struct nicam_header *header)
{
	return header->type == NICAM_FRAME_DATA &&
	       (header->flags & (NICAM_FLAG_FETCH | NICAM_FLAG_ACK_NOW)) == NICAM_FLAG_FETCH;
}

/* The library reports these, since they come from a member of the job. */
static bool is_other_version(const struct nicam_port *port, const struct nicam_header *header,
			     u32 length)
{
	return length >= offsetofend(struct nicam_header, key) && header->key == port->state->key &&
	       header->version != NICAM_WIRE_VERSION;
}

/* True if the frame is for the library. */
static bool take_frame(struct nicam_port *port, struct workspace *workspace, u32 offset, u32 length)
{
	const struct nicam_frame *frame = NULL;
	int verdict = NICAM_STRAY;

	if (length <= NICAM_FRAME_MAX)
		frame = stable_frame(port, workspace, offset, length);
	if (frame)
		verdict = nicam_receive(port, &workspace->rx, frame, length);
	if (verdict != NICAM_STRAY) {
		trace_nicam_receive(port->id, &frame->header, length, verdict, workspace->direct);
		workspace->more_gets = promises_more(&frame->header);
		return verdict == NICAM_CONTACT;
	}
	if (frame && is_unpinned_signal(port, &workspace->rx, &frame->header, length))
		return true;

	trace_nicam_stray(port->id, &workspace->rx.source, length);
	nicam_count(&port->user->mapped, strays, 1);
	return frame && is_other_version(port, &frame->header, length);
}

static void end_run(struct nicam_port *port, struct workspace *workspace)
{
	nicam_count(&port->user->mapped, frames_offloaded, workspace->rx.frames);
	if (nicam_receive_end(port, &workspace->rx))
		nicam_port_wake(port);
	if (!workspace->more_gets)
		nicam_answers_flush(port);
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
	spin_lock(&workspace->lock);
	read_source(&workspace->rx.source, skb);
	workspace->skb = skb;
	workspace->fed_back = false;
	nicam_receive_begin(&workspace->rx);
	do {
		if (take_frame(port, workspace, offset, min(stride, skb->len - offset)))
			for_library = true;
		offset += stride;
	} while (offset < skb->len);

	if (workspace->rx.frames)
		end_run(port, workspace);
	spin_unlock(&workspace->lock);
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
