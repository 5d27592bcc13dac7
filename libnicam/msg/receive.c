// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The receiver's side. */
#include <stdlib.h>
#include <string.h>

#include "mailbox.h"

/* Buffers that are registered at once. The rest of the port's segments are the program's. */
#define ACCEPTED_MAX 1024

static struct answer taken(int source, uint64_t ticket)
{
	return (struct answer){ source, { .header.kind = TAKEN, .send_ticket = ticket } };
}

static size_t wanted_by(const struct request *request)
{
	return request->status.length < request->room ? request->status.length : request->room;
}

static void finish(struct nicam_mailbox *box, struct request *request, int error)
{
	if (unlikely(!error && request->status.length > request->room))
		error = nicam_msg_say(
			box, -EMSGSIZE,
			"a message from rank %d has %zu bytes, and its receive room for only %zu",
			request->status.source, request->status.length, request->room);
	complete(request, error);
}

static void accept(struct nicam_mailbox *box, struct request *request, struct answer *answer)
{
	int source = request->status.source;
	int error = nicam_register(box->port, request->buffer, wanted_by(request), &request->mem);

	*answer = taken(source, request->send_ticket);
	if (error) {
		finish(box, request, error);
		return;
	}
	box->accepted++;
	answer->letter.header.kind = ACCEPT;
	answer->letter.length = request->mem.size;
	answer->letter.address = request->mem.address;
	answer->letter.receive_ticket = nicam_ticket_give(box, request, source, ACCEPTED);
}

static inline void deliver(struct nicam_mailbox *box, struct request *request,
			   const struct arrival *arrival, struct answer *answer)
{
	size_t wanted;

	request->status = arrival->status;
	wanted = wanted_by(request);
	if (likely(arrival->data || !wanted)) {
		if (wanted)
			memcpy(request->buffer, arrival->data, wanted);
		if (unlikely(arrival->ticket))
			*answer = taken(arrival->status.source, arrival->ticket);
		finish(box, request, 0);
		return;
	}
	request->send_ticket = arrival->ticket;
	if (box->accepted < ACCEPTED_MAX) {
		accept(box, request, answer);
		return;
	}
	__atomic_store_n(&request->state, DEFERRED, __ATOMIC_RELAXED);
	STAILQ_INSERT_TAIL(&box->deferred, request, link);
}

static size_t cost_of(const struct arrival *arrival)
{
	return OVERHEAD + (arrival->data ? arrival->status.length : 0);
}

/* An offer's data can be asked for again, so it is dropped when memory is short. */
static void keep(struct nicam_mailbox *box, struct arrival arrival, bool sync,
		 struct answer *answer)
{
	struct nicam_claim *claim;

	if (arrival.ticket && box->kept_bytes >= NICAM_MSG_KEPT_MAX)
		arrival.data = NULL;
	claim = malloc(cost_of(&arrival));
	if (!claim) {
		box->failure = nicam_msg_say(box, -ENOMEM, "no memory for a message from rank %d",
					     arrival.status.source);
		return;
	}
	if (arrival.data)
		arrival.data = memcpy(claim->data, arrival.data, arrival.status.length);
	if (arrival.data && arrival.ticket && !sync) {
		*answer = taken(arrival.status.source, arrival.ticket);
		arrival.ticket = 0;
	}
	claim->arrival = arrival;
	claim->kept.key = (struct nicam_key){ arrival.status.tag, arrival.status.source };
	box->kept_bytes += cost_of(&arrival);
	nicam_match_keep(&box->matcher, &claim->kept);
}

void nicam_msg_arrive(struct nicam_mailbox *box, const struct arrival *arrival, bool sync)
{
	struct nicam_posted *posted = nicam_match_posted(
		&box->matcher, (struct nicam_key){ arrival->status.tag, arrival->status.source });
	struct answer answer;

	answer.rank = -1;
	if (posted) {
		nicam_match_unpost(posted);
		deliver(box, container_of(posted, struct request, posted), arrival, &answer);
	} else {
		keep(box, *arrival, sync, &answer);
	}
	send_answer(box, &answer);
}

void nicam_msg_landed(struct nicam_mailbox *box, int source, const struct letter *letter)
{
	struct request *request = nicam_ticket_find(box, source, letter->receive_ticket, ACCEPTED);
	struct answer answer = taken(source, letter->send_ticket);

	send_answer(box, &answer);
	if (request) {
		nicam_ticket_drop(box, request);
		nicam_unregister(box->port, &request->mem);
		box->accepted--;
		finish(box, request,
		       letter->header.has_data ?
			       0 :
			       nicam_msg_say(box, -EIO, "rank %d could not send a message's data",
					     source));
	}
	while (box->accepted < ACCEPTED_MAX && (request = STAILQ_FIRST(&box->deferred))) {
		STAILQ_REMOVE_HEAD(&box->deferred, link);
		accept(box, request, &answer);
		send_answer(box, &answer);
	}
}

