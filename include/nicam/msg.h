/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Tagged messages, with MPI's rules: a message goes to the oldest receive that
 * matches it, and a receive takes the oldest such message of any one sender.
 *
 * Matching and transfers go on in the background, so a message moves while both
 * sides compute. Errors, threads and ranks are as in nicam.h.
 */
#ifndef NICAM_MSG_H
#define NICAM_MSG_H

#include <nicam.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct nicam_mailbox;

/*
 * Takes one of the port's handlers, until the port closes. Every rank calls it,
 * with the same one. A port without a job does so before it gives out its name.
 */
int nicam_mailbox_open(struct nicam_port *port, int handler, struct nicam_mailbox **box);

/* Up to this, a send that is not synchronous completes at once, and needs no receive yet. */
#define NICAM_MSG_EAGER 32768

/* But only while its receiver keeps less than this for messages that have none. */
#define NICAM_MSG_KEPT_MAX ((size_t)64 * 1024 * 1024)

#define NICAM_ANY_SOURCE (-1)
#define NICAM_ANY_TAG UINT64_MAX

/* The bits in ignore may differ between the tags: none, some, or NICAM_ANY_TAG. */
struct nicam_match {
	int source;
	uint64_t tag, ignore;
};

/* The send completes only once a receive has taken the message. */
#define NICAM_MSG_SYNC 1U
/* The send completes only once the receiver has the data, be it in a receive or kept for one. */
#define NICAM_MSG_DELIVERED 2U

struct nicam_envelope {
	int rank;
	unsigned int flags;
	uint64_t tag;
	uint32_t note; /* Travels with the message, and plays no part in matching. */
};

struct nicam_msg_status {
	int source;
	int error;
	uint64_t tag;
	uint32_t note;
	size_t length; /* The whole message's, even if the receive was shorter. */
};

/* It needs no setting up, and must stay in place until it is complete. */
struct nicam_msg_request {
	struct nicam_msg_status status; /* Once it is. */
	uint64_t opaque[20];
};

/*
 * Called once when the request completes, on any thread and maybe before the call
 * that started it returns. The request is then the function's, and must not be
 * tested or waited for. It has a handler's limits, and may not use the mailbox.
 */
typedef void (*nicam_msg_done)(struct nicam_msg_request *request);

int nicam_msg_send(struct nicam_mailbox *box, int rank, uint64_t tag, const void *data,
		   size_t length);

/* EMSGSIZE: the message was longer than room, and has been cut. status may be NULL. */
int nicam_msg_receive(struct nicam_mailbox *box, struct nicam_match match, void *buffer,
		      size_t room, struct nicam_msg_status *status);

/* done may be NULL. On failure the request is complete with that error, and done is not called. */
int nicam_msg_send_nb(struct nicam_mailbox *box, const struct nicam_envelope *envelope,
		      const void *data, size_t length, struct nicam_msg_request *request,
		      nicam_msg_done done);
int nicam_msg_receive_nb(struct nicam_mailbox *box, struct nicam_match match, void *buffer,
			 size_t room, struct nicam_msg_request *request, nicam_msg_done done);

/*
 * As nicam_wait() and nicam_test(). They also fail the requests that name a peer
 * which the port has lost, or in a job every request.
 */
int nicam_msg_wait(struct nicam_mailbox *box, struct nicam_msg_request *request);
int nicam_msg_test(struct nicam_mailbox *box, struct nicam_msg_request *request);

/* nicam_poll(), and the same care for lost peers, for programs whose requests all have done. */
int nicam_msg_poll(struct nicam_mailbox *box);

/* Completes a receive with ECANCELED. Returns 1, or 0 if it has been matched or is a send. */
int nicam_msg_cancel(struct nicam_mailbox *box, struct nicam_msg_request *request);

/* A message that no other probe or receive can find any more. */
struct nicam_claim;

/*
 * Describe the message that a receive would take. The first waits for one, and
 * the second returns 1 or 0. If claim is not NULL, the message is set aside.
 */
int nicam_msg_probe(struct nicam_mailbox *box, struct nicam_match match,
		    struct nicam_msg_status *status, struct nicam_claim **claim);
int nicam_msg_peek(struct nicam_mailbox *box, struct nicam_match match,
		   struct nicam_msg_status *status, struct nicam_claim **claim);

/* Each claim must be received or discarded, once. Its sender cannot tell which. */
int nicam_msg_receive_claim(struct nicam_mailbox *box, struct nicam_claim *claim, void *buffer,
			    size_t room, struct nicam_msg_request *request, nicam_msg_done done);
int nicam_msg_discard(struct nicam_mailbox *box, struct nicam_claim *claim);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
