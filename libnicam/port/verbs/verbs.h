/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The state of a port on the verbs board. The port's lock guards it. */
#ifndef NICAM_VERBS_H
#define NICAM_VERBS_H

#include "../port.h"
#include "pair.h"

#define NICAM_LEASES 32
#define NICAM_COMPLETIONS_AT_ONCE 16

/* A segment that the card can reach. */
struct nicam_pin {
	LIST_ENTRY(nicam_pin) link;
	struct ibv_mr *mr;
	u32 users; /* Work requests whose own buffer lies in it. */
	u64 free_at; /* When the last lease on this number's previous segment has run out. */
};

/* A copy of a peer's listing. */
struct nicam_lease {
	struct nicam_listing listing;
	u64 expires;
	u64 issued; /* It holds for transfers up to this order, however long they wait. */
	u32 number; /* The segment's, plus 1. */
} __attribute__((aligned(64)));

enum nicam_receipt_kind {
	NICAM_RECEIPT_PLAIN,
	NICAM_RECEIPT_GET,
	NICAM_RECEIPT_LEASE,
	NICAM_RECEIPT_NAP,
};

/* A run of work requests, of which only the last is signalled, or may need anything done. */
struct nicam_receipt {
	struct nicam_pending pending; /* Its queue is NULL unless the run has a put or a get. */
	STAILQ_ENTRY(nicam_receipt) link;
	u8 *buffer;
	enum nicam_receipt_kind kind;
	u32 length; /* To be copied from the buffer. */
	void *to;
	struct nicam_request *request;
	struct nicam_pin *pin;
};

/* A frame that found the send queue full, or stuck. */
struct nicam_parked {
	STAILQ_ENTRY(nicam_parked) link;
	size_t length;
	u8 bytes[];
};

/* A peer's queue pair, and what is on its way there. */
struct nicam_link {
	struct nicam_lease leases[NICAM_LEASES];
	struct nicam_lease asked; /* The one that is being read, if it has a number. */

	struct nicam_conn *conn;
	struct nicam_pair pair;
	int error; /* Final. */
	struct nicam_reason reason;

	struct nicam_receipt *open; /* That of the run which has not ended yet. */
	struct nicam_draft *midway_until; /* NULL once the run has ended, or been posted. */
	u32 run_left;
	u32 receipt_count;
	STAILQ_HEAD(, nicam_receipt) receipts; /* Those of ended runs. */
	u32 reads; /* Gets under way. */
	u32 fence; /* IBV_SEND_FENCE while there are any. */
	STAILQ_HEAD(, nicam_parked) parked;
	u64 silent_since; /* When the first frame after the latest completion was sent, or 0. */

	const u32 *nap; /* The peer's count, in our directory. */
	u32 nap_seen;
	u32 naps; /* Ours, as told to the peer. */
	bool is_unwarned;

	LIST_ENTRY(nicam_link) all_link, unwarned_link;
	TAILQ_ENTRY(nicam_link) open_link, parked_link;
};

/* A work request that has not been posted yet, with room for its inline data. */
struct nicam_draft {
	struct ibv_send_wr request;
	struct ibv_sge place;
	u8 bytes[NICAM_INLINE_MAX];
};

#define NICAM_VERBS_STATS(X) \
	X(queue_pairs)       \
	X(work_requests)     \
	X(completions)       \
	X(rdma_writes)       \
	X(rdma_reads)        \
	X(wake_ups) /* By a peer's put. */

struct nicam_verbs {
	struct nicam_port *port;
	struct nicam_card card;

	/* The drafts up to next_draft are for one link, and share a doorbell. */
	struct nicam_link *drafted;
	struct nicam_draft *next_draft, *last_write;
	struct nicam_draft drafts[NICAM_RUN_MAX];

	STAILQ_HEAD(, nicam_receipt) free_receipts;
	u32 free_count, open_count;
	struct nicam_receipt receipts[NICAM_RECEIPTS_MAX];

	LIST_HEAD(, nicam_link) links;
	LIST_HEAD(, nicam_link) unwarned; /* Their puts would not wake this rank. */
	TAILQ_HEAD(, nicam_link) open, parked;
	bool has_broken_link; /* One has an error that has not been acted on. */

	u32 unread; /* Completions that have been taken from the card. */
	struct ibv_wc completions[NICAM_COMPLETIONS_AT_ONCE];

	struct {
#define NICAM_VERBS_STAT_FIELD(name) u64 name;
		NICAM_VERBS_STATS(NICAM_VERBS_STAT_FIELD)
#undef NICAM_VERBS_STAT_FIELD
	} stats;

	LIST_HEAD(, nicam_pin) pinned;
	struct nicam_pin pins[NICAM_SEGMENTS];
};

static inline struct nicam_verbs *nicam_verbs_of(const struct nicam_port *port)
{
	return port->board_data;
}

#endif
