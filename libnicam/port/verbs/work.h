/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Work requests, from draft to completion. One is added in three steps:
 * nicam_work_begin(), nicam_work_add() and nicam_work_end().
 */
#ifndef NICAM_VERBS_WORK_H
#define NICAM_VERBS_WORK_H

#include "verbs.h"

void nicam_work_start(struct nicam_verbs *verbs);

/* Posts the drafts. */
void nicam_work_ring(struct nicam_verbs *verbs);

bool nicam_work_make_room(struct nicam_verbs *verbs, struct nicam_link *link);

/* False if the link must wait for a completion, or is broken. Otherwise link->open is set. */
static inline bool nicam_work_begin(struct nicam_verbs *verbs, struct nicam_link *link)
{
	return likely(verbs->drafted == link && link->open) || nicam_work_make_room(verbs, link);
}

/* The request names the draft's own bytes, which is right for inline data. */
static inline struct nicam_draft *nicam_work_add(struct nicam_verbs *verbs, struct nicam_link *link,
						 enum ibv_wr_opcode opcode, u32 flags, u32 length)
{
	struct nicam_draft *draft = verbs->next_draft++;

	draft->request.wr_id = (uintptr_t)link;
	draft->request.num_sge = !!length;
	draft->request.opcode = opcode;
	draft->request.send_flags = flags;
	draft->place.addr = (uintptr_t)draft->bytes;
	draft->place.length = length;
	return draft;
}

/* Adds a request that sends a copy of the bytes. True if that is in the receipt's buffer. */
bool nicam_work_add_copy(struct nicam_verbs *verbs, struct nicam_link *link,
			 enum ibv_wr_opcode opcode, const void *from, u32 length);

static inline struct nicam_draft *nicam_work_last(struct nicam_verbs *verbs)
{
	return verbs->next_draft - 1;
}

static inline void nicam_draft_use(struct nicam_draft *draft, const void *place,
				   const struct ibv_mr *mr)
{
	draft->place.addr = (uintptr_t)place;
	draft->place.lkey = mr->lkey;
}

static inline void nicam_draft_aim(struct nicam_draft *draft, u64 address, u32 rkey)
{
	draft->request.wr.rdma.remote_addr = address;
	draft->request.wr.rdma.rkey = rkey;
}

void nicam_work_end_run(struct nicam_verbs *verbs, struct nicam_link *link);

/* A request must be the last of its run if it uses any part of the receipt but pending. */
static inline void nicam_work_end(struct nicam_verbs *verbs, struct nicam_link *link, bool last)
{
	if (unlikely(last || !--link->run_left))
		nicam_work_end_run(verbs, link);
	if (unlikely(verbs->next_draft == verbs->drafts + NICAM_RUN_MAX))
		nicam_work_ring(verbs);
}

/*
 * After nicam_work_end(). While verbs->next_draft is below link->midway_until,
 * a request needs only nicam_work_add(), and to take 1 from link->run_left.
 */
static inline void nicam_work_note_midway(struct nicam_verbs *verbs, struct nicam_link *link)
{
	size_t drafted = verbs->next_draft - verbs->drafts;

	if (link->open && drafted)
		link->midway_until =
			verbs->next_draft + nicam_min(link->run_left, NICAM_RUN_MAX - drafted) - 1;
}

/* Ends the link's run, if it has one, so that its completion will be reported. */
void nicam_work_signal(struct nicam_verbs *verbs, struct nicam_link *link);

/* Frees a receipt that has been dealt with. */
void nicam_work_retire(struct nicam_verbs *verbs, struct nicam_link *link,
		       struct nicam_receipt *receipt);

/* Nothing more is posted on the link, and the next poll ends what it has under way. */
void nicam_work_break(struct nicam_verbs *verbs, struct nicam_link *link, int error);

#endif
