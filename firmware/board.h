/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What a board gives the receive half.
 *
 * Each board's own <nicam_board.h> supplies the primitives:
 *
 *   u8 to u64, s32, s64, bool, NULL
 *   nicam_ctx                      the board's context, opaque to the firmware
 *   nicam_load, nicam_store        one untorn access, unordered
 *   nicam_acquire, nicam_release   ordered load and store
 *   nicam_cas(p, old, new), nicam_swap, nicam_fetch_add, _and, _or, _xor
 *                                  fully ordered; they return the old value
 *   nicam_bound(n)                 n, which is at most a frame's size, in a
 *                                  form that tells the verifier so
 *   nicam_mask(n, mask)            n & mask, likewise
 *   NICAM_BOARD_SLACK              bytes that the verifier wants after a frame
 *   NICAM_VERIFIED                 marks a function that is verified alone; it
 *                                  must test its pointers for NULL
 *   NICAM_BOARD                    the storage class of the functions below
 *
 * None of these may sleep or wait.
 */
#ifndef NICAM_FIRMWARE_BOARD_H
#define NICAM_FIRMWARE_BOARD_H

#include <nicam/nic_message.h>

#include "state.h"

NICAM_BOARD struct nicam_state *nicam_board_state(nicam_ctx *ctx, struct nicam_rx *rx);
NICAM_BOARD struct nicam_mapped *nicam_board_mapped(nicam_ctx *ctx, struct nicam_rx *rx);

/* Returns NULL if the port has no such entry. The index is unchecked. */
NICAM_BOARD struct nicam_peer *nicam_board_peer(nicam_ctx *ctx, struct nicam_rx *rx, u32 index);

/*
 * Returns NULL unless a segment holds the object. Its size is a constant power
 * of two, and the firmware has checked that the address is a multiple of it.
 */
NICAM_BOARD void *nicam_board_object(nicam_ctx *ctx, struct nicam_rx *rx, u64 address, u32 size);

/* Both return false, and touch nothing, unless one segment holds all the bytes. */
NICAM_BOARD bool nicam_board_write(nicam_ctx *ctx, struct nicam_rx *rx, u64 address,
				   const void *from, u32 length);
NICAM_BOARD bool nicam_board_read(nicam_ctx *ctx, struct nicam_rx *rx, u64 address, void *to,
				  u32 length);

/* Copy to and from a part of the state or the mapped port. The firmware checks the bounds. */
NICAM_BOARD void nicam_board_copy_in(void *area, u32 size, u32 offset, const void *from,
				     u32 length);
NICAM_BOARD void nicam_board_copy_out(void *area, u32 size, u32 offset, void *to, u32 length);

/* Sends rx->out to a live peer's known address, or loses it. */
NICAM_BOARD void nicam_board_send(nicam_ctx *ctx, struct nicam_rx *rx, u32 peer, u32 length);

/* Carries a frame from rx->peer to nicam_tx_feedback(), now or later. False if it is lost. */
NICAM_BOARD bool nicam_board_feedback(nicam_ctx *ctx, struct nicam_rx *rx,
				      const struct nicam_frame *frame, u32 length);

/* This run's place for a NIC handler's message, or NULL. It may be the user's memory. */
NICAM_BOARD struct nicam_nic_message *nicam_board_nic_message(nicam_ctx *ctx, struct nicam_rx *rx);

/* Runs rx->handler on that message, and sets its outcome. If it cannot now, it does nothing. */
NICAM_BOARD void nicam_board_nic_run(nicam_ctx *ctx, struct nicam_rx *rx);

/* Monotonic nanoseconds. */
NICAM_BOARD u64 nicam_board_now(nicam_ctx *ctx);

/* A plain increment, since an atomic one on every frame costs more than exactness is worth. */
#define nicam_count(mapped, name, n) \
	nicam_store(&(mapped)->stats.name, nicam_load(&(mapped)->stats.name) + (n))

#endif
