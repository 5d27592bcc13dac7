/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* An operation on its way out of the library, and the request that tracks it. */
#ifndef NICAM_TRANSFER_H
#define NICAM_TRANSFER_H

#include <nicam.h>
#include <string.h>
#include <sys/queue.h>

#include "firmware/wire.h"

/* Something that nicam_quiet() waits for. The port lists them in rising order. */
struct nicam_pending {
	TAILQ_ENTRY(nicam_pending) link;
	u64 order;
	struct nicam_queue *queue;
};

struct nicam_transfer {
	u8 code; /* NICAM_OP_*. END moves nothing, but see nicam_local_run(). */
	u8 detail; /* As in struct nicam_op. */
	bool borrowed; /* The source does not outlive the call, so a backlog must copy it. */
	bool followed; /* More is likely to come at once, so it starts a burst. */
	u8 ring; /* For a neighbour: where the first fragment went. */
	u32 token;
	u64 address;
	union {
		struct {
			const u8 *from;
			size_t length;
		};
		u64 operands[2]; /* ATOMIC */
	};
	void *to; /* For a result. */
	union {
		struct nicam_strides strides; /* STRIDED, whose length is that of all the blocks. */
		size_t room; /* NIC: for the reply. */
	};
	size_t done; /* Bytes dealt with so far. */
	struct nicam_request *request; /* May be NULL. */
};

/* A request has one count for each part under way. The port's lock guards them. */
static inline void nicam_request_hold(struct nicam_request *request)
{
	if (request)
		nicam_store(&request->pending, request->pending + 1);
}

/* The request may be gone as soon as its last count is. */
static inline void nicam_request_release(struct nicam_request *request, int status)
{
	if (!request)
		return;
	if (status && !request->status)
		request->status = status;
	nicam_release(&request->pending, request->pending - 1);
}

/* The next fragment of a message or a put. */
static inline struct nicam_op nicam_transfer_fragment(const struct nicam_transfer *transfer,
						      u32 room)
{
	size_t left = transfer->length - transfer->done;

	/* A reduction takes fragments as they come, and its widest element has 16 bytes. */
	if (left > room && transfer->code == NICAM_OP_MESSAGE)
		room &= ~15U;
	return (struct nicam_op){ .code = transfer->code,
				  .detail = transfer->detail,
				  .length = left < room ? left : room,
				  .token = transfer->token,
				  .offset = transfer->done,
				  .total = transfer->length };
}

static inline bool nicam_transfer_is_rma(const struct nicam_transfer *transfer)
{
	return transfer->code != NICAM_OP_END && transfer->code != NICAM_OP_MESSAGE &&
	       transfer->code != NICAM_OP_NIC && transfer->code != NICAM_OP_SYSTEM;
}

static inline u32 nicam_transfer_width(const struct nicam_transfer *transfer)
{
	return transfer->detail & NICAM_ATOMIC_NARROW ? sizeof(u32) : sizeof(u64);
}

/* How far a strided transfer reaches at the target. */
static inline size_t nicam_transfer_span(const struct nicam_transfer *transfer)
{
	return (transfer->strides.count - 1) * transfer->strides.remote + transfer->strides.block;
}

static inline void nicam_copy_blocks(u8 *to, size_t to_stride, const u8 *from, size_t from_stride,
				     size_t block, size_t count)
{
	for (; count--; to += to_stride, from += from_stride) {
		if (block == sizeof(u64))
			memcpy(to, from, sizeof(u64));
		else if (block == sizeof(u32))
			memcpy(to, from, sizeof(u32));
		else
			memmove(to, from, block);
	}
}

#endif
