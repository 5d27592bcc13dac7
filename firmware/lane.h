/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_LANE_H
#define NICAM_LANE_H

#include "board.h"

/* Takes a DATA frame from rx->peer, on rx->lane. Returns NICAM_TAKEN or NICAM_BUSY. */
int nicam_lane_receive(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		       const struct nicam_frame *frame, u32 length);

/* Sends an ACK for rx->lane to rx->peer. */
int nicam_lane_acknowledge(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer, u32 flags,
			   u32 serial);

/* Steps of nicam_lane_receive(), which the verifier takes one at a time. */
int nicam_lane_apply(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer,
		     const struct nicam_frame *frame, u32 length);
int nicam_lane_hold(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_lane *lane,
		    const struct nicam_frame *frame, u32 length);
int nicam_lane_unhold(nicam_ctx *ctx, struct nicam_rx *rx, struct nicam_peer *peer);

#endif
