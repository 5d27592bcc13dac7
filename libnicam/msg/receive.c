// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The receiver's side. */
#include <stdlib.h>
#include <string.h>

#include "mailbox.h"

/* Buffers that are registered at once. The rest of the port's segments are the program's. */
#define ACCEPTED_MAX 1024

/* From a neighbour, the sender copies a part once it is worth a registration and two letters. */
#define SHARED_BYTES_MIN 81920

/* The receiver starts sooner, so it takes so much more. */
#define HEAD_START 32768

/* One read moves less than 2 GiB. */
#define READ_BYTES_MAX ((size_t)1 << 30)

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

/* Reads from start to the end. If that fails, the request does not try again. */
static bool read_from_sender(struct nicam_mailbox *box, struct request *request, size_t start)
{
	int source = request->status.source;
	uint64_t seal = 0;
	struct nicam_piece pieces[] = { {}, { &seal, box->peers[source].seal, sizeof(seal) } };

	for (; request->pointer && start < wanted_by(request); start += pieces[0].length) {
		size_t left = wanted_by(request) - start;

		pieces[0] = (struct nicam_piece){ (char *)request->buffer + start,
						  request->pointer + start,
						  left < READ_BYTES_MAX ? left : READ_BYTES_MAX };
		if (nicam_read_neighbour(box->port, source, pieces, 2) || seal != SEAL)
			request->pointer = 0;
	}
	return request->pointer;
}

/* While we have offers out too, the sender's core is likely to have its own reading to do. */
static bool is_worth_sharing(const struct nicam_mailbox *box, size_t length)
{
	return length >= SHARED_BYTES_MIN && box->tickets.keys == box->accepted;
}

static void accept(struct nicam_mailbox *box, struct request *request, struct answer *answer)
{
	int source = request->status.source, error;
	size_t part = wanted_by(request);

	*answer = taken(source, request->send_ticket);
	if (nicam_read_neighbour(box->port, source, NULL, 0))
		request->pointer = 0;
	if (!is_worth_sharing(box, part) && read_from_sender(box, request, 0)) {
		finish(box, request, 0);
		return;
	}
	if (request->pointer)
		part = (part - HEAD_START) / 2;
	error = nicam_register(box->port, request->buffer, part, &request->mem);
	if (error) {
		finish(box, request, error);
		return;
	}
	box->accepted++;
	request->rest_is_read = !request->pointer;
	answer->letter.header.kind = ACCEPT;
	answer->letter.header.wants_no_more = request->rest_is_read;
	answer->letter.length = request->mem.size;
	answer->letter.address = request->mem.address;
	answer->letter.receive_ticket = nicam_ticket_give(box, request, source, ACCEPTED);
}

static bool read_rest(struct nicam_mailbox *box, struct request *request)
{
	if (!request->rest_is_read)
		request->rest_is_read = read_from_sender(box, request, request->mem.size);
	return request->rest_is_read;
}

/* Under the lock, once the answer has left. Its request may have ended by then. */
static void follow_up(struct nicam_mailbox *box, const struct answer *answer)
{
	struct request *request =
		nicam_ticket_find(box, answer->rank, answer->letter.receive_ticket, ACCEPTED);

	if (request)
		read_rest(box, request);
}

static bool is_acceptance(const struct answer *answer)
{
	return answer->rank >= 0 && answer->letter.header.kind == ACCEPT;
}

/* From the handler, which may send under the lock. */
static inline void answer_now(struct nicam_mailbox *box, const struct answer *answer)
{
	send_answer(box, answer);
	if (unlikely(is_acceptance(answer)))
		follow_up(box, answer);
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
	request->pointer = arrival->pointer;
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
	answer_now(box, &answer);
}

void nicam_msg_landed(struct nicam_mailbox *box, int source, const struct letter *letter)
{
	struct request *request = nicam_ticket_find(box, source, letter->receive_ticket, ACCEPTED);
	struct answer answer = taken(source, letter->send_ticket);
	bool landed = letter->header.has_data;
	bool again = request && landed && !read_rest(box, request);

	if (!again && letter->send_ticket)
		send_answer(box, &answer);
	if (request) {
		nicam_ticket_drop(box, request);
		nicam_unregister(box->port, &request->mem);
		box->accepted--;
	}
	if (again) {
		__atomic_store_n(&request->state, DEFERRED, __ATOMIC_RELAXED);
		STAILQ_INSERT_HEAD(&box->deferred, request, link);
	} else if (request) {
		finish(box, request,
		       landed ? 0 :
				nicam_msg_say(box, -EIO, "rank %d could not send a message's data",
					      source));
	}
	while (box->accepted < ACCEPTED_MAX && (request = STAILQ_FIRST(&box->deferred))) {
		STAILQ_REMOVE_HEAD(&box->deferred, link);
		accept(box, request, &answer);
		answer_now(box, &answer);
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
	if (unlikely(is_acceptance(&answer))) {
		pthread_mutex_lock(&box->lock);
		follow_up(box, &answer);
		pthread_mutex_unlock(&box->lock);
	}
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
