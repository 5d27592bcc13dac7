// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Puts, gets and atomics. */
#include "issue.h"

_Static_assert((int)NICAM_ATOMIC_ADD == NICAM_WIRE_ADD && (int)NICAM_ATOMIC_SET == NICAM_WIRE_SWAP,
	       "the public operations up to SET have their wire codes");

static int check_range(struct nicam_port *port, struct nicam_addr at, size_t length)
{
	if (likely(length <= at.room && at.address != NICAM_NOWHERE))
		return 0;
	if (at.address == NICAM_NOWHERE)
		return nicam_report(port, -ERANGE, "the offset is past the end of the allocation");
	return nicam_report(port, -ERANGE,
			    "%zu bytes do not fit: the allocation ends %llu bytes after the offset",
			    length, (u64)at.room);
}

static int check_bytes(struct nicam_port *port, struct nicam_addr at, const void *buffer,
		       size_t length)
{
	return nicam_check_buffer(port, buffer, length) ?: check_range(port, at, length);
}

static struct nicam_transfer put_transfer(struct nicam_addr to, const void *from, size_t length,
					  struct nicam_request *request)
{
	return (struct nicam_transfer){ .code = NICAM_OP_PUT,
					.address = to.address,
					.from = from,
					.length = length,
					.request = request };
}

static inline int start_put(struct nicam_port *port, int rank, struct nicam_addr to,
			    const void *from, size_t length, struct nicam_request *request)
{
	struct nicam_transfer transfer = put_transfer(to, from, length, request);
	int error = nicam_issue_check(port, rank, request) ?: check_bytes(port, to, from, length);

	/* A handler is likely to announce a large put, and the end of its run ends the burst. */
	transfer.followed = nicam_in_handler && length > NICAM_FRAME_MAX;
	return error || !length ? error : nicam_issue(port, rank, &transfer, 1, false);
}

static __attribute__((noinline)) int put_and_wait(struct nicam_port *port, int rank,
						  struct nicam_addr to, const void *from,
						  size_t length)
{
	struct nicam_request request;

	return nicam_issue_and_wait(port, &request,
				    start_put(port, rank, to, from, length, &request));
}

/* The short way to another node. False if the board has not taken the put. */
static inline __attribute__((always_inline)) bool put_inline(struct nicam_port *port,
							     const struct nicam_entry *entry,
							     u64 address, const void *from,
							     size_t length)
{
	struct nicam_conn *conn;

	nicam_lock(port);
	conn = entry->conn;
	if (unlikely(!conn || entry->backlog ||
		     !port->board->put_inline(port, conn, address, from, length))) {
		nicam_unlock(port);
		return false;
	}
	/* The put that began the burst has set the timer. */
	if (likely(nicam_outbox_is_bursting(&port->outbox, &conn->queues[NICAM_LANE_REQUEST]))) {
		pthread_mutex_unlock(&port->lock);
		return true;
	}
	nicam_outbox_dispatch(port, &conn->queues[NICAM_LANE_REQUEST], false);
	nicam_leave(nicam_core_of(port));
	return true;
}

/* False if the put must go the usual way, which also reports whatever is amiss. */
static inline __attribute__((always_inline)) bool put_quickly(struct nicam_port *port, int rank,
							      struct nicam_addr to,
							      const void *from, size_t length)
{
	const struct nicam_entry *entry;
	int neighbour;
	void *place;

	if (unlikely(length - 1 >= to.room || !from ||
		     (u32)rank >= nicam_acquire(&port->peer_count)))
		return false;
	entry = &port->entries[rank];
	neighbour = nicam_acquire(&entry->neighbour);
	if (neighbour == NICAM_REMOTE)
		return length <= nicam_load(&port->inline_bytes) &&
		       put_inline(port, entry, to.address, from, length);
	if (nicam_acquire(&entry->backlog) || nicam_segment_of(to.address) >= NICAM_SHARED_SEGMENTS)
		return false;
	place = nicam_segment_find(port->segments, neighbour, to.address, length);
	if (unlikely(!place))
		return false;
	nicam_local_copy(place, from, length);
	nicam_node_wake(port, neighbour, NICAM_EVENT_MEMORY);
	return true;
}

