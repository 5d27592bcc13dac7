/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the files of the message layer share. The layer uses only the public API.
 *
 * A small message goes EAGER while its sender has credit. Any other is an OFFER,
 * with its data if that is small. A receive that lacks the data registers its
 * buffer and ACCEPTs; the sender puts, and says LANDED. TAKEN ends an offer, unless
 * the sender has ended it with the put, and so left its ticket out of LANDED.
 *
 * A neighbour reads the data itself. If there is much, it ACCEPTs the first part
 * and reads the rest meanwhile, so that two cores copy.
 */
#ifndef NICAM_MSG_MAILBOX_H
#define NICAM_MSG_MAILBOX_H

#include <errno.h>
#include <pthread.h>

#include "match.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

enum kind {
	EAGER,
	OFFER,
	ACCEPT,
	LANDED,
	TAKEN,
	CREDIT
};

struct header {
	uint8_t kind;
	bool sync, has_data;
	bool wants_no_more; /* ACCEPT */
	uint32_t note;
	uint64_t tag;
};

/* Any kind but EAGER. A ticket names a request at its owner. */
struct letter {
	struct header header;
	uint64_t length; /* OFFER: the message's. ACCEPT: what is wanted. CREDIT: what is given. */
	uint64_t address; /* OFFER: a pointer to the data. ACCEPT: the buffer's place. */
	uint64_t send_ticket;
	union {
		uint64_t receive_ticket;
		uint64_t seal; /* OFFER: a pointer to the mailbox's. */
	};
};

enum state {
	COMPLETE,
	POSTED,
	OFFERED,
	DEFERRED, /* Matched, while too many buffers are registered. */
	ACCEPTED,
	FAILING,
};

/* What a struct nicam_msg_request holds. The mailbox's lock guards it until it is complete. */
struct request {
	struct nicam_msg_status status;
	unsigned int state; /* An enum state. */
	struct nicam_posted posted; /* Afterwards its entry is among the tickets. */
	STAILQ_ENTRY(request) link; /* DEFERRED, FAILING */
	void *buffer;
	size_t room;
	nicam_msg_done done;
	uint64_t send_ticket;
	uint64_t pointer; /* To the data at the sender, or 0 if it is not to be read there. */
	struct nicam_mem mem; /* The first bytes, which the sender puts. */
	bool rest_is_read;
	bool awaits_delivery; /* A send's. */
} __attribute__((may_alias));

_Static_assert(sizeof(struct request) <= sizeof(struct nicam_msg_request), "a request fits");

/* A message that has arrived. */
struct arrival {
	struct nicam_msg_status status;
	const void *data; /* NULL if the sender still has it. */
	uint64_t ticket; /* 0 if the sender waits for nothing. */
	uint64_t pointer; /* To the data at the sender. */
};

struct nicam_claim {
	struct nicam_kept kept;
	struct arrival arrival;
	char data[];
};

/* What a kept message costs beside its data. */
#define OVERHEAD ((sizeof(struct nicam_claim) + 63) / 64 * 64)

struct peer {
	int64_t spent; /* Of our credit there, less what we were given. Changed by atomics. */
	int64_t owed; /* The same for the peer's credit here. */
	uint64_t seal; /* A pointer to that of its mailbox. */
	uint32_t window;
	uint32_t pinged;
};

/* Credit that every sender starts with. */
#define FIRST_CREDIT (2 * NICAM_MSG_EAGER)

/* While a mailbox has this seal, no offer of its has failed, and so let go of its buffer. */
#define SEAL 0x6c6165736d63696eULL

struct nicam_mailbox {
	struct nicam_port *port;
	int handler;
	struct peer *peers;
	uint64_t ping_due; /* Changed by atomics. */
	char *block; /* For putting a message together. Taken and put back by exchange. */

	pthread_mutex_t lock; /* Guards the rest. */
	uint64_t seal; /* Neighbours read it, after the data. */
	struct nicam_matcher matcher;
	struct nicam_kept_list claimed;
	size_t kept_bytes;
	unsigned int senders;
	struct nicam_index tickets; /* Requests that are OFFERED or ACCEPTED, by peer and ticket. */
	uint64_t last_ticket;
	unsigned int accepted;
	STAILQ_HEAD(requests, request) deferred;
	uint32_t ping_round;
	bool awaits_lost;
	int failure; /* A message was dropped. */
};

/* A letter for when the lock is let go, since a caller's send may wait and run handlers. */
struct answer {
	int rank; /* -1 if there is none. */
	struct letter letter;
};

static inline struct request *request_of(struct nicam_msg_request *request)
{
	return (struct request *)request;
}

/* The request may be gone when this returns. */
static inline void complete(struct request *request, int error)
{
	nicam_msg_done done = request->done;

	request->status.error = error;
	__atomic_store_n(&request->state, COMPLETE, __ATOMIC_RELEASE);
	if (done)
		done((struct nicam_msg_request *)request);
}

/* For an error that the call returns. */
static inline int refuse(struct request *request, int error)
{
	request->done = NULL;
	complete(request, error);
	return error;
}

#define nicam_msg_say(box, error, ...) (nicam_say((box)->port, __VA_ARGS__), (error))

static inline int send_answer(struct nicam_mailbox *box, const struct answer *answer)
{
	if (likely(answer->rank < 0))
		return 0;
	return nicam_send_copy(box->port, answer->rank, box->handler, &answer->letter,
			       sizeof(answer->letter));
}

/* One look for a probe. Returns 1, 0 or an error. */
int nicam_msg_find(struct nicam_mailbox *box, const struct nicam_match *match,
		   struct nicam_msg_status *status, struct nicam_claim **claim);

/* For nicam_at_inquiry(). */
void nicam_msg_describe(struct nicam_inquiry *inquiry, void *box);

/* The rest are called under the lock. */

uint64_t nicam_ticket_give(struct nicam_mailbox *box, struct request *request, int peer,
			   enum state state);
/* NULL if the request has failed meanwhile. */
struct request *nicam_ticket_find(struct nicam_mailbox *box, int peer, uint64_t ticket,
				  enum state state);
void nicam_ticket_drop(struct nicam_mailbox *box, struct request *request);

/* From the handler. */
void nicam_msg_arrive(struct nicam_mailbox *box, const struct arrival *arrival, bool sync);
void nicam_msg_landed(struct nicam_mailbox *box, int source, const struct letter *letter);
void nicam_msg_accepted(struct nicam_mailbox *box, int source, const struct letter *letter);
void nicam_msg_taken(struct nicam_mailbox *box, int source, const struct letter *letter);

#endif
