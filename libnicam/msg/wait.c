// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Waits, tests and probes, and their care for peers that are lost. */
#include <time.h>

#include "mailbox.h"

/* A peer that has died is missed only if it is spoken to. */
#define PING_NANOSECONDS 500000000

static void ping(struct nicam_mailbox *box, int source)
{
	if (source == NICAM_ANY_SOURCE || box->peers[source].pinged == box->ping_round)
		return;
	box->peers[source].pinged = box->ping_round;
	if (nicam_ping(box->port, source))
		box->awaits_lost = true;
}

static void ping_queue(struct nicam_keyed *oldest, void *box)
{
	ping(box, oldest->key.source);
}

static void visit_requests(struct nicam_mailbox *box, void (*visit)(struct nicam_keyed *, void *),
			   void *context)
{
	nicam_index_visit(&box->tickets, visit, context);
	for (struct nicam_pattern *pattern = box->matcher.patterns; pattern;
	     pattern = pattern->next)
		nicam_index_visit(&pattern->index, visit, context);
}

static void describe_queue(struct nicam_keyed *oldest, void *inquiry)
{
	const struct request *request = container_of(oldest, struct request, posted.entry);
	unsigned long long tag = request->state == POSTED ? oldest->key.tag : request->status.tag;

	if (oldest->key.source == NICAM_ANY_SOURCE)
		nicam_inquiry_add(inquiry, "waits for anybody to send a message with tag %#llx",
				  tag);
	else
		nicam_inquiry_add(inquiry, "waits for rank %d to %s a message with tag %#llx",
				  oldest->key.source,
				  request->state == OFFERED ? "receive" : "send", tag);
}

void nicam_msg_describe(struct nicam_inquiry *inquiry, void *context)
{
	struct nicam_mailbox *box = context;

	pthread_mutex_lock(&box->lock);
	visit_requests(box, describe_queue, inquiry);
	pthread_mutex_unlock(&box->lock);
}

static uint64_t coarse_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static bool ping_is_due(struct nicam_mailbox *box)
{
	return coarse_now() >= __atomic_load_n(&box->ping_due, __ATOMIC_RELAXED);
}

/* Pings all whom a request waits for, and one more. */
static int ping_awaited(struct nicam_mailbox *box, int source)
{
	int error;

	pthread_mutex_lock(&box->lock);
	__atomic_store_n(&box->ping_due, coarse_now() + PING_NANOSECONDS, __ATOMIC_RELAXED);
	box->ping_round++;
	box->awaits_lost = false;
	ping(box, source);
	visit_requests(box, ping_queue, box);
	error = box->awaits_lost ? -ECONNRESET : box->failure;
	pthread_mutex_unlock(&box->lock);
	return error;
}

struct loss {
	struct nicam_mailbox *box;
	bool is_total;
	struct requests failing;
};

static bool is_lost(const struct loss *loss, int source)
{
	return loss->is_total ||
	       (source != NICAM_ANY_SOURCE && nicam_ping(loss->box->port, source));
}

static void gather_queue(struct nicam_keyed *oldest, void *context)
{
	struct nicam_keyed *entry = oldest;
	struct loss *loss = context;

	if (!is_lost(loss, oldest->key.source))
		return;
	do
		STAILQ_INSERT_TAIL(&loss->failing,
				   container_of(entry, struct request, posted.entry), link);
	while ((entry = entry->next) != oldest);
}

static void gather(struct loss *loss)
{
	struct nicam_mailbox *box = loss->box;
	struct requests deferred = STAILQ_HEAD_INITIALIZER(deferred);
	struct request *request;

	visit_requests(box, gather_queue, loss);
	STAILQ_CONCAT(&deferred, &box->deferred);
	while ((request = STAILQ_FIRST(&deferred))) {
		struct requests *list =
			is_lost(loss, request->status.source) ? &loss->failing : &box->deferred;

		STAILQ_REMOVE_HEAD(&deferred, link);
		STAILQ_INSERT_TAIL(list, request, link);
	}
	STAILQ_FOREACH(request, &loss->failing, link) {
		if (request->state == POSTED)
			nicam_match_unpost(&request->posted);
		else if (request->state != DEFERRED)
			nicam_ticket_drop(box, request);
		if (request->state == OFFERED)
			__atomic_store_n(&box->seal, 0, __ATOMIC_SEQ_CST);
		if (request->state == ACCEPTED) {
			nicam_unregister(box->port, &request->mem);
			box->accepted--;
		}
		__atomic_store_n(&request->state, FAILING, __ATOMIC_RELAXED);
	}
}

/*
 * Fails the requests of lost peers, and returns the error if source is one. A job
 * gives its error to every call from then on, and all its requests fail.
 */
