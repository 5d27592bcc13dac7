/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What a port holds on its RDMA device, for all its peers together. */
#ifndef NICAM_VERBS_CARD_H
#define NICAM_VERBS_CARD_H

#include <uapi/nicam_port.h>

#include "device.h"

#define NICAM_RECEIPTS_MAX 192
#define NICAM_RECEIVES_MAX 128
#define NICAM_RUN_MAX 16
#define NICAM_INLINE_MAX 128

/* Where a pinned segment is. All zeros for any other number. */
struct nicam_listing {
	u64 first, end; /* Addresses, as nicam names them. */
	u64 shift; /* Added to one, it gives the card's. */
	u32 rkey;
	u32 reserved;
};

/* Peers read the listings, and each writes its own count of the times that it has gone to sleep. */
struct nicam_directory {
	struct nicam_listing listings[NICAM_SEGMENTS];
	u32 naps[];
};

struct nicam_card {
	struct nicam_device device;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq; /* For sends and receives alike. */
	struct ibv_srq *srq;

	/* Cut to the device's limits. */
	u32 receives;
	u32 receipts, link_receipts;
	u32 run; /* Work requests for each receipt. */
	u32 inline_bytes; /* Only ever falls, when a queue pair is made. */

	u8 *buffers; /* One for each receive, and then one for each receipt. */
	struct nicam_directory *directory;
	size_t directory_bytes;
	struct ibv_mr *buffers_mr, *directory_mr;

	/* The buffers pinned again, to keep room under the memlock limit for queue pairs. */
	struct ibv_mr **ballast;
	u32 ballast_count;
};

/*
 * The card is zeroed, and will be sure of room for so many queue pairs.
 * nicam_card_close() follows even if this fails.
 */
int nicam_card_open(struct nicam_card *card, const struct nicam_settings *settings, u32 peers,
		    u32 pairs, struct nicam_reason *reason);
void nicam_card_close(struct nicam_card *card);

/* False if none is left. */
bool nicam_card_drop_ballast(struct nicam_card *card);

/* Explains errno after a call that should have made what is named. */
int nicam_card_explain(const struct nicam_card *card, const char *what,
		       struct nicam_reason *reason);

/* Gives buffers to the shared receive queue. Their numbers come back in wr_id. */
int nicam_card_post_receives(struct nicam_card *card, const u32 *numbers, u32 count);

/* NULL and errno on failure. */
struct ibv_mr *nicam_card_pin(struct nicam_card *card, void *base, size_t size, bool for_peers);

static inline u8 *nicam_card_buffer(const struct nicam_card *card, size_t number)
{
	return card->buffers + number * NICAM_VERBS_FRAME;
}

#endif
