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

/* In a job, or at a port without one, which counts itself. */
#define NICAM_RANKS_MAX 65536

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
/* The ranks, or without a job the peers so far and the port itself. */
int nicam_peers(const struct nicam_port *port);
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
 * Before any peer is added: those of this node that have called it too become
 * neighbours. Messages to them then go through shared memory, and puts, gets and
 * atomics as if to a neighbour's registered memory.
 */
int nicam_port_meet_neighbours(struct nicam_port *port);

/*
 * Returns the number that stands for this peer wherever a rank is expected.
 * A peer that speaks first gets a number unasked, which its messages carry.
 */
int nicam_peer_add(struct nicam_port *port, const struct nicam_name *name);

/* Completes the port's operations, and frees it whatever happens. */
int nicam_port_close(struct nicam_port *port);

/* Makes first contact now and not with the first operation. It needs both ranks running. */
int nicam_connect(struct nicam_port *port, int rank);

/* Asks for a sign of life, and never waits. If none comes, the peer is lost as by any operation. */
int nicam_ping(struct nicam_port *port, int rank);

/* For layers on top. It is called when the port closes, after the last handler has run. */
int nicam_at_close(struct nicam_port *port, void (*function)(void *context), void *context);

/* For layers on top. Prints one line on standard error that says who speaks. port may be NULL. */
void nicam_say(const struct nicam_port *port, const char *format, ...)
	__attribute__((cold, format(printf, 2, 3)));

struct nicam_inquiry;

/*
 * For layers on top. When `nicam_info PID` asks, the progress thread calls describe(),
 * which adds a line for each thing that the layer waits for, and must not wait itself.
 */
int nicam_at_inquiry(struct nicam_port *port,
		     void (*describe)(struct nicam_inquiry *inquiry, void *context), void *context);
