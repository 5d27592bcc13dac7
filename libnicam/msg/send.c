// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The sender's side. */
#include <stdlib.h>
#include <string.h>

#include "mailbox.h"

/* A message with its header is put together on the stack up to this size. */
#define STACK_BYTES 1024

/*
 * Up to this, the copies cost less than an offer's round trip, or than a system call to
 * read a neighbour. Such a message still fits a sender's share of a ring.
 */
#define UNASKED_MAX 122880

/* A block is kept, since free() would give its pages back to the kernel each time. */
static char *take_block(struct nicam_mailbox *box)
{
	return __atomic_exchange_n(&box->block, NULL, __ATOMIC_ACQUIRE) ?:
		       malloc(sizeof(struct letter) + UNASKED_MAX);
}

static inline int send_joined(struct nicam_mailbox *box, int rank, const void *head,
			      size_t head_length, const void *data, size_t length)
{
	char small[STACK_BYTES] __attribute__((aligned(8)));
	char *joined = likely(head_length + length <= sizeof(small)) ? small : take_block(box);
	int error;

	if (!joined)
		return nicam_msg_say(box, -ENOMEM, "no memory to send %zu bytes", length);
	memcpy(joined, head, head_length);
	if (length)
		memcpy(joined + head_length, data, length);
	error = nicam_send_copy(box->port, rank, box->handler, joined, head_length + length);
	if (joined != small)
		free(__atomic_exchange_n(&box->block, joined, __ATOMIC_ACQ_REL));
	return error;
}

static bool spend_credit(struct peer *peer, int64_t cost)
{
	if (likely(__atomic_add_fetch(&peer->spent, cost, __ATOMIC_RELAXED) <= FIRST_CREDIT))
		return true;
	__atomic_fetch_sub(&peer->spent, cost, __ATOMIC_RELAXED);
	return false;
}

static int offer(struct nicam_mailbox *box, int rank, struct header header, struct request *request)
{
	struct letter letter = { .header = header,
				 .length = request->room,
				 .seal = (uintptr_t)&box->seal };
	int error;

	letter.header.kind = OFFER;
	letter.header.has_data = request->room <= NICAM_MSG_EAGER;
	pthread_mutex_lock(&box->lock);
	letter.address = box->seal == SEAL ? (uintptr_t)request->buffer : 0;
	letter.send_ticket = nicam_ticket_give(box, request, rank, OFFERED);
	pthread_mutex_unlock(&box->lock);
	error = send_joined(box, rank, &letter, sizeof(letter), request->buffer,
			    letter.header.has_data ? letter.length : 0);
	if (likely(!error))
		return 0;

	/* Another thread may have failed it already, and then that is how the caller is told. */
	pthread_mutex_lock(&box->lock);
	request = nicam_ticket_find(box, rank, letter.send_ticket, OFFERED);
	if (request)
		nicam_ticket_drop(box, request);
	pthread_mutex_unlock(&box->lock);
	return request ? refuse(request, error) : 0;
}

int nicam_msg_send_nb(struct nicam_mailbox *box, const struct nicam_envelope *envelope,
		      const void *data, size_t length, struct nicam_msg_request *users,
		      nicam_msg_done done)
{
	struct header header = { .kind = EAGER,
				 .sync = envelope->flags & NICAM_MSG_SYNC,
				 .note = envelope->note,
				 .tag = envelope->tag };
	struct request *request = request_of(users);
	int rank = envelope->rank, error;

	request->status = (struct nicam_msg_status){ rank, 0, header.tag, header.note, length };
	request->done = done;
	if (unlikely(rank < 0 || rank >= nicam_peers(box->port)))
		return refuse(request, nicam_msg_say(box, -EINVAL, "there is no rank %d", rank));
	if (unlikely((!data && length) || length > PTRDIFF_MAX ||
		     (envelope->flags & ~(NICAM_MSG_SYNC | NICAM_MSG_DELIVERED))))
		return refuse(
			request,
			nicam_msg_say(box, -EINVAL,
				      "a send of %zu bytes needs their buffer, and known flags",
				      length));

	if (unlikely(envelope->flags || length > UNASKED_MAX) ||
	    !spend_credit(&box->peers[rank], (int64_t)(length + OVERHEAD))) {
		request->buffer = (void *)data;
		request->room = length;
		request->awaits_delivery = envelope->flags & NICAM_MSG_DELIVERED;
		return offer(box, rank, header, request);
	}
	error = send_joined(box, rank, &header, sizeof(header), data, length);
	if (unlikely(error))
		return refuse(request, error);
	complete(request, 0);
	return 0;
}

/* An eager send does not wait, since that would keep a burst from sharing frames. */
int nicam_msg_send(struct nicam_mailbox *box, int rank, uint64_t tag, const void *data,
		   size_t length)
{
	int error = nicam_check_wait(box->port);
	struct nicam_msg_request request;

	if (error)
		return error;
	nicam_msg_send_nb(box, &(struct nicam_envelope){ .rank = rank, .tag = tag }, data, length,
			  &request, NULL);
	if (__atomic_load_n(&request_of(&request)->state, __ATOMIC_ACQUIRE) == COMPLETE)
		return request.status.error;
	return nicam_msg_wait(box, &request);
}

static void end_offer(struct nicam_mailbox *box, struct request *request)
{
	nicam_ticket_drop(box, request);
	complete(request, request->status.error);
}

/* If the put fails, the receiver is told that nothing has landed. */
void nicam_msg_accepted(struct nicam_mailbox *box, int source, const struct letter *letter)
{
	struct request *request = nicam_ticket_find(box, source, letter->send_ticket, OFFERED);
	struct nicam_addr to = { letter->address, letter->length };
	struct answer landed = { source, *letter };
	int error = -EPROTO;
	bool ends;

	if (request && letter->length <= request->room)
		error = nicam_put_nb(box->port, source, to, request->buffer, letter->length, NULL);
	ends = !error && letter->header.wants_no_more && !request->awaits_delivery &&
	       nicam_test_sources(box->port, source) == 1;
	landed.letter.header.kind = LANDED;
	landed.letter.header.has_data = !error;
	if (ends)
		landed.letter.send_ticket = 0;
	error = send_answer(box, &landed) ?: error;
	if (request)
		request->status.error = error;
	if (ends)
		end_offer(box, request);
}

void nicam_msg_taken(struct nicam_mailbox *box, int source, const struct letter *letter)
{
	struct request *request = nicam_ticket_find(box, source, letter->send_ticket, OFFERED);

	if (request)
		end_offer(box, request);
}
