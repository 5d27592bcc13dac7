// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues. They are lists of operations, and so cannot overflow. */
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "operation.h"

#define MILLISECOND 1000000LL

/* A blocking read polls for so long. Then it sleeps, and wakes now and then to miss lost peers. */
#define AWAKE MILLISECOND
#define SLEEP_MAX (250 * MILLISECOND)

static struct cq *cq_of(struct fid_cq *fid)
{
	return container_of(fid, struct cq, fid);
}

static inline struct fi_cq_tagged_entry entry_for(const struct operation *operation)
{
	const struct nicam_msg_status *status = &operation->request.status;
	struct fi_cq_tagged_entry entry = {
		.op_context = operation->context,
		.flags = operation->flags & ~(FI_COMPLETION | FI_PEEK),
	};

	if (operation->flags & FI_RECV) {
		entry.flags |= status->tag & TAG_HAS_DATA ? FI_REMOTE_CQ_DATA : 0;
		entry.len = status->length;
		entry.data = status->note;
		entry.tag = status->tag & TAG_USERS;
	}
	return entry;
}

/* An entry of 0 in the table gives FI_ADDR_NOTAVAIL. */
static fi_addr_t source_of(const struct operation *operation)
{
	int rank = operation->request.status.source;

	if (!(operation->flags & FI_RECV) || rank < 0)
		return FI_ADDR_NOTAVAIL;
	return (fi_addr_t)__atomic_load_n(&operation->ep->addresses[rank], __ATOMIC_RELAXED) - 1;
}

/* Each format is the start of the next. Under the domain's lock. */
static inline ssize_t take_entries(struct cq *cq, char *entries, size_t count, fi_addr_t *sources)
{
	struct operation *operation;
	size_t taken = 0;

	gather(cq->domain);
	while ((operation = STAILQ_FIRST(&cq->ready))) {
		struct fi_cq_tagged_entry entry;

		if (unlikely(operation->request.status.error))
			return taken ? (ssize_t)taken : -FI_EAVAIL;
		if (taken == count)
			return (ssize_t)taken;
		entry = entry_for(operation);
		if (likely(cq->entry_size == sizeof(entry)))
			((struct fi_cq_tagged_entry *)entries)[taken] = entry;
		else
			memcpy(entries + taken * cq->entry_size, &entry, cq->entry_size);
		if (sources)
			sources[taken] = source_of(operation);
		taken++;
		STAILQ_REMOVE_HEAD(&cq->ready, link);
		recycle(operation);
	}
	return taken ? (ssize_t)taken : -FI_EAGAIN;
}

static inline int poll_endpoints(struct cq *cq)
{
	struct domain *domain = cq->domain;
	struct endpoint *ep;
	int error = 0;

	if (unlikely(domain->threaded))
		pthread_rwlock_rdlock(&domain->roster_lock);
	enter(domain);
	LIST_FOREACH(ep, &domain->enabled, link) {
		if (ep->receives.cq == cq || ep->sends.cq == cq)
			error = nicam_msg_poll(ep->box) ?: error;
	}
	leave();
	if (unlikely(domain->threaded))
		pthread_rwlock_unlock(&domain->roster_lock);
	return error;
}

/*
 * Programs read until the queue is empty, and only then act on what they got. A
 * poll in that last read would delay their answer, and end a burst of sends.
 *
 * A peer may be lost with no operation left to fail. The read then returns the error.
 */
static ssize_t read_from(struct fid_cq *fid, void *entries, size_t count, fi_addr_t *sources)
{
	struct cq *cq = cq_of(fid);
	bool polled = false;
	int error = 0;

	for (;; polled = true) {
		ssize_t result;
		bool just_served;

		lock(cq->domain);
		result = take_entries(cq, entries, count, sources);
		just_served = cq->just_served;
		cq->just_served = result > 0;
		unlock(cq->domain);
		if (result != -FI_EAGAIN)
			return result;
		if (polled || just_served)
			return error ?: result;
		error = poll_endpoints(cq);
	}
}

static ssize_t read_entries(struct fid_cq *fid, void *entries, size_t count)
{
	return read_from(fid, entries, count, NULL);
}

#if HEADERS_VERSION >= FI_VERSION(1, 20)
static void describe_source(const struct operation *operation, struct fi_cq_err_entry *error)
{
	if (operation->ep->domain->fabric->fid.api_version >= FI_VERSION(1, 20))
		error->src_addr = source_of(operation);
}
#else
static void describe_source(const struct operation *operation, struct fi_cq_err_entry *error)
{
}
#endif

static void describe_error(const struct operation *operation, struct fi_cq_err_entry *error)
{
	struct fi_cq_tagged_entry entry = entry_for(operation);
	int code = -operation->request.status.error;
	bool cut = code == EMSGSIZE && (operation->flags & FI_RECV);

	/* Field by field, since the structure's length depends on the program's release. */
	memcpy(error, &entry, sizeof(entry));
	error->len = cut ? operation->room : 0;
	error->olen = cut ? entry.len - operation->room : 0;
	error->err = cut ? FI_ETRUNC : code;
	error->prov_errno = error->err;
	if (!error->err_data_size)
		error->err_data = NULL;
	error->err_data_size = 0;
	describe_source(operation, error);
}

