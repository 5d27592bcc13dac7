/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The libfabric provider's objects. An endpoint is a port without a job, with one
 * mailbox. The provider uses only the public API.
 */
#ifndef NICAM_FABRIC_PROVIDER_H
#define NICAM_FABRIC_PROVIDER_H

#include <nicam/msg.h>
#include <pthread.h>
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_tagged.h>
#include <rdma/providers/fi_log.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* libfabric 1 defines it for its users, and later releases do not. */
#ifndef container_of
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#endif

/* Of the provider, its fabric and its domain. */
#define PROVIDER_NAME "nicam"

#define HEADERS_VERSION FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION)

#define INJECT_MAX 256
#define MESSAGE_MAX ((size_t)1 << 40)

/* An address vector's count is only a hint, and a port cannot grow. */
#define SPARE_PEERS 256

/* An envelope has no room for flags of ours, so they take the top of its tag. */
#define TAG_UNTAGGED (1ULL << 63)
#define TAG_HAS_DATA (1ULL << 62)
#define TAG_USERS (TAG_HAS_DATA - 1)

/* What an endpoint may have as its default flags. */
#define RECEIVE_DEFAULTS FI_COMPLETION
#define COMPLETION_LEVELS \
	(FI_INJECT_COMPLETE | FI_TRANSMIT_COMPLETE | FI_DELIVERY_COMPLETE | FI_MATCH_COMPLETE)
#define SEND_DEFAULTS (FI_COMPLETION | FI_INJECT | COMPLETION_LEVELS)

struct operation;

struct fabric {
	struct fid_fabric fid;
	int users;
};

struct domain {
	struct fid_domain fid;
	struct fabric *fabric;
	int users;

	/* If not, the program makes one call at a time, and transfers and reads take no lock. */
	bool threaded;
	pthread_mutex_t lock; /* Guards spare operations, and what completion queues hold. */
	pthread_rwlock_t roster_lock; /* Guards the endpoints' list and address vectors' entries. */
	LIST_HEAD(, endpoint) enabled;

	/* Changed by atomics, since the progress thread takes none of the locks. */
	struct operation *finished; /* The newest first. */
	uint32_t sleepers, doorbell;
};

struct av_entry {
	struct nicam_name name;
	bool used;
};

/* An address is an index into the entries, whichever type the program asked for. */
struct av {
	struct fid_av fid;
	struct domain *domain;
	int users;
	size_t room;
	size_t full_below; /* No entry below this is free. */
	struct av_entry entries[];
};

struct cq {
	struct fid_cq fid;
	struct domain *domain;
	int users;
	size_t entry_size;
	bool may_wait;
	bool signalled; /* Changed by atomics. */
	bool just_served;
	STAILQ_HEAD(operations, operation) ready;
};

/* An endpoint's sending or receiving half. */
struct side {
	struct cq *cq;
	bool selective;
	uint64_t defaults;
	uint64_t started;
};

struct endpoint {
	struct fid_ep fid;
	struct domain *domain;
	uint64_t caps;
	struct av *av;
	struct side sends, receives;
	struct operation *spare;
	struct batch *batches;

	/* Once it is enabled. Both tables hold one more than the value, so that 0 means none. */
	struct nicam_port *port;
	struct nicam_mailbox *box;
	uint32_t *ranks, *addresses;
	bool has_twins; /* Some rank has had two addresses at once. */
	LIST_ENTRY(endpoint) link;
};

extern struct fi_provider nicam_fi_provider;
extern struct fi_ops_msg nicam_fi_msg_ops;
extern struct fi_ops_tagged nicam_fi_tagged_ops;

/* For any entry of a table of operations. They all return an integer, and callers clean up. */
ssize_t nicam_fi_unsupported(void);
#define UNSUPPORTED ((void *)nicam_fi_unsupported)

#define FID_OPS(closer, binder, controller) \
	{ .size = sizeof(struct fi_ops),    \
	  .close = closer,                  \
	  .bind = binder,                   \
	  .control = controller,            \
	  .ops_open = UNSUPPORTED,          \
	  .tostr = UNSUPPORTED,             \
	  .ops_set = UNSUPPORTED }
#define CLOSE_ONLY(closer) FID_OPS(closer, UNSUPPORTED, UNSUPPORTED)

/* An object that others use refuses to close. */
static inline void hold(int *users)
{
	__atomic_fetch_add(users, 1, __ATOMIC_RELAXED);
}

static inline void release(int *users)
{
	__atomic_fetch_sub(users, 1, __ATOMIC_RELEASE);
}

static inline bool is_held(const int *users)
{
	return __atomic_load_n(users, __ATOMIC_ACQUIRE);
}

/* There is no descriptor or condition variable to give out. */
static inline bool can_wait_by(enum fi_wait_obj object)
{
	return object == FI_WAIT_NONE || object == FI_WAIT_UNSPEC || object == FI_WAIT_YIELD;
}

/* Negative if the address vector has no such entry. */
static inline int rank_of(const struct endpoint *ep, fi_addr_t address)
{
	return likely(address < ep->av->room) ? (int)ep->ranks[address] - 1 : -1;
}

int nicam_fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
		     const struct fi_info *hints, struct fi_info **info);
/* Whether the provider can do all that this asks for. */
bool nicam_fi_satisfies(const struct fi_info *info);
/* The capabilities that a request for these gets. */
uint64_t nicam_fi_caps(uint64_t wanted);

int nicam_fi_eq_open(struct fid_fabric *fabric, struct fi_eq_attr *attr, struct fid_eq **opened,
		     void *context);
const char *nicam_fi_error_text(int error, char *text, size_t size);
int nicam_fi_domain_open(struct fid_fabric *fabric, struct fi_info *info,
			 struct fid_domain **opened, void *context);
extern struct fi_ops_mr nicam_fi_region_ops;

int nicam_fi_av_open(struct fid_domain *domain, struct fi_av_attr *attr, struct fid_av **opened,
		     void *context);
int nicam_fi_cq_open(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **opened,
		     void *context);
int nicam_fi_endpoint_open(struct fid_domain *domain, struct fi_info *info, struct fid_ep **opened,
			   void *context);

/* Makes the entries so far peers of an endpoint that is being enabled. Under the roster's lock. */
int nicam_fi_av_introduce(struct endpoint *ep);

/* Copies as much of the name as fits, and gives its whole length. */
void nicam_fi_name_copy(const struct nicam_name *name, void *to, size_t *length);

#endif
