// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "firmware/apply.h"
#include "firmware/receive.h"
#include "hosted.h"
#include "local.h"
#include "slot.h"
#include "system_message.h"

#define HEADER_BYTES ((u32)sizeof(struct nicam_header))

static struct nicam_entry *entry_of(struct nicam_port *port, const struct nicam_queue *queue)
{
	return &port->entries[queue->conn->index];
}

static struct nicam_op *envelope(const struct nicam_slot *slot)
{
	return (struct nicam_op *)(slot->data + HEADER_BYTES);
}

void nicam_system_open(struct nicam_port *port, struct nicam_slot *slot)
{
	struct nicam_queue *queue = slot->pending.queue;
	struct nicam_entry *entry = entry_of(port, queue);
	struct nicam_outbox *outbox = &port->outbox;

	slot->length = NICAM_FRAME_HEAD;
	slot->system = true;
	slot->posted = true;
	slot->answered = false;
	if (TAILQ_EMPTY(&outbox->unanswered))
		nicam_store(&outbox->keepalive_at, nicam_now() + NICAM_KEEPALIVE);
	if (STAILQ_EMPTY(&queue->unanswered))
		TAILQ_INSERT_TAIL(&outbox->unanswered, queue, unanswered_link);
	STAILQ_INSERT_TAIL(&queue->unanswered, slot, unanswered_link);
	nicam_release(&entry->backlog, entry->backlog + 1);
}

/* Goes on from queue->undelivered, as far as the ring and the open frame allow. */
static void deliver(struct nicam_port *port, struct nicam_queue *queue)
{
	struct nicam_slot *slot = queue->undelivered;

	for (; slot && slot != queue->open; slot = STAILQ_NEXT(slot, unanswered_link)) {
		if (!queue->conn->error &&
		    !nicam_local_push(port, entry_of(port, queue)->neighbour, NICAM_RING_BACKGROUND,
				      envelope(slot), envelope(slot) + 1)) {
			queue->undelivered = slot;
			return;
		}
		slot->posted = false;
	}
	queue->undelivered = NULL;
	nicam_store(&port->outbox.backlog, port->outbox.backlog - 1);
}

void nicam_system_close(struct nicam_port *port, struct nicam_slot *slot)
{
	struct nicam_queue *queue = slot->pending.queue;
	u32 length = slot->length - NICAM_FRAME_HEAD;

	*envelope(slot) =
		(struct nicam_op){ .code = NICAM_OP_SYSTEM, .length = length, .total = length };
	if (entry_of(port, queue)->neighbour == NICAM_REMOTE || queue->undelivered)
		return;
	queue->undelivered = slot;
	nicam_store(&port->outbox.backlog, port->outbox.backlog + 1);
	deliver(port, queue);
}

static void finish_ready(struct nicam_port *port, struct nicam_queue *queue)
{
	struct nicam_entry *entry = entry_of(port, queue);
	struct nicam_outbox *outbox = &port->outbox;
	struct nicam_slot *slot;

	while ((slot = STAILQ_FIRST(&queue->unanswered))) {
		if (slot->posted || !(slot->answered || queue->conn->error))
			return;
		STAILQ_REMOVE_HEAD(&queue->unanswered, unanswered_link);
		nicam_slot_finish(port, slot, slot->answered ? slot->status : queue->conn->error,
				  envelope(slot), slot->length);
		nicam_release(&entry->backlog, entry->backlog - 1);
	}
	TAILQ_REMOVE(&outbox->unanswered, queue, unanswered_link);
	if (TAILQ_EMPTY(&outbox->unanswered))
		nicam_store(&outbox->keepalive_at, NICAM_NEVER);
}

void nicam_system_returned(struct nicam_port *port, struct nicam_slot *slot, int status)
{
	slot->posted = false;
	if (status)
		nicam_conn_fail(port, slot->pending.queue->conn, status);
	finish_ready(port, slot->pending.queue);
}

/*
 * The results land in the slot. The board may still repeat it, but the peer has
 * applied that frame, and looks no further than a duplicate's header.
 */
void nicam_system_answer(struct nicam_port *port, const struct nicam_record *record)
{
	struct nicam_conn *conn = port->entries[record->peer].conn;
	struct nicam_slot *slot =
		conn ? STAILQ_FIRST(&conn->queues[NICAM_LANE_REQUEST].unanswered) : NULL;
	u64 end = (u64)record->offset + record->length;

	while (slot && slot->answered)
		slot = STAILQ_NEXT(slot, unanswered_link);
	if (!slot || conn->error)
		return;
	if (end > port->frame_size - HEADER_BYTES) {
		nicam_conn_fail(port, conn, -EPROTO);
		return;
	}
	memcpy((u8 *)envelope(slot) + record->offset, record + 1, record->length);
	if (end < record->total)
		return;
	slot->answered = true;
	slot->status = -record->handler;
	slot->length = end;
	finish_ready(port, slot->pending.queue);
}

static void ping_peers(struct nicam_port *port, u64 now)
{
	struct nicam_queue *queue = TAILQ_FIRST(&port->outbox.unanswered);

	nicam_store(&port->outbox.keepalive_at, now + NICAM_KEEPALIVE);
	for (; queue; queue = TAILQ_NEXT(queue, unanswered_link)) {
		nicam_outbox_ping(port, queue->conn->index,
				  (struct nicam_transfer){ .code = NICAM_OP_END });
	}
}

void nicam_system_tend(struct nicam_port *port, u64 now)
{
	struct nicam_queue *queue, *next;

	if (port->outbox.keepalive_at <= now)
		ping_peers(port, now);
	for (queue = TAILQ_FIRST(&port->outbox.unanswered); queue; queue = next) {
		next = TAILQ_NEXT(queue, unanswered_link);
		if (queue->undelivered)
			deliver(port, queue);
		if (queue->conn->error)
			finish_ready(port, queue);
	}
}

void nicam_system_serve(struct nicam_port *port, const struct nicam_record *record)
{
	/* The firmware never looks at the header of a frame that it is asked to apply. */
	const struct nicam_frame *frame = (const void *)((const u8 *)(record + 1) - HEADER_BYTES);
	struct nicam_conn *conn = nicam_conn_get(port, record->peer);
	struct nicam_peer *scratch = &port->hosted->system_peer;
	struct nicam_rx *rx = &port->hosted->system_rx;
	struct nicam_transfer answer = { .code = NICAM_OP_SYSTEM,
					 .borrowed = true,
					 .from = &rx->out.bytes[HEADER_BYTES] };

	if (!conn) {
		nicam_port_fail(port, nicam_report(port, -ENOMEM, "no memory for a peer"));
		return;
	}
	nicam_receive_begin(rx);
	rx->peer = record->peer;
	rx->length = HEADER_BYTES + record->length;
	scratch->frame_size = NICAM_FRAME_MAX;
	if (!conn->refused && nicam_apply(port, rx, scratch, frame) != NICAM_APPLY_DONE) {
		conn->refused = true;
		nicam_count(port->mapped, refused, 1);
	}
	nicam_count(port->mapped, system_messages, 1);
	port->events |= rx->events;

	if (conn->refused)
		answer.detail = EFAULT;
	else
		answer.length = rx->out_length - HEADER_BYTES;
	nicam_outbox_submit(port, record->peer, NICAM_LANE_REPLY, &answer, 1, false);
}
