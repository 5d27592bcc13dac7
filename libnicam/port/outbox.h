/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The way out of the library. Transfers are packed into slots, or wait in a
 * backlog; slots are posted to the board and come back when they are complete.
 * All under the port's lock.
 */
#ifndef NICAM_OUTBOX_H
#define NICAM_OUTBOX_H

#include <uapi/nicam_driver.h>

#include "peer.h"

/* Where one result in a reply belongs. */
struct nicam_fetch {
	struct nicam_fetch *next;
	void *to;
	struct nicam_request *request;
	u32 length;
	u32 token; /* A NIC call's, whose results go to answered() and not to a place. */
	u64 tickets; /* None for a get. */
	size_t block, stride; /* A strided get's. */
};

struct nicam_slot {
	struct nicam_pending pending;
	u8 *data;
	u32 length;
	u32 reply_length; /* Header included; 0 if the frame fetches nothing. */
	u32 nic_ops;
	u16 hints; /* NICAM_COMMAND_* */
	struct nicam_fetch *fetches, **last_fetch;

	/* A system message is complete when the board has let go of it and it has its answer. */
	bool system, posted, answered;
	int status;
	STAILQ_ENTRY(nicam_slot) unanswered_link;
};

/* A transfer in a backlog. */
struct nicam_waiting {
	STAILQ_ENTRY(nicam_waiting) link;
	struct nicam_pending pending;
	struct nicam_transfer transfer;
	u8 copy[];
};

struct nicam_outbox {
	struct nicam_slot *slots;
	/* The lowest is taken first, so that a batch is one piece of memory, and in the cache. */
	u64 free_slots[NICAM_SLOTS_MAX / 64];
	u32 first_free_word; /* Those before it are 0. */
	u32 free_count;
	struct nicam_fetch *free_fetches;
	u32 fetch_bytes; /* Room reserved for replies. */
	void (*answered)(struct nicam_port *port, u32 token, const u64 *results, u32 length);

	TAILQ_HEAD(nicam_pending_list, nicam_pending) pending;
	u64 issued; /* The order of the latest transfer. */
	u64 settled; /* All up to this order are complete. */
	u64 hurried; /* Somebody waits for all up to this order. */

	TAILQ_HEAD(, nicam_queue) open; /* Queues that have an open frame. */
	TAILQ_HEAD(, nicam_queue) backlogged;
	u32 backlog; /* Transfers, and queues whose system messages wait for a neighbour's ring. */
	TAILQ_HEAD(, nicam_queue) unanswered; /* Queues that have system messages out. */
	u64 keepalive_at;
	size_t copied_bytes; /* Of replies in backlogs. */

	bool holding; /* A burst has left frames open, or closed but unrung. */
	u32 unrung; /* Commands posted since the doorbell. */
	u64 batched_at; /* When a full batch last left. */
	u64 burst_until;
	u32 waits, quiets; /* How often the rank has done so. */
};

int nicam_outbox_start(struct nicam_port *port);
void nicam_outbox_stop(struct nicam_port *port);

/*
 * Takes transfers for one peer. What does not fit now is queued, with a count
 * on its request. The transfers leave at once if they are urgent or alone, and
 * otherwise stay open for the rest of their burst.
 */
int nicam_outbox_submit(struct nicam_port *port, u32 peer, u32 lane,
			struct nicam_transfer *transfers, u32 count, bool urgent);

/* For what has just been added to the queue: sends it, or holds it for the rest of a burst. */
void nicam_outbox_dispatch(struct nicam_port *port, struct nicam_queue *queue, bool urgent);

/* Then nicam_outbox_dispatch() would change nothing. */
static inline bool nicam_outbox_is_bursting(const struct nicam_outbox *outbox,
					    const struct nicam_queue *queue)
{
	return outbox->holding && queue->waits_seen == nicam_load(&outbox->waits);
}

/* A peer that has acknowledged everything and then died is missed only if it is spoken to. */
#define NICAM_KEEPALIVE (500 * NICAM_MILLISECOND)
/* Sends the transfer on the reply lane, unless that is busy already. */
void nicam_outbox_ping(struct nicam_port *port, u32 peer, struct nicam_transfer ping);

/* Sends whatever a burst has held back. */
void nicam_outbox_flush(struct nicam_port *port);

/* Flushes, and asks for acknowledgements of all that has been issued. Returns its order. */
u64 nicam_outbox_hurry(struct nicam_port *port);

/* Moves backlogs into slots. */
void nicam_outbox_pump(struct nicam_port *port);
void nicam_outbox_ring(struct nicam_port *port, u64 now);

#endif
