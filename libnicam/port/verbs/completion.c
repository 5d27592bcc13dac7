// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <string.h>

#include "../hosted.h"
#include "../slot.h"
#include "completion.h"
#include "link.h"
#include "pin.h"
#include "work.h"

static void end_run(struct nicam_verbs *verbs, struct nicam_link *link, int status)
{
	struct nicam_receipt *receipt = STAILQ_FIRST(&link->receipts);
	struct nicam_port *port = verbs->port;

	STAILQ_REMOVE_HEAD(&link->receipts, link);
	link->silent_since = 0;
	if (receipt->kind == NICAM_RECEIPT_GET && !--link->reads)
		link->fence = 0;
	else if (receipt->kind == NICAM_RECEIPT_LEASE && !status)
		nicam_lease_arrived(link, receipt->buffer);
	else if (receipt->kind == NICAM_RECEIPT_NAP)
		port->events |= NICAM_EVENT_MEMORY;
	if (receipt->to && !status)
		memcpy(receipt->to, receipt->buffer, receipt->length);
	if (receipt->pin)
		receipt->pin->users--;

	if (receipt->pending.queue) {
		if (status)
			nicam_conn_fail(port, link->conn, status);
		nicam_request_release(receipt->request, status);
		receipt->pending.queue->runs--;
		nicam_pending_remove(&port->outbox, &receipt->pending);
		port->events |= NICAM_EVENT_SENT;
		nicam_note_activity(port);
	}
	nicam_work_retire(verbs, link, receipt);
}

/* A port without a job outlives its peers, and minds only if an operation needed one. */
static void end_broken_links(struct nicam_verbs *verbs)
{
	struct nicam_port *port = verbs->port;
	struct nicam_link *link;

	verbs->has_broken_link = false;
	LIST_FOREACH(link, &verbs->links, all_link) {
		if (!link->error)
			continue;
		while (!STAILQ_EMPTY(&link->receipts))
			end_run(verbs, link, link->error);
		if (link->conn->state == NICAM_CONN_LIVE)
			nicam_tx_fail(&port->tx, &link->conn->tx, link->error);
		if (port->in_job)
			nicam_conn_fail(port, link->conn, link->error);
	}
}

/* A card that refuses a peer's write or read fails its own queue pair too, and flushes it. */
static int diagnose(struct nicam_verbs *verbs, struct nicam_link *link, enum ibv_wc_status status)
{
	const char *device = nicam_device_name(&verbs->card.device);
	char gid[INET6_ADDRSTRLEN];

	if (status == IBV_WC_REM_ACCESS_ERR)
		return nicam_explain(
			&link->reason, -EFAULT,
			"its card refused an operation; was the memory freed, or has the process ended?");
	if (status == IBV_WC_WR_FLUSH_ERR)
		return -ECONNABORTED;
	if (status != IBV_WC_RETRY_EXC_ERR)
		return nicam_explain(&link->reason, -EIO, "%s reports: %s", device,
				     nicam_ib.ibv_wc_status_str(status));
	return nicam_explain(
		&link->reason, -ETIMEDOUT,
		"%s gets no answer from %s; has the process ended, or is its link down?", device,
		inet_ntop(AF_INET6, &link->pair.theirs.gid, gid, sizeof(gid)));
}

static void take_sent(struct nicam_verbs *verbs, const struct ibv_wc *completion)
{
	struct nicam_link *link = (struct nicam_link *)(uintptr_t)completion->wr_id;

	verbs->stats.completions++;
	if (link->error)
		return;
	if (likely(completion->status == IBV_WC_SUCCESS))
		end_run(verbs, link, 0);
	else
		nicam_work_break(verbs, link, diagnose(verbs, link, completion->status));
}

static struct nicam_link *sender_of(struct nicam_port *port, const struct ibv_wc *completion,
				    u32 index)
{
	struct nicam_conn *conn = index < port->peer_count ? port->entries[index].conn : NULL;

	if (conn && conn->link && conn->link->pair.ours.qp == completion->qp_num)
		return conn->link;
	nicam_count(port->mapped, strays, 1);
	return NULL;
}