int nicam_put(struct nicam_port *port, int rank, struct nicam_addr to, const void *from,
	      size_t length)
{
	if (likely(!nicam_in_handler) && put_quickly(port, rank, to, from, length))
		return 0;
	return put_and_wait(port, rank, to, from, length);
}

static __attribute__((noinline)) int put_and_return(struct nicam_port *port, int rank,
						    struct nicam_addr to, const void *from,
						    size_t length, struct nicam_request *request)
{
	return nicam_issue_result(port, request, start_put(port, rank, to, from, length, request));
}

int nicam_put_nb(struct nicam_port *port, int rank, struct nicam_addr to, const void *from,
		 size_t length, struct nicam_request *request)
{
	if (!put_quickly(port, rank, to, from, length))
		return put_and_return(port, rank, to, from, length, request);
	if (request)
		*request = (struct nicam_request){};
	return 0;
}

static inline int start_get(struct nicam_port *port, int rank, struct nicam_transfer *transfer,
			    struct nicam_addr from, bool urgent)
{
	int error = nicam_issue_check(port, rank, transfer->request) ?:
			    check_bytes(port, from, transfer->to, transfer->length);

	transfer->code = NICAM_OP_GET;
	transfer->address = from.address;
	return error || !transfer->length ? error : nicam_issue(port, rank, transfer, 1, urgent);
}

int nicam_get(struct nicam_port *port, int rank, void *to, struct nicam_addr from, size_t length)
{
	struct nicam_request request;
	struct nicam_transfer transfer = { .to = to, .length = length, .request = &request };

	return nicam_issue_and_wait(port, &request, start_get(port, rank, &transfer, from, true));
}

int nicam_get_nb(struct nicam_port *port, int rank, void *to, struct nicam_addr from, size_t length,
		 struct nicam_request *request)
{
	struct nicam_transfer transfer = { .to = to, .length = length, .request = request };

	return nicam_issue_result(port, request, start_get(port, rank, &transfer, from, false));
}

/* Takes a transfer whose detail has the width, and gives it its place and operation. */
static int aim_atomic(struct nicam_port *port, struct nicam_transfer *transfer,
		      struct nicam_addr word, u32 code)
{
	u32 width = nicam_transfer_width(transfer);
	int error = check_range(port, word, width);

	if (!error && unlikely(word.address % width))
		return nicam_report(port, -EINVAL, "an atomic's word must be aligned to %u bytes",
				    width);
	transfer->code = NICAM_OP_ATOMIC;
	transfer->detail |= code;
	transfer->address = word.address;
	return error;
}

static int aim_public_atomic(struct nicam_port *port, struct nicam_transfer *transfer,
			     struct nicam_addr word, enum nicam_atomic op)
{
	if (unlikely((u32)op > NICAM_ATOMIC_READ))
		return nicam_report(port, -EINVAL, "there is no atomic operation %d", op);
	return aim_atomic(port, transfer, word, op == NICAM_ATOMIC_READ ? NICAM_WIRE_READ : op);
}

static int start_atomic(struct nicam_port *port, int rank, struct nicam_transfer *transfer,
			struct nicam_addr word, enum nicam_atomic op, bool urgent)
{
	int error = nicam_issue_check(port, rank, transfer->request) ?:
			    aim_public_atomic(port, transfer, word, op);
	struct nicam_op alone = { .code = NICAM_OP_ATOMIC,
				  .detail = transfer->detail,
				  .length = sizeof(u64),
				  .address = word.address };

	if (error || (!transfer->to && nicam_pack_needs_no_hint(word.address) &&
		      nicam_join_burst(port, rank, alone, transfer->operands)))
		return error;
	return nicam_issue(port, rank, transfer, 1, urgent);
}

static int compare_swap(struct nicam_port *port, int rank, struct nicam_transfer *transfer,
			struct nicam_addr word, bool urgent)
{
	return nicam_issue_check(port, rank, transfer->request)		?:
		       aim_atomic(port, transfer, word, NICAM_WIRE_CAS) ?:
		       nicam_issue(port, rank, transfer, 1, urgent);
}

