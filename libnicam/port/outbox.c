// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* When frames leave, and what happens to transfers that cannot go yet. */
#include <stdlib.h>
#include <string.h>

#include "contact.h"
#include "local.h"
#include "meet.h"
#include "pack.h"
#include "slot.h"
#include "system_message.h"

/* An operation starts a burst if it follows a send by less than half the send's own time. */
#define BURST_GAP_MIN (2 * NICAM_MICROSECOND)
#define BURST_GAP_MAX (100 * NICAM_MICROSECOND)

void nicam_outbox_ring(struct nicam_port *port, u64 now)
{
	port->outbox.unrung = 0;
	port->board->doorbell(port, now);
}

void nicam_outbox_flush(struct nicam_port *port)
{
	struct nicam_outbox *outbox = &port->outbox;

	while (!TAILQ_EMPTY(&outbox->open))
		nicam_slot_close(port, TAILQ_FIRST(&outbox->open), 0);
	nicam_store(&outbox->holding, false);
	if (outbox->unrung)
		nicam_outbox_ring(port, nicam_now());
}

/*
 * From another node, a message to a NIC handler is complete when it has run. So is
 * a neighbour's.
 */
static void follow_nic_handlers(struct nicam_port *port)
{
	for (u32 i = 0; i < port->node.count + port->node.met; i++) {
		struct nicam_transfer end = { .code = NICAM_OP_END };

		if (nicam_swap(&port->node.neighbours[i].owes_runs, false))
			nicam_outbox_submit(port, port->node.neighbours[i].rank, NICAM_LANE_REQUEST,
					    &end, 1, true);
	}
}

static bool is_busy(const struct nicam_queue *queue)
{
	return queue->slots || queue->runs;
}

u64 nicam_outbox_hurry(struct nicam_port *port)
{
	struct nicam_outbox *outbox = &port->outbox;
	struct nicam_pending *pending;
	u64 before = outbox->hurried;

	if (unlikely(nicam_load(&port->node.owed_runs)) && nicam_swap(&port->node.owed_runs, false))
		follow_nic_handlers(port);
	pending = TAILQ_LAST(&outbox->pending, nicam_pending_list);
	outbox->hurried = outbox->issued;
	outbox->quiets++;
	while (pending && pending->order > before) {
		struct nicam_queue *queue = pending->queue;

		pending = TAILQ_PREV(pending, nicam_pending_list, link);
		if (queue->hurried == outbox->issued || !is_busy(queue) || queue->conn->error)
			continue;
		queue->hurried = outbox->issued;
		if (!queue->open)
			nicam_slot_post(port, queue, NULL, NICAM_COMMAND_HURRY);
	}
	nicam_outbox_flush(port);
	return outbox->issued;
}

static int send_remote(struct nicam_port *port, struct nicam_queue *queue,
		       struct nicam_transfer *transfer, struct nicam_pending *owner, bool system)
{
	int status = NICAM_BY_FRAME;

	if (port->board->move && !system &&
	    (transfer->code == NICAM_OP_PUT || transfer->code == NICAM_OP_GET))
		status = port->board->move(port, queue, transfer, owner);
	return status == NICAM_BY_FRAME ? nicam_pack(port, queue, transfer, owner, system) : status;
}

/* Returns 0 when the transfer needs no more, -EAGAIN if it must wait, or its error. */
static int advance(struct nicam_port *port, struct nicam_queue *queue,
		   struct nicam_transfer *transfer, struct nicam_pending *owner)
{
	struct nicam_conn *conn = queue->conn;
	int neighbour = port->entries[conn->index].neighbour;
	bool system = nicam_system_is_needed(port, neighbour, transfer);

	/* A peer that has refused an operation lives, and may be waiting for an answer. */
	if (unlikely(conn->error) && (queue->lane == NICAM_LANE_REQUEST || conn->error != -EFAULT))
		return conn->error;
	/* The library applies system messages later, and nothing may pass them. */
	if (unlikely(!STAILQ_EMPTY(&queue->unanswered)) && !system)
		return -EAGAIN;
	if (neighbour != NICAM_REMOTE && !system)
		return nicam_local_run(port, neighbour, queue->lane, transfer);
	if (likely(conn->state == NICAM_CONN_LIVE))
		return send_remote(port, queue, transfer, owner, system);
	nicam_contact_start(port, conn);
	return -EAGAIN;
}

static void count_backlog(struct nicam_port *port, struct nicam_queue *queue, int change)
{
	struct nicam_entry *entry = &port->entries[queue->conn->index];

	nicam_store(&port->outbox.backlog, port->outbox.backlog + change);
	nicam_release(&entry->backlog, entry->backlog + change);
}

static int add_to_backlog(struct nicam_port *port, struct nicam_queue *queue,
			  const struct nicam_transfer *transfer)
{
	struct nicam_outbox *outbox = &port->outbox;
	size_t copied = transfer->borrowed ? transfer->length : 0;
	struct nicam_waiting *waiting = malloc(sizeof(*waiting) + copied);

	if (!waiting)
		return -ENOMEM;
	waiting->transfer = *transfer;
	if (copied)
		waiting->transfer.from = memcpy(waiting->copy, transfer->from, copied);
	if (queue->lane == NICAM_LANE_REPLY)
		nicam_store(&outbox->copied_bytes, outbox->copied_bytes + copied);
	nicam_request_hold(transfer->request);

	nicam_pending_add(outbox, &waiting->pending, queue, NULL);
	if (STAILQ_EMPTY(&queue->backlog))
		TAILQ_INSERT_TAIL(&outbox->backlogged, queue, backlog_link);
	STAILQ_INSERT_TAIL(&queue->backlog, waiting, link);
	count_backlog(port, queue, 1);
	return 0;
}