static void take_wake_up(struct nicam_verbs *verbs, const struct ibv_wc *completion)
{
	struct nicam_port *port = verbs->port;
	struct nicam_link *link = sender_of(port, completion, ntohl(completion->imm_data));

	if (!link)
		return;
	nicam_link_unwarn(verbs, link);
	nicam_fetch_and(&port->mapped->armed, ~NICAM_EVENT_MEMORY);
	port->events |= NICAM_EVENT_MEMORY;
	verbs->stats.wake_ups++;
}

static void take_frame(struct nicam_verbs *verbs, const struct ibv_wc *completion, u64 now)
{
	const struct nicam_frame *frame =
		(void *)nicam_card_buffer(&verbs->card, completion->wr_id);
	struct nicam_link *link = sender_of(verbs->port, completion, frame->header.peer);

	if (link)
		nicam_hosted_serve(verbs->port, &link->conn->path.remote, frame,
				   completion->byte_len, now);
}

static void read_queue(struct nicam_verbs *verbs)
{
	int count = ibv_poll_cq(verbs->card.cq, NICAM_COMPLETIONS_AT_ONCE, verbs->completions);

	verbs->unread = count > 0 ? count : 0;
}

/* After an error, only wr_id says what kind of request it was: a buffer's number, or a link. */
static void take_unread(struct nicam_verbs *verbs, u64 now)
{
	u32 emptied[NICAM_COMPLETIONS_AT_ONCE], count = 0;
	struct nicam_port *port = verbs->port;
	int error;

	for (u32 i = 0; i < verbs->unread; i++) {
		const struct ibv_wc *completion = &verbs->completions[i];

		if (completion->wr_id >= NICAM_RECEIVES_MAX) {
			take_sent(verbs, completion);
			continue;
		}
		emptied[count++] = completion->wr_id;
		if (unlikely(completion->status != IBV_WC_SUCCESS))
			continue;
		if (completion->opcode == IBV_WC_RECV_RDMA_WITH_IMM)
			take_wake_up(verbs, completion);
		else
			take_frame(verbs, completion, now);
	}
	verbs->unread = 0;
	error = nicam_card_post_receives(&verbs->card, emptied, count);
	if (unlikely(error))
		nicam_port_fail(port, nicam_report(port, error, "%s takes no more buffers: %s",
						   nicam_device_name(&verbs->card.device),
						   strerror(-error)));
}

bool nicam_completions_take(struct nicam_port *port, u64 now)
{
	struct nicam_verbs *verbs = nicam_verbs_of(port);
	bool found;

	if (!verbs->unread)
		read_queue(verbs);
	found = verbs->unread;
	if (found)
		take_unread(verbs, now);
	if (unlikely(verbs->has_broken_link))
		end_broken_links(verbs);
	if (unlikely(!TAILQ_EMPTY(&verbs->parked)))
		nicam_links_unpark(verbs);
	if (!LIST_EMPTY(&verbs->unwarned) &&
	    unlikely(nicam_load(&port->mapped->armed) & NICAM_EVENT_MEMORY))
		nicam_links_warn(verbs);
	return found;
}

/* The card reports only what completes from now on. */
void nicam_completions_watch(struct nicam_port *port)
{
	struct nicam_verbs *verbs = nicam_verbs_of(port);

	port->board_unwatched = ibv_req_notify_cq(verbs->card.cq, 0);
	if (!verbs->unread)
		read_queue(verbs);
	if (verbs->unread)
		nicam_node_prod(port, port->node.index);
}

void nicam_completions_woken(struct nicam_port *port)
{
	struct ibv_cq *cq;
	void *context;

	if (!nicam_ib.ibv_get_cq_event(nicam_verbs_of(port)->card.channel, &cq, &context))
		nicam_ib.ibv_ack_cq_events(cq, 1);
	port->board_unwatched = true;
}
