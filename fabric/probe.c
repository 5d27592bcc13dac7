// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Peeking at a message, claiming it and discarding it. A claim waits in the program's context. */
#include "transfer.h"

static int peek(struct operation *operation, const struct transfer *transfer, uint64_t flags)
{
	struct nicam_msg_status *status = &operation->request.status;
	struct endpoint *ep = operation->ep;
	struct nicam_claim *claim = NULL;
	struct nicam_match match;
	int found = match_for(ep, transfer, &match) ?:
						      nicam_msg_peek(ep->box, match, status,
					     flags & (FI_CLAIM | FI_DISCARD) ? &claim : NULL);

	if (found < 0)
		return found;
	if (!found)
		status->error = -FI_ENOMSG;
	else if (flags & FI_DISCARD)
		status->error = nicam_msg_discard(ep->box, claim);
	else if (flags & FI_CLAIM)
		((struct fi_context *)transfer->context)->internal[0] = claim;
	nicam_fi_done(&operation->request);
	return 0;
}

static int take_claim(struct operation *operation, const struct transfer *transfer, uint64_t flags)
{
	struct nicam_mailbox *box = operation->ep->box;
	struct fi_context *context = transfer->context;
	struct nicam_claim *claim = context->internal[0];

	if (!claim || (!(flags & FI_DISCARD) && !transfer->buffer && transfer->length))
		return -FI_EINVAL;
	/* Once the operation is complete, the context is the program's again. */
	context->internal[0] = NULL;
	if (!(flags & FI_DISCARD))
		return nicam_msg_receive_claim(box, claim, (void *)transfer->buffer,
					       transfer->length, &operation->request,
					       nicam_fi_done);
	operation->request.status.error = nicam_msg_discard(box, claim);
	nicam_fi_done(&operation->request);
	return 0;
}

ssize_t nicam_fi_probe(struct endpoint *ep, const struct transfer *transfer, uint64_t flags)
{
	int error = check_side(ep, &ep->receives);
	struct operation *operation;

	if (error)
		return error;
	if (!(flags & (FI_PEEK | FI_CLAIM)) || (flags & PROBE_FLAGS) == PROBE_FLAGS)
		return -FI_EBADFLAGS;
	if ((flags & FI_CLAIM) && !transfer->context)
		return -FI_EINVAL;
	/* None of these can be cancelled, which is what an operation's FI_PEEK says. */
	operation = take_receive(ep, transfer, flags | FI_PEEK);
	if (!operation)
		return -FI_ENOMEM;
	operation->request.status =
		(struct nicam_msg_status){ .source = NICAM_ANY_SOURCE, .tag = tag_for(transfer) };
	enter(ep->domain);
	error = flags & FI_PEEK ? peek(operation, transfer, flags) :
				  take_claim(operation, transfer, flags);
	leave();
	return started(operation, error);
}
