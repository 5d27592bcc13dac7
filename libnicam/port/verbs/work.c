// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "work.h"

/* What a link may have when few receipts are left, so that stalled peers cannot take them all. */
#define SCARCE_RECEIPTS 2

void nicam_work_start(struct nicam_verbs *verbs)
{
	struct nicam_card *card = &verbs->card;

	STAILQ_INIT(&verbs->free_receipts);
	TAILQ_INIT(&verbs->open);
	TAILQ_INIT(&verbs->parked);
	for (u32 i = 0; i < card->receipts; i++) {
		verbs->receipts[i].buffer = nicam_card_buffer(card, card->receives + i);
		STAILQ_INSERT_TAIL(&verbs->free_receipts, &verbs->receipts[i], link);
	}
	verbs->free_count = card->receipts;
	verbs->next_draft = verbs->drafts;
	for (struct nicam_draft *draft = verbs->drafts; draft < verbs->drafts + NICAM_RUN_MAX;
	     draft++) {
		draft->request.next = (void *)(draft + 1);
		draft->request.sg_list = &draft->place;
	}
}

/* An immediate value makes a completion at the peer, which a plain write does not. */
static void wake_peer(struct nicam_link *link, struct nicam_draft *write)
{
	link->nap_seen = nicam_load(link->nap);
	write->request.opcode = IBV_WR_RDMA_WRITE_WITH_IMM;
	write->request.imm_data = htonl(link->conn->index_there);
}

void nicam_work_ring(struct nicam_verbs *verbs)
{
	struct nicam_draft *end = verbs->next_draft;
	struct nicam_link *link = verbs->drafted;
	struct ibv_send_wr *refused;
	int error;

	if (end == verbs->drafts)
		return;
	if (unlikely(nicam_load(link->nap) != link->nap_seen) && verbs->last_write)
		wake_peer(link, verbs->last_write);
	/* Without a job, the peer may see a put and close, and could not answer for it later. */
	if (!verbs->port->in_job && link->open && link->open->pending.queue)
		nicam_work_end_run(verbs, link);
	end[-1].request.next = NULL;
	/* Some providers give the error a sign. */
	error = abs(ibv_post_send(link->pair.qp, &verbs->drafts->request, &refused));
	end[-1].request.next = (void *)end;
	verbs->next_draft = verbs->drafts;
	verbs->last_write = NULL;
	link->midway_until = NULL;
	verbs->stats.work_requests += end - verbs->drafts;
	nicam_count(verbs->port->mapped, doorbells, 1);
	if (unlikely(error) && !link->error)
		nicam_work_break(verbs, link,
				 nicam_explain(&link->reason, -error, "%s takes no work: %s",
					       nicam_device_name(&verbs->card.device),
					       strerror(error)));
}

static void turn_to(struct nicam_verbs *verbs, struct nicam_link *link)
{
	if (verbs->drafted == link)
		return;
	nicam_work_ring(verbs);
	verbs->drafted = link;
}

static void close_receipt(struct nicam_verbs *verbs, struct nicam_link *link)
{
	STAILQ_INSERT_TAIL(&link->receipts, link->open, link);
	link->open = NULL;
	link->midway_until = NULL;
	TAILQ_REMOVE(&verbs->open, link, open_link);
	verbs->open_count--;
}

void nicam_work_end_run(struct nicam_verbs *verbs, struct nicam_link *link)
{
	nicam_work_last(verbs)->request.send_flags |= IBV_SEND_SIGNALED;
	close_receipt(verbs, link);
}

/* If the run has been posted already, a write of nothing ends it. That needs no address. */
void nicam_work_signal(struct nicam_verbs *verbs, struct nicam_link *link)
{
	if (!link->open)
		return;
	turn_to(verbs, link);
	if (verbs->next_draft == verbs->drafts)
		nicam_work_add(verbs, link, IBV_WR_RDMA_WRITE, 0, 0);
	nicam_work_end(verbs, link, true);
}

bool nicam_work_make_room(struct nicam_verbs *verbs, struct nicam_link *link)
{
	u32 quarter = verbs->card.receipts / 4;

	if (!link->open) {
		if (link->error || !verbs->free_count ||
		    link->receipt_count >= (verbs->free_count > quarter ?
						    verbs->card.link_receipts :
						    SCARCE_RECEIPTS))
			return false;
		/* A run may stay open for ever, so only so many can. */
		if (verbs->open_count >= quarter)
			nicam_work_signal(verbs, TAILQ_FIRST(&verbs->open));
		link->open = STAILQ_FIRST(&verbs->free_receipts);
		STAILQ_REMOVE_HEAD(&verbs->free_receipts, link);
		verbs->free_count--;
		link->receipt_count++;
		link->run_left = verbs->card.run;
		TAILQ_INSERT_TAIL(&verbs->open, link, open_link);
		verbs->open_count++;
	}
	turn_to(verbs, link);
	return true;
}

bool nicam_work_add_copy(struct nicam_verbs *verbs, struct nicam_link *link,
			 enum ibv_wr_opcode opcode, const void *from, u32 length)
{
	bool fits = length <= verbs->card.inline_bytes;
	struct nicam_draft *draft = nicam_work_add(
		verbs, link, opcode, link->fence | (fits ? IBV_SEND_INLINE : 0), length);

	nicam_draft_use(draft, memcpy(fits ? draft->bytes : link->open->buffer, from, length),
			verbs->card.buffers_mr);
	return !fits;
}

/* The latest to be freed is the next to be used, while its buffer is in the cache. */
void nicam_work_retire(struct nicam_verbs *verbs, struct nicam_link *link,
		       struct nicam_receipt *receipt)
{
	*receipt = (struct nicam_receipt){ .buffer = receipt->buffer };
	STAILQ_INSERT_HEAD(&verbs->free_receipts, receipt, link);
	verbs->free_count++;
	link->receipt_count--;
}

void nicam_work_break(struct nicam_verbs *verbs, struct nicam_link *link, int error)
{
	if (link->error)
		return;
	link->error = error;
	if (link->open)
		close_receipt(verbs, link);
	if (verbs->drafted == link) {
		verbs->next_draft = verbs->drafts;
		verbs->last_write = NULL;
	}
	nicam_pair_flush(&link->pair);
	verbs->has_broken_link = true;
	nicam_node_prod(verbs->port, verbs->port->node.index);
}
