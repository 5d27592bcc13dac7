/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A slot's life: taken, filled, posted, completed. Under the port's lock. */
#ifndef NICAM_SLOT_H
#define NICAM_SLOT_H

#include "port.h"

/* Opens a frame. owner is as for nicam_pending_add(). */
struct nicam_slot *nicam_slot_open(struct nicam_port *port, struct nicam_queue *queue,
				   struct nicam_pending *owner);

/* Posts the queue's open frame, if it has one. */
void nicam_slot_close(struct nicam_port *port, struct nicam_queue *queue, u16 flags);

void nicam_slot_post(struct nicam_port *port, struct nicam_queue *queue, struct nicam_slot *slot,
		     u16 flags);

/* Delivers the results in the reply, unless there is an error, and frees the slot. */
void nicam_slot_finish(struct nicam_port *port, struct nicam_slot *slot, int status,
		       const void *reply, u32 length);

/* Its place in the port's order is just before that of owner, or last. */
static inline void nicam_pending_add(struct nicam_outbox *outbox, struct nicam_pending *pending,
				     struct nicam_queue *queue, struct nicam_pending *owner)
{
	pending->queue = queue;
	pending->order = owner ? owner->order : outbox->issued;
	if (owner)
		TAILQ_INSERT_BEFORE(owner, pending, link);
	else
		TAILQ_INSERT_TAIL(&outbox->pending, pending, link);
}

static inline void nicam_pending_settle(struct nicam_outbox *outbox)
{
	struct nicam_pending *oldest = TAILQ_FIRST(&outbox->pending);

	nicam_release(&outbox->settled, oldest ? oldest->order - 1 : outbox->issued);
}

static inline void nicam_pending_remove(struct nicam_outbox *outbox, struct nicam_pending *pending)
{
	TAILQ_REMOVE(&outbox->pending, pending, link);
	nicam_pending_settle(outbox);
}

#endif
