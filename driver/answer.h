/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_DRIVER_ANSWER_H
#define NICAM_DRIVER_ANSWER_H

#include <linux/spinlock.h>

struct nicam_port;

/* Full replies to one peer, which wait for the rest of their batch. */
struct nicam_answers {
	spinlock_t lock; /* Guards the rest. Softirqs take it. */
	struct sk_buff *skb; /* NULL if none wait. It may be peeked at. */
	struct nicam_driver_peer *peer;
};

/* Softirqs must be off. */
void nicam_answers_flush(struct nicam_port *port);
/* Under the lock, or for a port that no frame can reach any more. */
void nicam_answers_discard(struct nicam_port *port);

#endif
