// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <string.h>

#include "../slot.h"
#include "completion.h"
#include "pin.h"
#include "rdma.h"
#include "work.h"

struct move {
	struct nicam_verbs *verbs;
	struct nicam_link *link;
	struct nicam_transfer *transfer;
	struct nicam_listing listing;
	struct nicam_pin *pin; /* Holds the transfer's own buffer, or is NULL. */
};

/* From here on, nicam_quiet() waits for the open run. */
static void list_run(struct nicam_port *port, struct nicam_link *link, struct nicam_pending *owner)
{
	struct nicam_queue *queue = &link->conn->queues[NICAM_LANE_REQUEST];

	nicam_pending_add(&port->outbox, &link->open->pending, queue, owner);
	queue->runs++;
}

/* A rank that has been calling quiet is likely to do so again. */
static bool expects_quiet(const struct nicam_port *port, const struct nicam_link *link)
{
	return link->conn->queues[NICAM_LANE_REQUEST].quiets_seen != port->outbox.quiets;
}

static inline void add_inline(struct nicam_verbs *verbs, struct nicam_link *link, u64 address,
			      const void *from, size_t length)
{
	const struct nicam_listing *listing = &nicam_lease_place(link, address)->listing;
	struct nicam_draft *draft = nicam_work_add(verbs, link, IBV_WR_RDMA_WRITE,
						   link->fence | IBV_SEND_INLINE, length);

	nicam_draft_aim(draft, address + listing->shift, listing->rkey);
	memcpy(draft->bytes, from, length);
	verbs->last_write = draft;
	verbs->stats.rdma_writes++;
}

static __attribute__((noinline)) bool put_any(struct nicam_port *port, struct nicam_link *link,
					      u64 address, const void *from, size_t length)
{
	struct nicam_verbs *verbs = nicam_verbs_of(port);
	bool last = false;

	if (!nicam_lease_is_current(nicam_lease_place(link, address)) ||
	    !nicam_work_begin(verbs, link))
		return false;
	if (!link->open->pending.queue) {
		nicam_store(&port->outbox.issued, port->outbox.issued + 1);
		list_run(port, link, NULL);
		last = expects_quiet(port, link);
	}
	add_inline(verbs, link, address, from, length);
	port->outbox.unrung++;
	nicam_work_end(verbs, link, last);
	nicam_work_note_midway(verbs, link);
	return true;
}

/*
 * A word in the middle of a run needs no call, and so saves no register. The put
 * that began the run has asked for a doorbell, which has not rung since.
 */
bool nicam_rdma_put_inline(struct nicam_port *port, struct nicam_conn *conn, u64 address,
			   const void *from, size_t length)
{
	struct nicam_verbs *verbs = nicam_verbs_of(port);
	struct nicam_link *link = conn->link;
	const struct nicam_lease *lease;

	if (unlikely(!link || conn->queues[NICAM_LANE_REQUEST].slots))
		return false;
	lease = nicam_lease_place(link, address);
	if (unlikely(address < lease->listing.first || address + length > lease->listing.end))
		return false;
	if (length != sizeof(u64) || lease->expires != NICAM_NEVER ||
	    (uintptr_t)verbs->next_draft >= (uintptr_t)link->midway_until)
		return put_any(port, link, address, from, length);
	add_inline(verbs, link, address, from, sizeof(u64));
	link->run_left--;
	return true;
}

/* The card works on the caller's own buffer, which is not free until it has finished. */
static void lend_buffer(struct move *move, const void *bytes)
{
	struct nicam_receipt *receipt = move->link->open;

	nicam_draft_use(nicam_work_last(move->verbs), bytes, move->pin->mr);
	receipt->pin = move->pin;
	move->pin->users++;
}

static void hold_request(struct move *move)
{
	move->link->open->request = move->transfer->request;
	nicam_request_hold(move->transfer->request);
}

/* These two return whether the request must end its run. */
static bool add_write(struct move *move, u32 length)
{
	const u8 *from = move->transfer->from + move->transfer->done;
	struct nicam_verbs *verbs = move->verbs;
	struct nicam_link *link = move->link;

	verbs->last_write = verbs->next_draft;
	verbs->stats.rdma_writes++;
	if (!move->pin)
		return nicam_work_add_copy(verbs, link, IBV_WR_RDMA_WRITE, from, length);
	nicam_work_add(verbs, link, IBV_WR_RDMA_WRITE, link->fence, length);
	lend_buffer(move, from);
	hold_request(move);
	return true;
}

