/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * An operation is a request of the message layer, and then the entry in a completion
 * queue. An endpoint keeps those that are spare, so a steady program allocates nothing.
 */
#ifndef NICAM_FABRIC_OPERATION_H
#define NICAM_FABRIC_OPERATION_H

#include "provider.h"

struct operation {
	struct nicam_msg_request request;
	STAILQ_ENTRY(operation) link; /* In a queue. */
	struct operation *next; /* Among the spare, or the finished. */
	struct endpoint *ep;
	struct cq *cq;
	void *context;
	/* Its entry's, and FI_COMPLETION, and FI_PEEK if it cannot be cancelled. 0 while spare. */
	uint64_t flags;
	size_t room; /* A receive's. */
	char copy[INJECT_MAX]; /* A sender without credit may be asked for its data later. */
};

/*
 * The domain that this thread has to itself. Most requests complete within the
 * program's own calls, and those then reach their queue without an atomic.
 */
extern __thread struct domain *nicam_fi_owned __attribute__((tls_model("initial-exec")));

/* Around a call that may complete requests. */
static inline void enter(struct domain *domain)
{
	if (likely(!domain->threaded))
		nicam_fi_owned = domain;
}

static inline void leave(void)
{
	nicam_fi_owned = NULL;
}

static inline void lock(struct domain *domain)
{
	if (unlikely(domain->threaded))
		pthread_mutex_lock(&domain->lock);
}

static inline void unlock(struct domain *domain)
{
	if (unlikely(domain->threaded))
		pthread_mutex_unlock(&domain->lock);
}

/* The message layer's callback. */
void nicam_fi_done(struct nicam_msg_request *request);

/* Wakes the threads that are in a blocking read. */
void nicam_fi_ring(struct domain *domain);

/* Frees an endpoint's operations, wherever they are. Its port is closed. */
void nicam_fi_operations_free(struct endpoint *ep);

ssize_t nicam_fi_cancel(struct fid *fid, void *context);

/* The next four are called under the domain's lock. */

bool nicam_fi_restock(struct endpoint *ep);
void nicam_fi_gather_finished(struct domain *domain);

/* Moves what other threads have finished to its queues. */
static inline void gather(struct domain *domain)
{
	if (unlikely(__atomic_load_n(&domain->finished, __ATOMIC_SEQ_CST)))
		nicam_fi_gather_finished(domain);
}

static inline void recycle(struct operation *operation)
{
	operation->flags = 0;
	operation->next = operation->ep->spare;
	operation->ep->spare = operation;
}

/* NULL if there is no memory. */
static inline struct operation *take_operation(struct endpoint *ep, struct side *side,
					       void *context, uint64_t flags)
{
	struct operation *operation = NULL;

	lock(ep->domain);
	if (likely(ep->spare) || nicam_fi_restock(ep)) {
		operation = ep->spare;
		ep->spare = operation->next;
		operation->cq = side->cq;
		operation->context = context;
		operation->flags = flags;
		side->started++;
	}
	unlock(ep->domain);
	return operation;
}

/* Takes the result of the call that was to start the operation. */
static inline int started(struct operation *operation, int error)
{
	if (unlikely(error)) {
		struct domain *domain = operation->ep->domain;

		lock(domain);
		recycle(operation);
		unlock(domain);
	}
	return error;
}

#endif
