/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One end of a reliable connection. */
#ifndef NICAM_VERBS_PAIR_H
#define NICAM_VERBS_PAIR_H

#include "card.h"

/* What the other end must know of it. */
struct nicam_pairing {
	u32 qp; /* Never 0. */
	u32 psn;
	union ibv_gid gid;
	u64 directory;
	u32 directory_rkey;
	u16 lid;
	u8 mtu; /* enum ibv_mtu */
	u8 reads; /* How many it answers at once. */
};

struct nicam_pair {
	struct ibv_qp *qp;
	struct nicam_pairing ours, theirs;
};

/* The pair is zeroed. nicam_pair_close() follows even if this fails. */
int nicam_pair_open(struct nicam_card *card, struct nicam_pair *pair, struct nicam_reason *reason);

/* Once theirs is filled in. The card gives up after about patience nanoseconds of silence. */
int nicam_pair_connect(struct nicam_card *card, struct nicam_pair *pair, u64 patience,
		       struct nicam_reason *reason);

/* Has the card end every request with an error. */
void nicam_pair_flush(struct nicam_pair *pair);
void nicam_pair_close(struct nicam_pair *pair);

#endif
