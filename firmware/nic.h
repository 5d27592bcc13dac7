/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Running users' NIC handlers, exactly once for each message. */
#ifndef NICAM_NIC_H
#define NICAM_NIC_H

#include "apply.h"

/*
 * The steps of nicam_nic_apply(). They are apart so that little stack is in use
 * when a board tail-calls the handler.
 */
int nicam_nic_prepare(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		      const struct nicam_frame *frame);
int nicam_nic_collect(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		      const struct nicam_frame *frame);
int nicam_nic_finish(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		     const struct nicam_frame *frame);

/* Applies the NIC operation at rx->cursor. Returns an enum nicam_apply_result. */
static inline int nicam_nic_apply(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
				  const struct nicam_frame *frame)
{
	int step = nicam_nic_prepare(ctx, rx, peer, frame);

	if (step == NICAM_APPLY_NIC) {
		nicam_board_nic_run(ctx, rx);
		step = nicam_nic_collect(ctx, rx, peer, frame);
	}
	return step == NICAM_APPLY_MORE ? nicam_nic_finish(ctx, rx, peer, frame) : step;
}

/* The rest serves the library too, which runs a handler for what the firmware does not. */

/*
 * A handler sees one message at a time. Whoever holds it runs bounded code, but
 * may be preempted.
 */
static inline bool nicam_nic_claim(struct nicam_nic_control *control)
{
	return !nicam_load(&control->busy) && !nicam_cas(&control->busy, 0, 1);
}

/* Also orders the handler's stores before the look for sleepers. */
static inline void nicam_nic_unclaim(struct nicam_nic_control *control)
{
	nicam_swap(&control->busy, 0);
}

static inline void nicam_nic_fill(struct nicam_nic_message *message, u32 source, const void *data,
				  u32 length)
{
	message->source = source;
	message->length = length;
	for (u32 i = 0; i < NICAM_NIC_DATA_MAX / 8; i++)
		nicam_store(&message->data[i], 0);
	for (u32 i = 0; i < NICAM_NIC_REPLY_MAX / 8; i++)
		nicam_store(&message->reply[i], 0);
	message->count = 0;
	message->reply_length = 0;
	message->outcome = 0;
	nicam_board_copy_in(message->data, sizeof(message->data), 0, data, length);
}

static inline u32 nicam_nic_reply_length(const struct nicam_nic_message *message)
{
	u32 length = nicam_load(&message->reply_length);

	return length < NICAM_NIC_REPLY_MAX ? length : NICAM_NIC_REPLY_MAX;
}

static inline void nicam_nic_raise_counter(nicam_ctx *ctx, struct nicam_rx *rx,
					   const struct nicam_nic_control *control,
					   const struct nicam_nic_message *message)
{
	u64 count = nicam_load(&message->count), address = nicam_load(&control->counter);
	u64 *counter = count && !(address % 8) ? nicam_board_object(ctx, rx, address, 8) : NULL;

	if (counter)
		nicam_fetch_add(counter, count);
}

#endif