/* A read may see what a later write or frame does, unless that one is fenced. */
static bool add_read(struct move *move, u32 length)
{
	u8 *to = (u8 *)move->transfer->to + move->transfer->done;
	struct nicam_receipt *receipt = move->link->open;
	struct nicam_verbs *verbs = move->verbs;
	struct nicam_draft *draft = nicam_work_add(verbs, move->link, IBV_WR_RDMA_READ, 0, length);

	if (move->pin) {
		lend_buffer(move, to);
	} else {
		nicam_draft_use(draft, receipt->buffer, verbs->card.buffers_mr);
		receipt->to = to;
		receipt->length = length;
	}
	receipt->kind = NICAM_RECEIPT_GET;
	hold_request(move);
	move->link->reads++;
	move->link->fence = IBV_SEND_FENCE;
	verbs->stats.rdma_reads++;
	return true;
}

static int add_pieces(struct move *move, struct nicam_pending *owner)
{
	struct nicam_transfer *transfer = move->transfer;
	struct nicam_verbs *verbs = move->verbs;
	struct nicam_link *link = move->link;
	struct nicam_port *port = verbs->port;
	u32 most = move->pin ? verbs->card.device.port.max_msg_sz : NICAM_VERBS_FRAME;

	while (transfer->done < transfer->length) {
		u32 length = nicam_min(transfer->length - transfer->done, most);
		bool last;

		if (!nicam_work_begin(verbs, link))
			return link->error ?: -EAGAIN;
		if (!link->open->pending.queue)
			list_run(port, link, owner);
		last = transfer->code == NICAM_OP_PUT ? add_write(move, length) :
							add_read(move, length);
		nicam_draft_aim(nicam_work_last(verbs),
				transfer->address + transfer->done + move->listing.shift,
				move->listing.rkey);
		transfer->done += length;
		port->outbox.unrung++;
		nicam_work_end(verbs, link,
			       last || link->open->pending.order <= port->outbox.hurried);
		/* The card should be busy with one piece while the next is copied. */
		if (length >= NICAM_VERBS_FRAME)
			nicam_work_ring(verbs);
	}
	return 0;
}

/*
 * The card would overtake frames that the peer's firmware has yet to apply. A
 * small transfer joins them, and a large one waits for their acknowledgement.
 */
static int follow_frames(struct nicam_port *port, struct nicam_queue *queue,
			 const struct nicam_transfer *transfer)
{
	if (transfer->length <= NICAM_VERBS_FRAME)
		return NICAM_BY_FRAME;
	nicam_slot_close(port, queue, 0);
	nicam_slot_post(port, queue, NULL, NICAM_COMMAND_HURRY);
	return -EAGAIN;
}

int nicam_rdma_move(struct nicam_port *port, struct nicam_queue *queue,
		    struct nicam_transfer *transfer, struct nicam_pending *owner)
{
	struct move move = { nicam_verbs_of(port), queue->conn->link, transfer, {}, NULL };
	const struct nicam_listing *listing;

	if (queue->slots)
		return follow_frames(port, queue, transfer);
	/* A backlog is moved just after a poll, and a caller's burst might never make one. */
	if (!owner && move.link->receipt_count >= move.verbs->card.link_receipts) {
		nicam_work_ring(move.verbs);
		nicam_completions_take(port, nicam_now());
	}
	if (move.link->error)
		return move.link->error;
	listing = nicam_lease_get(move.verbs, move.link, transfer->address,
				  owner ? owner->order : port->outbox.issued);
	if (!listing)
		return -EAGAIN;
	/* The firmware's refusal is gentler than the card's, which ends the connection. */
	if (transfer->address < listing->first || transfer->address > listing->end ||
	    transfer->length > listing->end - transfer->address)
		return NICAM_BY_FRAME;

	move.listing = *listing;
	if (transfer->length > NICAM_VERBS_FRAME && !transfer->borrowed)
		move.pin = nicam_pin_find(
			move.verbs, transfer->code == NICAM_OP_PUT ? transfer->from : transfer->to,
			transfer->length);
	return add_pieces(&move, owner);
}