static ssize_t read_error(struct fid_cq *fid, struct fi_cq_err_entry *error, uint64_t flags)
{
	struct cq *cq = cq_of(fid);
	struct operation *operation;
	ssize_t result = -FI_EAGAIN;

	lock(cq->domain);
	gather(cq->domain);
	operation = STAILQ_FIRST(&cq->ready);
	if (operation && operation->request.status.error) {
		describe_error(operation, error);
		STAILQ_REMOVE_HEAD(&cq->ready, link);
		recycle(operation);
		result = 1;
	}
	unlock(cq->domain);
	return result;
}

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

/* False if a signal's handler has run. */
static bool doze(struct cq *cq, int64_t span)
{
	struct timespec timeout = { .tv_nsec = span < SLEEP_MAX ? span : SLEEP_MAX };
	struct domain *domain = cq->domain;
	bool idle, interrupted = false;
	uint32_t doorbell;

	__atomic_fetch_add(&domain->sleepers, 1, __ATOMIC_SEQ_CST);
	doorbell = __atomic_load_n(&domain->doorbell, __ATOMIC_SEQ_CST);
	lock(domain);
	gather(domain);
	idle = STAILQ_EMPTY(&cq->ready);
	unlock(domain);
	if (idle && !__atomic_load_n(&cq->signalled, __ATOMIC_SEQ_CST))
		interrupted = syscall(SYS_futex, &domain->doorbell, FUTEX_WAIT_PRIVATE, doorbell,
				      &timeout) &&
			      errno == EINTR;
	__atomic_fetch_sub(&domain->sleepers, 1, __ATOMIC_RELAXED);
	return !interrupted;
}

static ssize_t await_from(struct fid_cq *fid, void *entries, size_t count, fi_addr_t *sources,
			  const void *condition, int timeout)
{
	struct cq *cq = cq_of(fid);
	int64_t start = now();

	if (!cq->may_wait)
		return -FI_ENOSYS;
	for (;;) {
		ssize_t result = read_from(fid, entries, count, sources);
		int64_t waited, left;

		if (result != -FI_EAGAIN ||
		    __atomic_exchange_n(&cq->signalled, 0, __ATOMIC_SEQ_CST))
			return result;
		waited = now() - start;
		left = timeout < 0 ? INT64_MAX : timeout * MILLISECOND - waited;
		if (left <= 0)
			return result;
		if (waited < AWAKE)
			sched_yield();
		else if (!doze(cq, left))
			return result;
	}
}

static ssize_t await_entries(struct fid_cq *fid, void *entries, size_t count, const void *condition,
			     int timeout)
{
	return await_from(fid, entries, count, NULL, condition, timeout);
}

static int signal_reader(struct fid_cq *fid)
{
	struct cq *cq = cq_of(fid);

	if (!cq->may_wait)
		return -FI_ENOSYS;
	__atomic_store_n(&cq->signalled, true, __ATOMIC_SEQ_CST);
	nicam_fi_ring(cq->domain);
	return 0;
}

static const char *explain(struct fid_cq *cq, int error, const void *data, char *text, size_t size)
{
	return nicam_fi_error_text(error, text, size);
}

static int close_cq(struct fid *fid)
{
	struct cq *cq = container_of(fid, struct cq, fid.fid);

	if (is_held(&cq->users))
		return -FI_EBUSY;
	release(&cq->domain->users);
	free(cq);
	return 0;
}

static struct fi_ops fid_ops = CLOSE_ONLY(close_cq);

static struct fi_ops_cq cq_ops = {
	.size = sizeof(cq_ops),
	.read = read_entries,
	.readfrom = read_from,
	.readerr = read_error,
	.sread = await_entries,
	.sreadfrom = await_from,
	.signal = signal_reader,
	.strerror = explain,
};

int nicam_fi_cq_open(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **opened,
		     void *context)
{
	static const size_t entry_sizes[] = {
		[FI_CQ_FORMAT_CONTEXT] = sizeof(struct fi_cq_entry),
		[FI_CQ_FORMAT_MSG] = sizeof(struct fi_cq_msg_entry),
		[FI_CQ_FORMAT_DATA] = sizeof(struct fi_cq_data_entry),
		[FI_CQ_FORMAT_TAGGED] = sizeof(struct fi_cq_tagged_entry),
	};
	struct cq *cq;

	if (attr->format > FI_CQ_FORMAT_TAGGED || (attr->flags & ~FI_AFFINITY) ||
	    !can_wait_by(attr->wait_obj))
		return -FI_ENOSYS;
	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return -FI_ENOMEM;
	attr->format = attr->format ?: FI_CQ_FORMAT_CONTEXT;
	cq->fid = (struct fid_cq){ { FI_CLASS_CQ, context, &fid_ops }, &cq_ops };
	cq->domain = container_of(domain, struct domain, fid);
	cq->entry_size = entry_sizes[attr->format];
	cq->may_wait = attr->wait_obj != FI_WAIT_NONE;
	STAILQ_INIT(&cq->ready);
	hold(&cq->domain->users);
	*opened = &cq->fid;
	return 0;
}