static void pump_queue(struct nicam_port *port, struct nicam_queue *queue)
{
	struct nicam_outbox *outbox = &port->outbox;
	struct nicam_waiting *waiting;

	while ((waiting = STAILQ_FIRST(&queue->backlog))) {
		struct nicam_transfer *transfer = &waiting->transfer;
		size_t done = transfer->done;
		int status = advance(port, queue, transfer, &waiting->pending);

		if (status != -EAGAIN || transfer->done != done)
			nicam_note_activity(port);
		if (status == -EAGAIN && !queue->conn->error &&
		    nicam_meet_check(port, queue->conn->index))
			continue;
		if (status == -EAGAIN)
			return;
		/* It may have no request to tell, and nothing behind it may go in its place. */
		if (status)
			nicam_conn_fail(port, queue->conn, status);
		if (transfer->borrowed && queue->lane == NICAM_LANE_REPLY)
			nicam_store(&outbox->copied_bytes, outbox->copied_bytes - transfer->length);
		STAILQ_REMOVE_HEAD(&queue->backlog, link);
		count_backlog(port, queue, -1);
		nicam_request_release(transfer->request, status);
		nicam_pending_remove(outbox, &waiting->pending);
		port->events |= NICAM_EVENT_SENT;
		free(waiting);
	}
	TAILQ_REMOVE(&outbox->backlogged, queue, backlog_link);
}

void nicam_outbox_pump(struct nicam_port *port)
{
	struct nicam_queue *queue, *next;

	for (queue = TAILQ_FIRST(&port->outbox.backlogged); queue; queue = next) {
		next = TAILQ_NEXT(queue, backlog_link);
		pump_queue(port, queue);
		nicam_slot_close(port, queue, 0);
	}
	if (port->outbox.unrung)
		nicam_outbox_ring(port, nicam_now());
}

/* Nagle's rule would not do: on veth the acknowledgement arrives inside the send call. */
static bool is_alone(const struct nicam_outbox *outbox, const struct nicam_queue *queue)
{
	if (queue->waits_seen != nicam_load(&outbox->waits))
		return true;
	return !outbox->holding && nicam_now() > outbox->burst_until;
}

static void ring_alone(struct nicam_port *port)
{
	u64 start = nicam_now(), end;

	nicam_outbox_ring(port, start);
	end = nicam_now();
	port->outbox.burst_until =
		end + nicam_min(nicam_max((end - start) / 2, BURST_GAP_MIN), BURST_GAP_MAX);
}

void nicam_outbox_dispatch(struct nicam_port *port, struct nicam_queue *queue, bool urgent)
{
	struct nicam_outbox *outbox = &port->outbox;

	if (urgent || is_alone(outbox, queue)) {
		/* A rank that has been calling quiet is likely to do so again. */
		nicam_slot_close(port, queue,
				 queue->quiets_seen != outbox->quiets ? NICAM_COMMAND_HURRY : 0);
		queue->waits_seen = nicam_load(&outbox->waits);
		queue->quiets_seen = outbox->quiets;
		if (outbox->unrung)
			ring_alone(port);
		return;
	}
	nicam_store(&outbox->holding, true);
}

int nicam_outbox_submit(struct nicam_port *port, u32 peer, u32 lane,
			struct nicam_transfer *transfers, u32 count, bool urgent)
{
	struct nicam_conn *conn = nicam_conn_get(port, peer);
	struct nicam_outbox *outbox = &port->outbox;
	struct nicam_queue *queue;
	int status = 0;

	if (unlikely(!conn))
		return nicam_report(port, -ENOMEM, "no memory for a peer");
	queue = &conn->queues[lane];
	nicam_store(&outbox->issued, outbox->issued + 1);
	for (u32 i = 0; i < count && !status; i++) {
		status = STAILQ_EMPTY(&queue->backlog) ? advance(port, queue, &transfers[i], NULL) :
							 -EAGAIN;
		if (unlikely(status == -EAGAIN)) {
			status = add_to_backlog(port, queue, &transfers[i]);
			urgent = true;
		}
	}
	/* Part of the transfer may be on its way, so nothing later can be trusted to follow it. */
	if (unlikely(status == -ENOMEM ||
		     (status && port->entries[peer].neighbour == NICAM_REMOTE)))
		nicam_conn_fail(port, conn, status);

	nicam_pending_settle(outbox);
	if (!is_busy(queue))
		return status;
	if (unlikely(transfers->followed)) {
		queue->waits_seen = nicam_load(&outbox->waits);
		nicam_store(&outbox->holding, true);
	}
	nicam_outbox_dispatch(port, queue, urgent);
	return status;
}

void nicam_outbox_ping(struct nicam_port *port, u32 peer, struct nicam_transfer ping)
{
	struct nicam_conn *conn = port->entries[peer].conn;
	struct nicam_queue *queue = conn ? &conn->queues[NICAM_LANE_REPLY] : NULL;

	/* Once its frames are refused, a peer can answer nothing. */
	if (conn && nicam_load(&nicam_port_peer(port, peer)->refused))
		nicam_conn_fail(port, conn, -ECONNABORTED);
	else if (port->entries[peer].neighbour != NICAM_REMOTE && ping.code == NICAM_OP_END)
		nicam_meet_check(port, peer);
	else if (!queue || (!queue->slots && STAILQ_EMPTY(&queue->backlog)))
		nicam_outbox_submit(port, peer, NICAM_LANE_REPLY, &ping, 1, true);
}
