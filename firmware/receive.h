/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The receive half: one frame in, bounded work, a few frames out, no timers.
 * It runs on several CPUs at once, each with its own struct nicam_rx.
 *
 * A board verifies the UDP checksum, fills in rx->source, and makes one run:
 * nicam_receive_begin(), nicam_receive() for each frame, nicam_receive_end().
 * A frame is aligned to 8 bytes, and nobody else may change it meanwhile.
 */
#ifndef NICAM_RECEIVE_H
#define NICAM_RECEIVE_H

#include "board.h"

enum nicam_verdict {
	NICAM_TAKEN,
	NICAM_CONTACT, /* It has the port's key, and is for the library. */
	NICAM_STRAY, /* Not ours. Nothing was touched. */
	NICAM_BUSY, /* Another CPU has the lane. The frame is lost. */
};

static inline void nicam_receive_begin(struct nicam_rx *rx)
{
	rx->events = 0;
	rx->frames = 0;
	for (int lane = 0; lane < NICAM_LANES; lane++) {
		rx->claimed[lane] = 0;
		rx->owed[lane] = 0;
	}
}

#define NICAM_FRAME_HEAD (sizeof(struct nicam_header) + sizeof(struct nicam_op))

/* Says what a frame is, from its header alone. NICAM_TAKEN means that it would be. */
int nicam_receive_screen(nicam_ctx *ctx, struct nicam_rx *rx, const struct nicam_header *header,
			 u32 length);
int nicam_receive(nicam_ctx *ctx, struct nicam_rx *rx, const struct nicam_frame *frame, u32 length);

/*
 * Lets go of the lanes, and sends the acknowledgements that are due. Returns
 * nonzero if the rank must be woken.
 */
int nicam_receive_end(nicam_ctx *ctx, struct nicam_rx *rx);

/* Acknowledges both lanes unasked, because a closed port can no longer be probed. */
void nicam_receive_farewell(nicam_ctx *ctx, struct nicam_rx *rx, u32 peer);

/* Disarms the port if it waits for one of these events. True if it must be woken. */
static inline bool nicam_disarm(struct nicam_mapped *mapped, u32 events)
{
	if (!(events & (nicam_load(&mapped->armed) | NICAM_EVENT_ROUND)))
		return false;
	return nicam_swap(&mapped->armed, 0) || (events & NICAM_EVENT_ROUND);
}

#endif
