// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "slot.h"
#include "system_message.h"

/* A full window, and half as much again waiting behind it. */
#define QUEUE_SLOTS (NICAM_WINDOW * 3 / 2)

/* What a queue may have when few slots are left, so that stalled peers cannot take them all. */
#define SCARCE_QUEUE_SLOTS 2

/* Requests leave these for replies, which must always be able to move. */
#define REPLY_SLOTS 32

static void put_back(struct nicam_outbox *outbox, u32 index)
{
	outbox->free_slots[index / 64] |= 1ULL << index % 64;
	outbox->first_free_word = nicam_min(outbox->first_free_word, index / 64);
	nicam_store(&outbox->free_count, outbox->free_count + 1);
}

static struct nicam_slot *take_lowest(struct nicam_outbox *outbox)
{
	u64 *word;
	u32 bit;

	while (!*(word = &outbox->free_slots[outbox->first_free_word]))
		outbox->first_free_word++;
	bit = __builtin_ctzll(*word);
	*word &= *word - 1;
	nicam_store(&outbox->free_count, outbox->free_count - 1);
	return &outbox->slots[outbox->first_free_word * 64 + bit];
}

int nicam_outbox_start(struct nicam_port *port)
{
	struct nicam_outbox *outbox = &port->outbox;

	TAILQ_INIT(&outbox->pending);
	TAILQ_INIT(&outbox->open);
	TAILQ_INIT(&outbox->backlogged);
	TAILQ_INIT(&outbox->unanswered);
	outbox->slots = calloc(port->slot_count, sizeof(*outbox->slots));
	if (!outbox->slots)
		return -ENOMEM;
	for (u32 i = port->slot_count; i-- > 0;) {
		outbox->slots[i].data = port->slots + (size_t)i * port->frame_size;
		put_back(outbox, i);
	}
	return 0;
}

static void free_fetches(struct nicam_fetch *fetch)
{
	while (fetch) {
		struct nicam_fetch *next = fetch->next;

		free(fetch);
		fetch = next;
	}
}

void nicam_outbox_stop(struct nicam_port *port)
{
	struct nicam_outbox *outbox = &port->outbox;
	struct nicam_queue *queue;

	if (!outbox->slots)
		return;
	TAILQ_FOREACH(queue, &outbox->backlogged, backlog_link) {
		struct nicam_waiting *waiting;

		while ((waiting = STAILQ_FIRST(&queue->backlog))) {
			STAILQ_REMOVE_HEAD(&queue->backlog, link);
			free(waiting);
		}
	}
	for (u32 i = 0; i < port->slot_count; i++)
		free_fetches(outbox->slots[i].fetches);
	free_fetches(outbox->free_fetches);
	free(outbox->slots);
}

static bool may_take_slot(const struct nicam_port *port, const struct nicam_queue *queue)
{
	u32 free_count = port->outbox.free_count;

	if (free_count <= (queue->lane == NICAM_LANE_REPLY ? 0 : REPLY_SLOTS))
		return false;
	return queue->slots <
	       (free_count > port->slot_count / 4 ? QUEUE_SLOTS : SCARCE_QUEUE_SLOTS);
}

struct nicam_slot *nicam_slot_open(struct nicam_port *port, struct nicam_queue *queue,
				   struct nicam_pending *owner)
{
	struct nicam_outbox *outbox = &port->outbox;
	struct nicam_slot *slot;

	if (!may_take_slot(port, queue)) {
		/* Too few frames may be out for the window to ask for an acknowledgement. */
		if (queue->slots && queue->slots < QUEUE_SLOTS && !queue->starved)
			nicam_slot_post(port, queue, NULL, NICAM_COMMAND_HURRY);
		queue->starved = true;
		return NULL;
	}
	queue->starved = false;
	slot = take_lowest(outbox);
	slot->length = sizeof(struct nicam_header);
	slot->reply_length = 0;
	slot->nic_ops = 0;
	slot->hints = 0;
	slot->system = false;
	slot->last_fetch = &slot->fetches;

