// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A mailbox's life, its tickets, its credits, and the handler that sorts what arrives. */
#include <stdlib.h>

#include "mailbox.h"

/* Credit that a sender is kept supplied with. The first few get enough for a burst of any speed. */
#define WIDE_WINDOW (4 * 1024 * 1024)
#define WIDE_WINDOWS 16
#define NARROW_WINDOW (4 * NICAM_MSG_EAGER)

uint64_t nicam_ticket_give(struct nicam_mailbox *box, struct request *request, int peer,
			   enum state state)
{
	request->posted.entry.key = (struct nicam_key){ ++box->last_ticket, peer };
	__atomic_store_n(&request->state, state, __ATOMIC_RELAXED);
	nicam_index_append(&box->tickets, &request->posted.entry);
	return box->last_ticket;
}

struct request *nicam_ticket_find(struct nicam_mailbox *box, int peer, uint64_t ticket,
				  enum state state)
{
	struct nicam_keyed *entry =
		nicam_index_find(&box->tickets, (struct nicam_key){ ticket, peer });
	struct request *request = entry ? container_of(entry, struct request, posted.entry) : NULL;

	return request && request->state == state ? request : NULL;
}

void nicam_ticket_drop(struct nicam_mailbox *box, struct request *request)
{
	nicam_index_remove(&box->tickets, &request->posted.entry);
}

/* A sender that is left without credit makes offers, and each is a chance to give it more. */
static void top_up(struct nicam_mailbox *box, int source, size_t cost)
{
	struct answer credit = { source, { .header.kind = CREDIT } };
	struct peer *peer = &box->peers[source];
	int64_t left;

	peer->owed += (int64_t)cost;
	if (unlikely(!peer->window))
		peer->window = box->senders++ < WIDE_WINDOWS ? WIDE_WINDOW : NARROW_WINDOW;
	left = FIRST_CREDIT - peer->owed;
	if (likely(left >= peer->window / 2) || box->kept_bytes >= NICAM_MSG_KEPT_MAX)
		return;
	credit.letter.length = peer->window - left;
	peer->owed -= (int64_t)credit.letter.length;
	send_answer(box, &credit);
}

static void take_message(struct nicam_mailbox *box, const struct nicam_message *message)
{
	const struct header *header = message->data;
	const struct letter *offer = message->data;
	struct arrival arrival = {
		.status = { .source = message->source, .tag = header->tag, .note = header->note }
	};

	if (likely(header->kind == EAGER)) {
		arrival.data = header + 1;
		arrival.status.length = message->length - sizeof(*header);
	} else {
		arrival.data = header->has_data ? offer + 1 : NULL;
		arrival.status.length =
			header->has_data ? message->length - sizeof(*offer) : offer->length;
		arrival.ticket = offer->send_ticket;
		arrival.pointer = offer->address;
		box->peers[message->source].seal = offer->seal;
	}
	nicam_msg_arrive(box, &arrival, header->sync);
	top_up(box, message->source, arrival.ticket ? 0 : arrival.status.length + OVERHEAD);
}

static void handle(struct nicam_message *message, void *context)
{
	const struct letter *letter = message->data;
	struct nicam_mailbox *box = context;
	int source = message->source;

	if (message->length < sizeof(struct header) || letter->header.kind > CREDIT ||
	    (letter->header.kind != EAGER && message->length < sizeof(*letter))) {
		nicam_say(box->port, "rank %d has another use for handler %d", source,
			  box->handler);
		return;
	}
	pthread_mutex_lock(&box->lock);
	switch (letter->header.kind) {
	case EAGER:
	case OFFER:
		take_message(box, message);
		break;
	case ACCEPT:
		nicam_msg_accepted(box, source, letter);
		break;
	case LANDED:
		nicam_msg_landed(box, source, letter);
		break;
	case TAKEN:
		nicam_msg_taken(box, source, letter);
		break;
	default:
		__atomic_fetch_sub(&box->peers[source].spent, letter->length, __ATOMIC_RELAXED);
	}
	pthread_mutex_unlock(&box->lock);
}

static void close_mailbox(void *context)
{
	struct nicam_mailbox *box = context;
	struct nicam_kept *kept, *next;

	TAILQ_CONCAT(&box->claimed, &box->matcher.kept, link);
	for (kept = TAILQ_FIRST(&box->claimed); kept; kept = next) {
		next = TAILQ_NEXT(kept, link);
		free(container_of(kept, struct nicam_claim, kept));
	}
	nicam_matcher_stop(&box->matcher);
	nicam_index_clear(&box->tickets);
	pthread_mutex_destroy(&box->lock);
	free(box->block);
	free(box->peers);
	free(box);
}

int nicam_mailbox_open(struct nicam_port *port, int handler, struct nicam_mailbox **opened)
{
	struct nicam_mailbox *box = calloc(1, sizeof(*box));
	int error;

	*opened = NULL;
	if (!box) {
		nicam_say(port, "no memory for a mailbox");
		return -ENOMEM;
	}
	box->port = port;
	box->handler = handler;
	box->seal = SEAL;
	/* Only the entries of peers that are spoken to are ever touched. */
	box->peers = calloc(NICAM_RANKS_MAX, sizeof(*box->peers));
	pthread_mutex_init(&box->lock, NULL);
	nicam_matcher_init(&box->matcher);
	TAILQ_INIT(&box->claimed);
	STAILQ_INIT(&box->deferred);
	error = box->peers ? nicam_at_close(port, close_mailbox, box) :
			     nicam_msg_say(box, -ENOMEM, "no memory for a mailbox");
	if (error) {
		close_mailbox(box);
		return error;
	}
	/* A message that came before its handler would wait apart from later ones. */
	error = nicam_handler_set(port, handler, handle, box, NICAM_BACKGROUND) ?:
			nicam_at_inquiry(port, nicam_msg_describe, box)		?:
			nicam_sync(nicam_world(port));
	*opened = error ? NULL : box;
	return error;
}