#define DEFINE_ATOMICS(bits, narrow)                                                              \
	int nicam_atomic##bits(struct nicam_port *port, int rank, struct nicam_addr word,         \
			       enum nicam_atomic op, uint##bits##_t value, uint##bits##_t *old)   \
	{                                                                                         \
		struct nicam_request request;                                                     \
		struct nicam_transfer transfer = {                                                \
			.detail = (narrow), .operands = { value }, .to = old, .request = &request \
		};                                                                                \
                                                                                                  \
		return nicam_issue_and_wait(port, &request,                                       \
					    start_atomic(port, rank, &transfer, word, op, old));  \
	}                                                                                         \
                                                                                                  \
	int nicam_atomic##bits##_nb(struct nicam_port *port, int rank, struct nicam_addr word,    \
				    enum nicam_atomic op, uint##bits##_t value,                   \
				    uint##bits##_t *old, struct nicam_request *request)           \
	{                                                                                         \
		struct nicam_transfer transfer = {                                                \
			.detail = (narrow), .operands = { value }, .to = old, .request = request  \
		};                                                                                \
                                                                                                  \
		return nicam_issue_result(port, request,                                          \
					  start_atomic(port, rank, &transfer, word, op, false));  \
	}                                                                                         \
                                                                                                  \
	int nicam_compare_swap##bits(struct nicam_port *port, int rank, struct nicam_addr word,   \
				     uint##bits##_t expected, uint##bits##_t value,               \
				     uint##bits##_t *old)                                         \
	{                                                                                         \
		struct nicam_request request;                                                     \
		struct nicam_transfer transfer = { .detail = (narrow),                            \
						   .operands = { value, expected },               \
						   .to = old,                                     \
						   .request = &request };                         \
                                                                                                  \
		return nicam_issue_and_wait(port, &request,                                       \
					    compare_swap(port, rank, &transfer, word, old));      \
	}                                                                                         \
                                                                                                  \
	int nicam_compare_swap##bits##_nb(struct nicam_port *port, int rank,                      \
					  struct nicam_addr word, uint##bits##_t expected,        \
					  uint##bits##_t value, uint##bits##_t *old,              \
					  struct nicam_request *request)                          \
	{                                                                                         \
		struct nicam_transfer transfer = { .detail = (narrow),                            \
						   .operands = { value, expected },               \
						   .to = old,                                     \
						   .request = request };                          \
                                                                                                  \
		return nicam_issue_result(port, request,                                          \
					  compare_swap(port, rank, &transfer, word, false));      \
	}

DEFINE_ATOMICS(32, NICAM_ATOMIC_NARROW)
DEFINE_ATOMICS(64, 0)

static int start_put_notify(struct nicam_port *port, int rank, struct nicam_addr to,
			    struct nicam_transfer put, const struct nicam_notice *notice,
			    const struct nicam_when *when)
{
	struct nicam_transfer transfers[] = { put, { .request = put.request } };
	struct nicam_transfer *first = &transfers[!put.length];
	u32 count = !!put.length + !!notice;
	int error = nicam_issue_check(port, rank, put.request) ?:
			    check_bytes(port, to, put.from, put.length);

	if (!error && notice) {
		transfers[1].operands[0] = notice->value;
		error = aim_public_atomic(port, &transfers[1], notice->word, notice->op);
	}
	if (error || !count)
		return error;
	return when ? nicam_when_add(nicam_core_of(port), when, rank, first, count) :
		      nicam_issue(port, rank, first, count, false);
}

int nicam_put_notify(struct nicam_port *port, int rank, struct nicam_addr to, const void *from,
		     size_t length, const struct nicam_notice *notice)
{
	struct nicam_request request;

	return nicam_issue_and_wait(port, &request,
				    start_put_notify(port, rank, to,
						     put_transfer(to, from, length, &request),
						     notice, NULL));
}

int nicam_put_notify_nb(struct nicam_port *port, int rank, struct nicam_addr to, const void *from,
			size_t length, const struct nicam_notice *notice,
			struct nicam_request *request)
{
	return nicam_issue_result(port, request,
				  start_put_notify(port, rank, to,
						   put_transfer(to, from, length, request), notice,
						   NULL));
}

