/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * nicam: puts, gets, atomics, active messages and barriers, served by firmware.
 *
 * Unless it says otherwise, a function returns 0 or a negative errno, and
 * explains an error on standard error. Every function may be called from many
 * threads at once, but for those that close a port.
 */
#ifndef NICAM_H
#define NICAM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct nicam_port;
struct nicam_team;

const char *nicam_version(void);

/* Jobs */

/* Joins the job that the launcher started; without a launcher, the job is this one rank. */
int nicam_init(struct nicam_port **port);

struct nicam_bootstrap {
	int rank;
	int size;
	/* Gathers length bytes from each rank into all, in rank order. Returns 0 on success. */
	int (*allgather)(void *context, const void *mine, void *all, size_t length);
	void *context;
};

/* Starts a job through the caller's own allgather, which nicam_finalize() uses too. */
int nicam_init_with(struct nicam_port **port, const struct nicam_bootstrap *bootstrap);

/* Completes this rank's operations, waits for every rank, and frees the port whatever happens. */
int nicam_finalize(struct nicam_port *port);

/* Ends the whole job with this exit status. */
void nicam_abort(struct nicam_port *port, int status) __attribute__((noreturn));

int nicam_rank(const struct nicam_port *port);
int nicam_size(const struct nicam_port *port);
int nicam_nodes(const struct nicam_port *port);

/* Returns a rank's node. Nodes are numbered from 0, in the order of their lowest ranks. */
int nicam_node_of(const struct nicam_port *port, int rank);

/* Ports without a job */

#define NICAM_NAME_BYTES 64

/* Plain bytes, to be passed on by any means. Whoever has a name can use that port's memory. */
struct nicam_name {
	unsigned char bytes[NICAM_NAME_BYTES];
};

/* The port is its own rank 0, and has room for this many more peers. */
int nicam_port_open(struct nicam_port **port, int peers);
void nicam_port_name(const struct nicam_port *port, struct nicam_name *name);

/*
 * Returns the number that stands for this peer wherever a rank is expected.
 * A peer that speaks first gets a number unasked, which its messages carry.
 */
int nicam_peer_add(struct nicam_port *port, const struct nicam_name *name);

/* Completes the port's operations, and frees it whatever happens. */
int nicam_port_close(struct nicam_port *port);

/* Makes first contact now and not with the first operation. It needs both ranks running. */
int nicam_connect(struct nicam_port *port, int rank);

/* Boards */

/* "module", "bpf" or "thread". */
const char *nicam_board(const struct nicam_port *port);

/* The boards in the order that "auto" tries them, then NULL. */
const char *nicam_board_name(int index);

/* Tries a board. reason says why it cannot work here, or why auto passes over it, or is empty. */
int nicam_board_check(const char *board, char *reason, size_t size);

/* Gives the name and value of one of the port's counters, or NULL past the last. */
const char *nicam_stat(const struct nicam_port *port, int index, uint64_t *value);

/* Memory */

struct nicam_mem {
	void *base; /* This rank's copy. */
	size_t size;
	uint64_t address;
};

/* A place in a rank's memory. Plain data: a port without a job sends it to its peers. */
struct nicam_addr {
	uint64_t address;
	uint64_t room; /* Bytes from there to the end of the allocation. */
};

#define NICAM_NOWHERE UINT64_MAX

/*
 * Every rank calls these, in the same order and with the same arguments. The
 * memory is zeroed, aligned to 64 bytes, and not inherited by fork().
 * nicam_free() starts with a barrier.
 */
int nicam_alloc(struct nicam_port *port, size_t size, struct nicam_mem *mem);
int nicam_free(struct nicam_port *port, struct nicam_mem *mem);

/* An offset past the end gives a place that every operation refuses, with ERANGE. */
static inline struct nicam_addr nicam_at(const struct nicam_mem *mem, size_t offset)
{
	struct nicam_addr at = { NICAM_NOWHERE, 0 };

	if (offset <= mem->size) {
		at.address = mem->address + offset;
		at.room = mem->size - offset;
	}
	return at;
}

/* A pointer to a rank's memory, or NULL if the rank is on another node. */
void *nicam_pointer(struct nicam_port *port, int rank, struct nicam_addr at);

/* Requests and waits */

/*
 * Tracks one operation that was started by a function named _nb or _start. It
 * needs no setting up, and must stay in place until it is complete.
 */
struct nicam_request {
	uint32_t pending;
	int32_t status;
	size_t length; /* Of a call's reply. */
};

/* Returns the operation's status. Waits spin briefly, then yield, then sleep. */
int nicam_wait(struct nicam_port *port, struct nicam_request *request);

/* Returns 1 if the operation has succeeded, 0 if it is under way, or its error. */
int nicam_test(struct nicam_port *port, struct nicam_request *request);

enum nicam_compare {
	NICAM_EQ,
	NICAM_NE,
	NICAM_GT,
	NICAM_GE,
	NICAM_LT,
	NICAM_LE
};

/* Waits until a word of this rank's memory compares so with value, both unsigned. */
int nicam_wait_until(struct nicam_port *port, const uint64_t *word, enum nicam_compare compare,
		     uint64_t value);

/* Waits until done() returns nonzero. It is asked again whenever data or a message arrives. */
int nicam_wait_for(struct nicam_port *port, int (*done)(void *context), void *context);

/* Sends what a burst has held back, and runs the handlers of the messages that have arrived. */
int nicam_poll(struct nicam_port *port);