	nicam_pending_add(outbox, &slot->pending, queue, owner);
	queue->slots++;
	queue->open = slot;
	TAILQ_INSERT_TAIL(&outbox->open, queue, open_link);
	return slot;
}

void nicam_slot_post(struct nicam_port *port, struct nicam_queue *queue, struct nicam_slot *slot,
		     u16 flags)
{
	struct nicam_command command = { .peer = queue->conn->index,
					 .lane = queue->lane,
					 .flags = flags };

	if (slot && unlikely(slot->system))
		nicam_system_close(port, slot);
	if (unlikely(port->entries[command.peer].neighbour != NICAM_REMOTE))
		return;
	if (slot) {
		command.slot = slot - port->outbox.slots;
		command.length = slot->length;
		command.flags |= NICAM_COMMAND_SEND | slot->hints;
		if (slot->fetches && !slot->system)
			command.flags |= NICAM_COMMAND_FETCH;
		if (slot->nic_ops)
			command.flags |= NICAM_COMMAND_ALONE;
		if (slot->pending.order <= port->outbox.hurried)
			command.flags |= NICAM_COMMAND_HURRY;
	}
	port->outbox.unrung++;
	port->board->post(port, queue->conn, &command);
}

void nicam_slot_close(struct nicam_port *port, struct nicam_queue *queue, u16 flags)
{
	struct nicam_slot *slot = queue->open;

	if (!slot)
		return;
	queue->open = NULL;
	TAILQ_REMOVE(&port->outbox.open, queue, open_link);
	nicam_slot_post(port, queue, slot, flags);
}

static void take_result(struct nicam_port *port, const struct nicam_fetch *fetch, const u8 *result)
{
	if (fetch->token)
		port->outbox.answered(port, fetch->token, (const u64 *)result, fetch->length);
	else if (fetch->block)
		nicam_copy_blocks(fetch->to, fetch->stride, result, fetch->block, fetch->block,
				  fetch->length / fetch->block);
	else
		nicam_prefetch_after(memcpy(fetch->to, result, fetch->length), fetch->length);
}

static void finish_fetches(struct nicam_port *port, struct nicam_slot *slot, int status,
			   const u8 *reply)
{
	struct nicam_conn *conn = slot->pending.queue->conn;

	for (struct nicam_fetch *fetch = slot->fetches; fetch; fetch = fetch->next) {
		if (!status) {
			take_result(port, fetch, reply);
			reply += nicam_pad(fetch->length);
		}
		conn->tickets &= ~fetch->tickets;
		conn->gets -= !fetch->tickets;
		nicam_request_release(fetch->request, status);
	}
	conn->fetch_bytes -= slot->reply_length;
	port->outbox.fetch_bytes -= slot->reply_length;
	*slot->last_fetch = port->outbox.free_fetches;
	port->outbox.free_fetches = slot->fetches;
	slot->fetches = NULL;
}

void nicam_slot_finish(struct nicam_port *port, struct nicam_slot *slot, int status,
		       const void *reply, u32 length)
{
	struct nicam_outbox *outbox = &port->outbox;
	struct nicam_queue *queue = slot->pending.queue;

	if (!status && slot->fetches && length != slot->reply_length - sizeof(struct nicam_header))
		status = -EPROTO;
	if (unlikely(status))
		nicam_conn_fail(port, queue->conn, status);
	if (slot->fetches)
		finish_fetches(port, slot, status, reply);

	nicam_pending_remove(outbox, &slot->pending);
	queue->slots--;
	put_back(outbox, slot - outbox->slots);
	port->events |= NICAM_EVENT_SENT;
	nicam_note_activity(port);
}

void nicam_board_complete(struct nicam_port *port, u32 index, int status, const void *reply,
			  u32 length)
{
	struct nicam_slot *slot = &port->outbox.slots[index];

	if (unlikely(slot->system))
		nicam_system_returned(port, slot, status);
	else
		nicam_slot_finish(port, slot, status, reply, length);
}
