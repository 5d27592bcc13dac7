/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_APPLY_H
#define NICAM_APPLY_H

#include "board.h"

enum nicam_apply_result {
	NICAM_APPLY_DONE,
	NICAM_APPLY_MORE,
	NICAM_APPLY_NOT_READY, /* rx->cursor is at the operation that must be tried again. */
	NICAM_APPLY_REFUSED,
	NICAM_APPLY_NIC, /* A NIC handler is to take the operation at rx->cursor. */
};

/*
 * Applies a DATA frame of rx->length bytes, and gathers its results in rx->out.
 * The caller holds the lane's claim, and has set rx->replay_until.
 */
int nicam_apply(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		const struct nicam_frame *frame);

/* Its steps, which the verifier takes one at a time. */
int nicam_apply_strided(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
			const struct nicam_frame *frame);
int nicam_apply_blocks(nicam_ctx *ctx, struct nicam_rx *rx, const struct nicam_frame *frame);
int nicam_apply_next(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		     const struct nicam_frame *frame);

static inline const struct nicam_op *nicam_current_op(const struct nicam_rx *rx,
						      const struct nicam_frame *frame)
{
	return (const struct nicam_op *)&frame->bytes[nicam_bound(rx->cursor) & ~7U];
}

#endif