/*
 * Puts, gets and atomics
 *
 * Operations on one rank take effect in the order in which they were issued.
 * A put is complete when its source may be reused; nicam_quiet() says that it
 * has landed. An _nb function takes NULL for a request, and nicam_quiet() then
 * completes the operation.
 */

int nicam_put(struct nicam_port *port, int rank, struct nicam_addr to, const void *from,
	      size_t length);
int nicam_put_nb(struct nicam_port *port, int rank, struct nicam_addr to, const void *from,
		 size_t length, struct nicam_request *request);

int nicam_get(struct nicam_port *port, int rank, void *to, struct nicam_addr from, size_t length);
int nicam_get_nb(struct nicam_port *port, int rank, void *to, struct nicam_addr from, size_t length,
		 struct nicam_request *request);

enum nicam_atomic {
	NICAM_ATOMIC_ADD,
	NICAM_ATOMIC_AND,
	NICAM_ATOMIC_OR,
	NICAM_ATOMIC_XOR,
	NICAM_ATOMIC_SET,
	NICAM_ATOMIC_READ,
};

/* Changes a 64-bit word at the target once the data has landed: a counter (ADD) or a flag (SET). */
struct nicam_notice {
	struct nicam_addr word;
	enum nicam_atomic op;
	uint64_t value;
};

int nicam_put_notify(struct nicam_port *port, int rank, struct nicam_addr to, const void *from,
		     size_t length, const struct nicam_notice *notice);
int nicam_put_notify_nb(struct nicam_port *port, int rank, struct nicam_addr to, const void *from,
			size_t length, const struct nicam_notice *notice,
			struct nicam_request *request);

/*
 * The word is aligned to its size. These are atomic with the target's own
 * atomic instructions too. If old is NULL nothing is fetched or waited for.
 */
int nicam_atomic32(struct nicam_port *port, int rank, struct nicam_addr word, enum nicam_atomic op,
		   uint32_t value, uint32_t *old);
int nicam_atomic64(struct nicam_port *port, int rank, struct nicam_addr word, enum nicam_atomic op,
		   uint64_t value, uint64_t *old);
int nicam_atomic32_nb(struct nicam_port *port, int rank, struct nicam_addr word,
		      enum nicam_atomic op, uint32_t value, uint32_t *old,
		      struct nicam_request *request);
int nicam_atomic64_nb(struct nicam_port *port, int rank, struct nicam_addr word,
		      enum nicam_atomic op, uint64_t value, uint64_t *old,
		      struct nicam_request *request);
int nicam_compare_swap32(struct nicam_port *port, int rank, struct nicam_addr word,
			 uint32_t expected, uint32_t value, uint32_t *old);
int nicam_compare_swap64(struct nicam_port *port, int rank, struct nicam_addr word,
			 uint64_t expected, uint64_t value, uint64_t *old);

/* Orders earlier operations on each rank, and plain stores, before later ones. It never waits. */
int nicam_fence(struct nicam_port *port);

/* Waits until every earlier operation has been applied, and every earlier message has arrived. */
int nicam_quiet(struct nicam_port *port);

/* Active messages */

#define NICAM_HANDLERS 256
#define NICAM_MESSAGE_MAX ((size_t)64 * 1024 * 1024)

struct nicam_message {
	struct nicam_port *port;
	int source;
	const void *data; /* Aligned to 8 bytes, and valid until the handler returns. */
	size_t length;
};

/* It may call nicam_reply(). Any other call that communicates or waits fails with EDEADLK. */
typedef void (*nicam_handler)(struct nicam_message *message, void *context);

/* The handler also runs while the rank is outside the library, on the progress thread. */
#define NICAM_BACKGROUND 1U

/*
 * Handlers of one kind, background or not, run one at a time and in each
 * sender's order. A message that arrives before its handler is set waits for
 * it, up to NICAM_TIMEOUT. An index can be set once.
 */
int nicam_handler_set(struct nicam_port *port, int index, nicam_handler handler, void *context,
		      unsigned int flags);

/* A message without a reply. It is complete when data may be reused. */
int nicam_send(struct nicam_port *port, int rank, int handler, const void *data, size_t length);
int nicam_send_nb(struct nicam_port *port, int rank, int handler, const void *data, size_t length,
		  struct nicam_request *request);

/*
 * A message and its reply, which is empty if the handler gives none.
 * nicam_call() returns the reply's length; nicam_call_nb() leaves it in the
 * request, which cannot be NULL. A reply longer than room is cut: EMSGSIZE.
 */
int nicam_call(struct nicam_port *port, int rank, int handler, const void *data, size_t length,
	       void *reply, size_t room);
int nicam_call_nb(struct nicam_port *port, int rank, int handler, const void *data, size_t length,
		  void *reply, size_t room, struct nicam_request *request);

/* Answers a call, once. It copies the data and never waits. */
int nicam_reply(struct nicam_message *message, const void *data, size_t length);

/*
 * Collectives
 *
 * A team's members start its collectives in the same order. Any number may be
 * under way, and the firmware advances them while the ranks compute.
 */

/* The team of all ranks. */
struct nicam_team *nicam_world(struct nicam_port *port);

/* Completes when every member has entered, and all that they issued before has been applied. */
int nicam_barrier(struct nicam_team *team);
int nicam_barrier_start(struct nicam_team *team, struct nicam_request *request);

/* A barrier that does not wait for earlier operations. */
int nicam_sync(struct nicam_team *team);
int nicam_sync_start(struct nicam_team *team, struct nicam_request *request);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
