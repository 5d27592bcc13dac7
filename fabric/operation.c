// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "operation.h"

#define BATCH_OPERATIONS 64

struct batch {
	struct batch *next;
	struct operation operations[BATCH_OPERATIONS];
};

__thread struct domain *nicam_fi_owned __attribute__((tls_model("initial-exec")));

bool nicam_fi_restock(struct endpoint *ep)
{
	struct batch *batch;

	/* A program that only injects need never read a queue. */
	gather(ep->domain);
	if (ep->spare)
		return true;
	batch = malloc(sizeof(*batch));
	if (!batch)
		return false;
	batch->next = ep->batches;
	ep->batches = batch;
	for (int i = BATCH_OPERATIONS - 1; i >= 0; i--) {
		batch->operations[i].ep = ep;
		recycle(&batch->operations[i]);
	}
	return true;
}

static void report(struct operation *operation)
{
	if ((operation->flags & FI_COMPLETION) || unlikely(operation->request.status.error))
		STAILQ_INSERT_TAIL(&operation->cq->ready, operation, link);
	else
		recycle(operation);
}

void nicam_fi_gather_finished(struct domain *domain)
{
	struct operation *newest = __atomic_exchange_n(&domain->finished, NULL, __ATOMIC_ACQUIRE);
	struct operation *oldest = NULL, *next;

	for (; newest; newest = next) {
		next = newest->next;
		newest->next = oldest;
		oldest = newest;
	}
	for (; oldest; oldest = next) {
		next = oldest->next;
		report(oldest);
	}
}

/* A sleeper counts itself and then looks, and the caller has published and now looks for it. */
void nicam_fi_ring(struct domain *domain)
{
	if (!__atomic_load_n(&domain->sleepers, __ATOMIC_SEQ_CST))
		return;
	__atomic_fetch_add(&domain->doorbell, 1, __ATOMIC_SEQ_CST);
	syscall(SYS_futex, &domain->doorbell, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void nicam_fi_done(struct nicam_msg_request *request)
{
	struct operation *operation = container_of(request, struct operation, request);
	struct domain *domain = operation->ep->domain;

	if (likely(nicam_fi_owned == domain)) {
		gather(domain);
		report(operation);
		return;
	}
	operation->next = __atomic_load_n(&domain->finished, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(&domain->finished, &operation->next, operation, true,
					    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
		;
	nicam_fi_ring(domain);
}

static bool cancel_among(struct batch *batch, void *context)
{
	for (int i = 0; i < BATCH_OPERATIONS; i++) {
		struct operation *operation = &batch->operations[i];

		if ((operation->flags & FI_RECV) && !(operation->flags & FI_PEEK) &&
		    operation->context == context &&
		    nicam_msg_cancel(operation->ep->box, &operation->request))
			return true;
	}
	return false;
}

/* A search spares every receive the cost of an index. Finding nothing is no error. */
ssize_t nicam_fi_cancel(struct fid *fid, void *context)
{
	struct endpoint *ep = container_of(fid, struct endpoint, fid.fid);

	lock(ep->domain);
	for (struct batch *batch = ep->batches; batch && !cancel_among(batch, context);)
		batch = batch->next;
	unlock(ep->domain);
	return 0;
}

static void drop_entries(struct cq *cq, const struct endpoint *ep)
{
	struct operations all = STAILQ_HEAD_INITIALIZER(all);
	struct operation *operation;

	if (!cq)
		return;
	STAILQ_CONCAT(&all, &cq->ready);
	while ((operation = STAILQ_FIRST(&all))) {
		STAILQ_REMOVE_HEAD(&all, link);
		if (operation->ep != ep)
			STAILQ_INSERT_TAIL(&cq->ready, operation, link);
	}
}

void nicam_fi_operations_free(struct endpoint *ep)
{
	struct batch *batch;

	lock(ep->domain);
	gather(ep->domain);
	drop_entries(ep->sends.cq, ep);
	drop_entries(ep->receives.cq, ep);
	unlock(ep->domain);
	while ((batch = ep->batches)) {
		ep->batches = batch->next;
		free(batch);
	}
}
