/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Starting a send or a receive. Inline, so that each of libfabric's forms keeps only its part. */
#ifndef NICAM_FABRIC_TRANSFER_H
#define NICAM_FABRIC_TRANSFER_H

#include "operation.h"

/* Beside libfabric's flags: not even an endpoint that reports everything reports this. */
#define UNREPORTED (1ULL << 63)

struct transfer {
	uint64_t kind; /* FI_MSG or FI_TAGGED. */
	const void *buffer;
	size_t length;
	fi_addr_t address;
	uint64_t tag, ignore, data;
	void *context;
};

static inline struct endpoint *endpoint_from(struct fid_ep *fid)
{
	return container_of(fid, struct endpoint, fid);
}

static inline int check_side(const struct endpoint *ep, const struct side *side)
{
	if (unlikely(!ep->box))
		return -FI_EOPBADSTATE;
	return likely(side->cq) ? 0 : -FI_ENOCQ;
}

static inline uint64_t completion_for(const struct side *side, uint64_t flags)
{
	if (flags & UNREPORTED)
		return 0;
	return side->selective ? flags & FI_COMPLETION : FI_COMPLETION;
}

static inline uint64_t tag_for(const struct transfer *transfer)
{
	return transfer->kind == FI_TAGGED ? transfer->tag & TAG_USERS : TAG_UNTAGGED;
}

static inline unsigned int level_for(uint64_t flags)
{
	if (flags & FI_MATCH_COMPLETE)
		return NICAM_MSG_SYNC;
	return flags & (FI_TRANSMIT_COMPLETE | FI_DELIVERY_COMPLETE) ? NICAM_MSG_DELIVERED : 0;
}

static __always_inline ssize_t start_send(struct fid_ep *fid, struct transfer transfer,
					  uint64_t flags)
{
	struct endpoint *ep = endpoint_from(fid);
	struct nicam_envelope envelope = { .flags = level_for(flags), .tag = tag_for(&transfer) };
	int error = check_side(ep, &ep->sends);
	struct operation *operation;

	if (error)
		return error;
	envelope.rank = rank_of(ep, transfer.address);
	if (unlikely(envelope.rank < 0 || (!transfer.buffer && transfer.length)))
		return -FI_EINVAL;
	if (unlikely(transfer.length > (flags & FI_INJECT ? INJECT_MAX : MESSAGE_MAX)))
		return -FI_EMSGSIZE;
	if (flags & FI_REMOTE_CQ_DATA) {
		envelope.tag |= TAG_HAS_DATA;
		envelope.note = (uint32_t)transfer.data;
	}
	operation = take_operation(ep, &ep->sends, transfer.context,
				   FI_SEND | transfer.kind | completion_for(&ep->sends, flags));
	if (unlikely(!operation))
		return -FI_ENOMEM;
	if ((flags & FI_INJECT) && transfer.length)
		transfer.buffer = memcpy(operation->copy, transfer.buffer, transfer.length);
	enter(ep->domain);
	error = nicam_msg_send_nb(ep->box, &envelope, transfer.buffer, transfer.length,
				  &operation->request, nicam_fi_done);
	leave();
	return started(operation, error);
}

static inline int match_for(const struct endpoint *ep, const struct transfer *transfer,
			    struct nicam_match *match)
{
	*match = (struct nicam_match){ NICAM_ANY_SOURCE, tag_for(transfer),
				       (transfer->ignore & TAG_USERS) | TAG_HAS_DATA };
	if (!(ep->caps & FI_DIRECTED_RECV) || transfer->address == FI_ADDR_UNSPEC)
		return 0;
	match->source = rank_of(ep, transfer->address);
	return likely(match->source >= 0) ? 0 : -FI_EINVAL;
}

static inline struct operation *take_receive(struct endpoint *ep, const struct transfer *transfer,
					     uint64_t flags)
{
	struct operation *operation = take_operation(ep, &ep->receives, transfer->context,
						     FI_RECV | transfer->kind | (flags & FI_PEEK) |
							     completion_for(&ep->receives, flags));

	if (likely(operation))
		operation->room = transfer->length;
	return operation;
}

static __always_inline ssize_t start_receive(struct fid_ep *fid, struct transfer transfer,
					     uint64_t flags)
{
	struct endpoint *ep = endpoint_from(fid);
	struct operation *operation;
	struct nicam_match match;
	int error = check_side(ep, &ep->receives) ?: match_for(ep, &transfer, &match);

	if (unlikely(error))
		return error;
	operation = take_receive(ep, &transfer, flags);
	if (unlikely(!operation))
		return -FI_ENOMEM;
	enter(ep->domain);
	error = nicam_msg_receive_nb(ep->box, match, (void *)transfer.buffer, transfer.length,
				     &operation->request, nicam_fi_done);
	leave();
	return started(operation, error);
}

/* For a tagged receive with any of these flags. */
#define PROBE_FLAGS (FI_PEEK | FI_CLAIM | FI_DISCARD)
ssize_t nicam_fi_probe(struct endpoint *ep, const struct transfer *transfer, uint64_t flags);

#endif