void nicam_inquiry_add(struct nicam_inquiry *inquiry, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Boards */

/* "verbs", "module", "bpf" or "thread". */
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
int nicam_alloc_aligned(struct nicam_port *port, size_t alignment, size_t size,
			struct nicam_mem *mem);
int nicam_free(struct nicam_port *port, struct nicam_mem *mem);

/*
 * Every rank calls it, with the same size. These whole pages of private memory,
 * such as a program's globals, become symmetric and keep their place and their
 * contents, for as long as the process lives. A child of fork() gets a copy.
 * Other threads' stores to them wait meanwhile, in a handler for SIGSEGV.
 */
int nicam_share(struct nicam_port *port, void *base, size_t size, struct nicam_mem *mem);

/*
 * Lets peers use any writable memory of this rank's, to the byte. It is not a
 * collective: send them nicam_at(mem, 0). A child of fork() gets copies of its
 * private pages.
 *
 * Once nicam_unregister() has returned, nothing touches the memory, and it may
 * be unmapped. An operation that comes later is refused.
 */
int nicam_register(struct nicam_port *port, void *base, size_t size, struct nicam_mem *mem);
int nicam_unregister(struct nicam_port *port, struct nicam_mem *mem);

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

/*
 * The place that a pointer into allocated memory names, or NICAM_NOWHERE. Its
 * room may reach past the allocation, though not past the memory of the job.
 */
struct nicam_addr nicam_locate(struct nicam_port *port, const void *pointer);

/* A pointer to a rank's memory, or NULL if it is on another node or another's registered memory. */
void *nicam_pointer(struct nicam_port *port, int rank, struct nicam_addr at);

#define NICAM_PIECES_MAX 8

struct nicam_piece {
	void *to;
	uint64_t from; /* A pointer of the other rank's. */
	size_t length;
};

/*
 * Copies pieces, in order, from any memory of a rank on this node, and at once. Returns
 * -EOPNOTSUPP, and says nothing, if that is not to be had or has failed part of the way.
 */
int nicam_read_neighbour(struct nicam_port *port, int rank, const struct nicam_piece *pieces,
			 int count);

/* Requests and waits */

/*
 * Tracks one operation that was started by a function named _nb or _start. It
 * needs no setting up, and must stay in place until it is complete.
 */
struct nicam_request {
	uint32_t pending;
	int32_t status;
	size_t length; /* Of a call's reply. */
	uint32_t is_barrier;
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

/* Fails with EDEADLK in a handler, as a wait would. For layers, before they start what must end. */
int nicam_check_wait(struct nicam_port *port);

/*
 * While it is on, this thread's calls behave as in a handler, and never wait for
 * room. For layers whose callers must not block. Returns the previous setting.
 */
int nicam_forbid_waits(int on);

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

/* count blocks of block bytes, which start local bytes apart here and remote bytes apart there. */
struct nicam_strides {
	size_t block, count;
	size_t local, remote;
};

int nicam_put_strided(struct nicam_port *port, int rank, struct nicam_addr to, const void *from,
		      const struct nicam_strides *strides);
int nicam_put_strided_nb(struct nicam_port *port, int rank, struct nicam_addr to, const void *from,
			 const struct nicam_strides *strides, struct nicam_request *request);
int nicam_get_strided(struct nicam_port *port, int rank, void *to, struct nicam_addr from,
		      const struct nicam_strides *strides);
int nicam_get_strided_nb(struct nicam_port *port, int rank, void *to, struct nicam_addr from,
			 const struct nicam_strides *strides, struct nicam_request *request);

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
int nicam_compare_swap32_nb(struct nicam_port *port, int rank, struct nicam_addr word,
			    uint32_t expected, uint32_t value, uint32_t *old,
			    struct nicam_request *request);
int nicam_compare_swap64_nb(struct nicam_port *port, int rank, struct nicam_addr word,
			    uint64_t expected, uint64_t value, uint64_t *old,
			    struct nicam_request *request);

/* Orders earlier operations on each rank, and plain stores, before later ones. It never waits. */
int nicam_fence(struct nicam_port *port);

/* Waits until every earlier operation has been applied, and every earlier message has arrived. */
int nicam_quiet(struct nicam_port *port);

/*
 * Returns 1 if every earlier put and send to the rank is complete, so that its source
 * may be reused, 0 if one may not be, or an error. A handler may ask too.
 */
int nicam_test_sources(struct nicam_port *port, int rank);

/*
 * Triggered operations
 *
 * Each is issued when its trigger says so, with no further call, and reads its
 * source only then. Until then only its request, which may be NULL, tracks it.
 * Freeing its counter or its team ends it with ECANCELED.
 */

/* Set either counter or team. */
struct nicam_when {
	/* A counter is any aligned word of this rank's. The trigger is its reaching threshold. */
	const uint64_t *counter;
	uint64_t threshold;
	/* The trigger is the end of the barriers and small collectives started on it so far. */
	struct nicam_team *team;
};

/* notice may be NULL. With a length of 0, the notice alone is a triggered signal. */
int nicam_put_when(struct nicam_port *port, const struct nicam_when *when, int rank,
		   struct nicam_addr to, const void *from, size_t length,
		   const struct nicam_notice *notice, struct nicam_request *request);
int nicam_atomic64_when(struct nicam_port *port, const struct nicam_when *when, int rank,
			struct nicam_addr word, enum nicam_atomic op, uint64_t value, uint64_t *old,
			struct nicam_request *request);

/* Active messages */

#define NICAM_HANDLERS 256
#define NICAM_MESSAGE_MAX ((size_t)64 * 1024 * 1024)

struct nicam_message {
	struct nicam_port *port;
	int source;
	const void *data; /* Aligned to 8 bytes, and valid until the handler returns. */
	size_t length;
};

/*
 * It may reply, register and unregister memory, and start puts, gets, atomics and
 * sends with _nb or _copy. Any call that could wait fails with EDEADLK.
 */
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

/* The same, but data may be reused on return: what cannot leave at once is copied. */
int nicam_send_copy(struct nicam_port *port, int rank, int handler, const void *data,
		    size_t length);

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
 * NIC handlers
 *
 * These run where the frame arrives. nicam/handler.h is for writing one, and
 * nicam_send() and nicam_call() reach it like any other handler.
 */

struct nicam_nic_message;

/* What NICAM_NIC_HANDLER() defines. */
struct nicam_nic_handler {
	const char *name;
	size_t state_size;
	int (*run)(struct nicam_nic_message *message, void *state);
	const char *image, *image_end;
};

struct nicam_nic_options {
	nicam_handler host; /* Gets what is passed up, as a background handler. */
	void *context;
	struct nicam_addr counter; /* The word that the handler may raise, until it is freed. */
};

/*
 * Every rank calls it, with the same index. *state is this rank's copy of the
 * handler's state, zeroed. options and state may be NULL. ENOEXEC: the verifier
 * rejects the handler, and the message gives the line and the reason.
 */
int nicam_nic_handler_set(struct nicam_port *port, int index,
			  const struct nicam_nic_handler *handler,
			  const struct nicam_nic_options *options, void **state);

enum nicam_place {
	NICAM_IN_LIBRARY,
	NICAM_IN_KERNEL
};

/* Returns where the handler runs for messages from other nodes. A neighbour's go to the library. */
int nicam_nic_handler_place(const struct nicam_port *port, int index);

/* Teams */

/* The team of all ranks. */
struct nicam_team *nicam_world(struct nicam_port *port);

/*
 * A collective of the parent. Members that give the same color form a team, in
 * the order of their keys. One that gives a negative color gets NULL.
 */
int nicam_team_split(struct nicam_team *parent, int color, int key, struct nicam_team **team);

/*
 * A collective of the new team's members alone, who meet through the caller's
 * allgather. The bootstrap's rank and size are those in the team.
 */
int nicam_team_form(struct nicam_port *port, const struct nicam_bootstrap *bootstrap,
		    struct nicam_team **team);

/* A collective of the team. nicam_finalize() frees those that are left. */
int nicam_team_free(struct nicam_team *team);

int nicam_team_rank(const struct nicam_team *team);
int nicam_team_size(const struct nicam_team *team);

/* Returns a member's rank in the job. */
int nicam_team_member(const struct nicam_team *team, int member);

/*
 * Collectives
 *
 * A team's members start its collectives in the same order. Any number may be
 * under way, and they advance while the ranks compute. Until one is complete,
 * its data must be left alone. Buffers are any memory.
 */

/*
 * Completes when every member has entered, all that they issued before has been
 * applied, and the handlers of the messages among it have run here.
 */
int nicam_barrier(struct nicam_team *team);
int nicam_barrier_start(struct nicam_team *team, struct nicam_request *request);

/* A barrier that does not wait for earlier operations. The collectives below do not either. */
int nicam_sync(struct nicam_team *team);
int nicam_sync_start(struct nicam_team *team, struct nicam_request *request);

/* root is a rank in the team. Up to 64 bytes are a small collective, which the firmware runs. */
int nicam_broadcast(struct nicam_team *team, int root, void *data, size_t length);
int nicam_broadcast_start(struct nicam_team *team, int root, void *data, size_t length,
			  struct nicam_request *request);

enum nicam_type {
	NICAM_INT8,
	NICAM_INT16,
	NICAM_INT32,
	NICAM_INT64,
	NICAM_UINT8,
	NICAM_UINT16,
	NICAM_UINT32,
	NICAM_UINT64,
	NICAM_FLOAT,
	NICAM_DOUBLE,
	/* The firmware cannot combine the rest, however few. Complex numbers have no order. */
	NICAM_LONG_DOUBLE,
	NICAM_COMPLEX_FLOAT,
	NICAM_COMPLEX_DOUBLE,
};

/* The last three are for integers, whose sums and products wrap. */
enum nicam_reduction {
	NICAM_SUM,
	NICAM_PRODUCT,
	NICAM_MIN,
	NICAM_MAX,
	NICAM_AND,
	NICAM_OR,
	NICAM_XOR,
};

/*
 * from may be to. Up to 8 elements are a small collective. Floating-point
 * results have the same bits on every member, board and run, given the count
 * and the members' nodes. A NaN anywhere gives NaN, and -0 is less than +0.
 */
int nicam_allreduce(struct nicam_team *team, const void *from, void *to, size_t count,
		    enum nicam_type type, enum nicam_reduction op);
int nicam_allreduce_start(struct nicam_team *team, const void *from, void *to, size_t count,
			  enum nicam_type type, enum nicam_reduction op,
			  struct nicam_request *request);

/* to gets each member's bytes, one after another. from may be this member's part of it. */
int nicam_allgather(struct nicam_team *team, const void *from, void *to, size_t length);
int nicam_allgather_start(struct nicam_team *team, const void *from, void *to, size_t length,
			  struct nicam_request *request);
int nicam_allgatherv(struct nicam_team *team, const void *from, void *to, const size_t *lengths);
int nicam_allgatherv_start(struct nicam_team *team, const void *from, void *to,
			   const size_t *lengths, struct nicam_request *request);

struct nicam_span {
	size_t offset, length;
};

/* Part i of from goes to member i, and part i of to comes from it. The two must not overlap. */
int nicam_alltoall(struct nicam_team *team, const void *from, void *to, size_t length);
int nicam_alltoall_start(struct nicam_team *team, const void *from, void *to, size_t length,
			 struct nicam_request *request);
int nicam_alltoallv(struct nicam_team *team, const void *from, const struct nicam_span *sends,
		    void *to, const struct nicam_span *receives);
int nicam_alltoallv_start(struct nicam_team *team, const void *from, const struct nicam_span *sends,
			  void *to, const struct nicam_span *receives,
			  struct nicam_request *request);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