int nicam_put_when(struct nicam_port *port, const struct nicam_when *when, int rank,
		   struct nicam_addr to, const void *from, size_t length,
		   const struct nicam_notice *notice, struct nicam_request *request)
{
	return nicam_issue_result(port, request,
				  start_put_notify(port, rank, to,
						   put_transfer(to, from, length, request), notice,
						   when ?: &(struct nicam_when){}));
}

int nicam_atomic64_when(struct nicam_port *port, const struct nicam_when *when, int rank,
			struct nicam_addr word, enum nicam_atomic op, uint64_t value, uint64_t *old,
			struct nicam_request *request)
{
	struct nicam_transfer transfer = { .operands = { value }, .to = old, .request = request };
	int error = nicam_issue_check(port, rank, request) ?:
			    aim_public_atomic(port, &transfer, word, op);

	return nicam_issue_result(
		port, request,
		error ?: nicam_when_add(nicam_core_of(port), when, rank, &transfer, 1));
}

/* Takes a transfer that has its buffer and request. Blocks that touch are one block. */
static int start_strided(struct nicam_port *port, int rank, struct nicam_transfer *transfer,
			 struct nicam_addr at, const struct nicam_strides *strides, bool urgent)
{
	bool put = transfer->code == NICAM_OP_PUT_STRIDED;
	int error = nicam_issue_check(port, rank, transfer->request);
	size_t span;

	if (!error && unlikely(!strides))
		return nicam_report(port, -EINVAL, "a strided transfer's strides are NULL");
	if (error || !strides->block || !strides->count)
		return error;
	if (__builtin_mul_overflow(strides->block, strides->count, &transfer->length) ||
	    __builtin_mul_overflow(strides->count - 1, strides->remote, &span) ||
	    __builtin_add_overflow(span, strides->block, &span))
		span = SIZE_MAX;
	transfer->address = at.address;
	transfer->strides = *strides;
	if (strides->count == 1 ||
	    (strides->local == strides->block && strides->remote == strides->block))
		transfer->code = put ? NICAM_OP_PUT : NICAM_OP_GET;
	return check_bytes(port, at, put ? transfer->from : transfer->to, span) ?:
		       nicam_issue(port, rank, transfer, 1, urgent);
}

int nicam_put_strided(struct nicam_port *port, int rank, struct nicam_addr to, const void *from,
		      const struct nicam_strides *strides)
{
	struct nicam_request request;

	return nicam_issue_and_wait(port, &request,
				    nicam_put_strided_nb(port, rank, to, from, strides, &request));
}

int nicam_put_strided_nb(struct nicam_port *port, int rank, struct nicam_addr to, const void *from,
			 const struct nicam_strides *strides, struct nicam_request *request)
{
	struct nicam_transfer transfer = { .code = NICAM_OP_PUT_STRIDED,
					   .from = from,
					   .request = request };

	return nicam_issue_result(port, request,
				  start_strided(port, rank, &transfer, to, strides, false));
}

int nicam_get_strided(struct nicam_port *port, int rank, void *to, struct nicam_addr from,
		      const struct nicam_strides *strides)
{
	struct nicam_request request;
	struct nicam_transfer transfer = { .code = NICAM_OP_GET_STRIDED,
					   .to = to,
					   .request = &request };

	return nicam_issue_and_wait(port, &request,
				    start_strided(port, rank, &transfer, from, strides, true));
}

int nicam_get_strided_nb(struct nicam_port *port, int rank, void *to, struct nicam_addr from,
			 const struct nicam_strides *strides, struct nicam_request *request)
{
	struct nicam_transfer transfer = { .code = NICAM_OP_GET_STRIDED,
					   .to = to,
					   .request = request };

	return nicam_issue_result(port, request,
				  start_strided(port, rank, &transfer, from, strides, false));
}

void *nicam_pointer(struct nicam_port *port, int rank, struct nicam_addr at)
{
	if (nicam_check_rank(port, rank) || port->entries[rank].neighbour == NICAM_REMOTE)
		return NULL;
	return nicam_segment_find(port->segments, port->entries[rank].neighbour, at.address,
				  at.room);
}