static int check_source(struct nicam_mailbox *box, int source)
{
	if (likely(source >= NICAM_ANY_SOURCE && source < nicam_peers(box->port)))
		return 0;
	return nicam_msg_say(box, -EINVAL, "there is no rank %d to receive from", source);
}

static int prepare(struct nicam_mailbox *box, struct request *request, void *buffer, size_t room,
		   nicam_msg_done done)
{
	request->status = (struct nicam_msg_status){ .source = NICAM_ANY_SOURCE };
	request->buffer = buffer;
	request->room = room;
	request->done = done;
	if (likely(buffer || !room))
		return 0;
	return nicam_msg_say(box, -EINVAL, "the buffer for %zu bytes is NULL", room);
}

/* Lets go of the lock. If the answer cannot be sent, the next wait says that the peer is lost. */
static void receive_kept(struct nicam_mailbox *box, struct request *request,
			 struct nicam_kept *kept)
{
	struct nicam_claim *claim = container_of(kept, struct nicam_claim, kept);
	struct answer answer;

	answer.rank = -1;
	box->kept_bytes -= cost_of(&claim->arrival);
	deliver(box, request, &claim->arrival, &answer);
	pthread_mutex_unlock(&box->lock);
	free(claim);
	send_answer(box, &answer);
}

int nicam_msg_receive_nb(struct nicam_mailbox *box, struct nicam_match match, void *buffer,
			 size_t room, struct nicam_msg_request *users, nicam_msg_done done)
{
	struct request *request = request_of(users);
	int error = prepare(box, request, buffer, room, done) ?: check_source(box, match.source);
	struct nicam_kept *kept;

	if (unlikely(error))
		return refuse(request, error);
	request->state = POSTED;
	pthread_mutex_lock(&box->lock);
	kept = nicam_match_kept(&box->matcher, &match);
	if (kept) {
		nicam_match_unkeep(&box->matcher, kept);
		receive_kept(box, request, kept);
		return 0;
	}
	if (unlikely(!nicam_match_post(&box->matcher, &request->posted, &match)))
		error = refuse(request, nicam_msg_say(box, -ENOMEM, "no memory for a receive"));
	pthread_mutex_unlock(&box->lock);
	return error;
}

int nicam_msg_receive(struct nicam_mailbox *box, struct nicam_match match, void *buffer,
		      size_t room, struct nicam_msg_status *status)
{
	struct nicam_msg_request request;
	int error = nicam_check_wait(box->port);

	if (error)
		return error;
	error = nicam_msg_receive_nb(box, match, buffer, room, &request, NULL) ?:
			nicam_msg_wait(box, &request);

	if (status)
		*status = request.status;
	return error;
}

int nicam_msg_receive_claim(struct nicam_mailbox *box, struct nicam_claim *claim, void *buffer,
			    size_t room, struct nicam_msg_request *users, nicam_msg_done done)
{
	struct request *request = request_of(users);
	int error = prepare(box, request, buffer, room, done);

	if (error || !claim)
		return refuse(request, error ?: nicam_msg_say(box, -EINVAL, "the claim is NULL"));
	pthread_mutex_lock(&box->lock);
	TAILQ_REMOVE(&box->claimed, &claim->kept, link);
	receive_kept(box, request, &claim->kept);
	return 0;
}

int nicam_msg_discard(struct nicam_mailbox *box, struct nicam_claim *claim)
{
	struct answer answer;

	if (!claim)
		return nicam_msg_say(box, -EINVAL, "the claim is NULL");
	answer = taken(claim->arrival.ticket ? claim->arrival.status.source : -1,
		       claim->arrival.ticket);
	pthread_mutex_lock(&box->lock);
	TAILQ_REMOVE(&box->claimed, &claim->kept, link);
	box->kept_bytes -= cost_of(&claim->arrival);
	pthread_mutex_unlock(&box->lock);
	free(claim);
	return send_answer(box, &answer);
}

int nicam_msg_cancel(struct nicam_mailbox *box, struct nicam_msg_request *users)
{
	struct request *request = request_of(users);
	bool posted;

	pthread_mutex_lock(&box->lock);
	posted = request->state == POSTED;
	if (posted) {
		nicam_match_unpost(&request->posted);
		complete(request, -ECANCELED);
	}
	pthread_mutex_unlock(&box->lock);
	return posted;
}

int nicam_msg_find(struct nicam_mailbox *box, const struct nicam_match *match,
		   struct nicam_msg_status *status, struct nicam_claim **claim)
{
	int error = check_source(box, match->source);
	struct nicam_kept *kept;

	if (error)
		return error;
	pthread_mutex_lock(&box->lock);
	kept = nicam_match_kept(&box->matcher, match);
	if (kept && status)
		*status = container_of(kept, struct nicam_claim, kept)->arrival.status;
	if (kept && claim) {
		nicam_match_unkeep(&box->matcher, kept);
		TAILQ_INSERT_TAIL(&box->claimed, kept, link);
		*claim = container_of(kept, struct nicam_claim, kept);
	}
	pthread_mutex_unlock(&box->lock);
	return !!kept;
}