static int take_loss(struct nicam_mailbox *box, int source, int error)
{
	bool failed_once = nicam_poll(box->port);
	struct loss loss = { box, failed_once && nicam_poll(box->port),
			     STAILQ_HEAD_INITIALIZER(loss.failing) };
	struct request *request;

	pthread_mutex_lock(&box->lock);
	loss.is_total |= !!box->failure;
	gather(&loss);
	pthread_mutex_unlock(&box->lock);

	if (!STAILQ_EMPTY(&loss.failing)) {
		struct answer nudge = { nicam_rank(box->port), { .header.kind = LANDED } };

		/* A put may still be reading a send's buffer. */
		nicam_quiet(box->port);
		/* The handler goes on with the receives that were deferred. */
		send_answer(box, &nudge);
	}
	pthread_mutex_lock(&box->lock);
	while ((request = STAILQ_FIRST(&loss.failing))) {
		STAILQ_REMOVE_HEAD(&loss.failing, link);
		complete(request, error);
	}
	pthread_mutex_unlock(&box->lock);
	return is_lost(&loss, source) ? error : 0;
}

/* Takes the result of a wait or a poll of the port. */
static int tend(struct nicam_mailbox *box, int source, int error)
{
	if (!error && unlikely(ping_is_due(box)))
		error = ping_awaited(box, source);
	return likely(!error) || error == -EDEADLK ? error : take_loss(box, source, error);
}

int nicam_msg_poll(struct nicam_mailbox *box)
{
	return tend(box, NICAM_ANY_SOURCE, nicam_poll(box->port));
}

struct waiter {
	struct nicam_mailbox *box;
	struct request *request;

	/* For a probe. */
	const struct nicam_match *match;
	struct nicam_msg_status *status;
	struct nicam_claim **claim;
	int found;
};

static bool is_complete(const struct request *request)
{
	return __atomic_load_n(&request->state, __ATOMIC_ACQUIRE) == COMPLETE;
}

static int request_needs_a_look(void *context)
{
	struct waiter *waiter = context;

	return is_complete(waiter->request) || ping_is_due(waiter->box);
}

int nicam_msg_wait(struct nicam_mailbox *box, struct nicam_msg_request *users)
{
	struct waiter waiter = { .box = box, .request = request_of(users) };

	do {
		int error = nicam_wait_for(box->port, request_needs_a_look, &waiter);

		if (unlikely(error == -EDEADLK))
			return error;
		if (error || !is_complete(waiter.request))
			tend(box, NICAM_ANY_SOURCE, error);
	} while (!is_complete(waiter.request));
	return users->status.error;
}

int nicam_msg_test(struct nicam_mailbox *box, struct nicam_msg_request *users)
{
	if (!is_complete(request_of(users)) && nicam_msg_poll(box) == -EDEADLK)
		return -EDEADLK;
	return is_complete(request_of(users)) ? users->status.error ?: 1 : 0;
}

static int probe_needs_a_look(void *context)
{
	struct waiter *waiter = context;

	waiter->found = nicam_msg_find(waiter->box, waiter->match, waiter->status, waiter->claim);
	return waiter->found || ping_is_due(waiter->box);
}

int nicam_msg_probe(struct nicam_mailbox *box, struct nicam_match match,
		    struct nicam_msg_status *status, struct nicam_claim **claim)
{
	struct waiter waiter = { .box = box, .match = &match, .status = status, .claim = claim };

	for (;;) {
		int error = nicam_wait_for(box->port, probe_needs_a_look, &waiter);

		if (waiter.found)
			return waiter.found < 0 ? waiter.found : 0;
		error = tend(box, match.source, error);
		if (error)
			return error;
	}
}

/* A loop of peeks leaves no request for ping_awaited() to find, so each takes part in its round. */
static int ping_peeked(struct nicam_mailbox *box, int source)
{
	int error = 0;

	if (source == NICAM_ANY_SOURCE)
		return 0;
	pthread_mutex_lock(&box->lock);
	if (box->peers[source].pinged != box->ping_round)
		error = nicam_ping(box->port, source);
	if (!error)
		box->peers[source].pinged = box->ping_round;
	pthread_mutex_unlock(&box->lock);
	return error;
}

int nicam_msg_peek(struct nicam_mailbox *box, struct nicam_match match,
		   struct nicam_msg_status *status, struct nicam_claim **claim)
{
	int found = nicam_msg_find(box, &match, status, claim) ?: nicam_msg_poll(box);

	found = found ?: nicam_msg_find(box, &match, status, claim);
	return found ?: ping_peeked(box, match.source);
}
