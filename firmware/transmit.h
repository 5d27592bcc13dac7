/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The transmit half: windows, timers, retransmission and congestion control.
 * It is never verified as BPF. The board serialises all calls for one port.
 * Times are monotonic nanoseconds.
 */
#ifndef NICAM_TRANSMIT_H
#define NICAM_TRANSMIT_H

#include "state.h"

#define NICAM_NEVER (~0ULL)

/* What one segmented UDP send can carry. */
#define NICAM_BATCH_FRAMES 64
#define NICAM_BATCH_BYTES 65000

enum nicam_tx_frame_state {
	NICAM_TX_FREE,
	NICAM_TX_QUEUED,
	NICAM_TX_FLYING,
	NICAM_TX_HELD, /* The peer has it, behind a gap. */
	NICAM_TX_LOST,
};

/* The private side of a slot. */
struct nicam_tx_frame {
	struct nicam_tx_frame *next;
	void *data;
	u32 length;
	u32 seq;
	u32 serial; /* Of its latest transmission. */
	u8 state;
	u8 hints;
	bool fetch;
	bool alone;
	bool repeated;
};

/* Reno, counted in frames. */
struct nicam_congestion {
	u32 window;
	u32 threshold;
	u32 credit;
	u32 cut_serial; /* Losses of earlier transmissions have been paid for. */
	bool fixed; /* The wire has a congestion control of its own. */
	bool limited; /* The window, and not the rank, is what holds the lane back. */
};

struct nicam_tx_lane {
	struct nicam_tx_peer *peer;
	struct nicam_tx_lane *next_ready, *next_timed;

	/* Incomplete frames in order of seq. Those from unsent on are QUEUED. */
	struct nicam_tx_frame *head, *tail, *unsent;
	u32 next_seq;
	u32 acked;
	u32 serial;
	u32 flying;
	u32 lost;
	u32 unasked; /* Frames sent since an acknowledgement was last asked for. */
	struct nicam_congestion congestion;

	u32 timed_serial; /* The transmission whose round trip is being measured. */
	u32 probe_serial; /* The timer's latest probe. */
	u64 timed_at; /* 0 if none is. */
	u64 deadline;
	u64 interval; /* How far off the deadline was set. */
	u64 silence; /* Sum of the intervals that have passed without progress. */

	u8 id;
	u8 backoff;
	bool hurry;
	bool stalled; /* The peer is not ready. */
	bool ready, timed; /* It is on that list. */
};

struct nicam_tx_peer {
	struct nicam_peer *rx;
	u32 index;
	int error; /* Final. */
	bool lossless;
	u64 rtt, rtt_spread;
	u32 calm; /* Probes since the last loss, for frames that had asked for no answer. */
	struct nicam_tx_lane lanes[NICAM_LANES];
};

struct nicam_tx {
	/* The board sets these, and zeroes the rest. */
	nicam_ctx *ctx;
	struct nicam_mapped *mapped;
	struct nicam_tx_frame *frames; /* One for each slot, zeroed. */
	u8 *slots;
	u32 slot_count;
	u32 slot_size;
	u64 timeout;
	u64 deadline; /* Starts as NICAM_NEVER. nicam_tx_run() is due then, or earlier. */

	struct nicam_tx_lane *ready; /* Lanes that may have something to send. */
	struct nicam_tx_lane *timed; /* Lanes that may have a deadline. */
};

/* The peer is zeroed, and rx is what the receive half has for the same index. */
void nicam_tx_peer_init(struct nicam_tx_peer *peer, struct nicam_peer *rx, u32 index);

/*
 * The wire loses nothing, and sees to congestion. What is left to do is to learn
 * when frames have been applied, and to offer again what a full ring turns away.
 */
void nicam_tx_peer_trust(struct nicam_tx_peer *peer, u32 window);

/* Queues a private copy of a command. Returns 0, or -EINVAL with nothing done. */
int nicam_tx_post(struct nicam_tx *tx, struct nicam_tx_peer *peer,
		  const struct nicam_command *command);

/* Takes what nicam_board_feedback() was given, with the time at which it arrived. */
void nicam_tx_feedback(struct nicam_tx *tx, struct nicam_tx_peer *peer,
		       const struct nicam_header *header, u32 length, u64 now);

/* Sends what the windows allow and runs the timers. Due after either call above. */
void nicam_tx_run(struct nicam_tx *tx, u64 now);

/*
 * From the board: sends frames to a peer, or loses them. All but the last have
 * one length, and the last is no longer. cautious asks for the kernel's ordinary
 * path, because something has gone missing and a short cut may be stale.
 */
void nicam_board_transmit(nicam_ctx *ctx, struct nicam_tx_peer *peer,
			  struct nicam_tx_frame *const *frames, u32 count, bool cautious);

/* From the board: returns a slot to the rank, as struct nicam_completion describes. */
void nicam_board_complete(nicam_ctx *ctx, u32 slot, int status, const void *reply, u32 length);

/* Between transmit.c and feedback.c. */
void nicam_tx_wake_lane(struct nicam_tx *tx, struct nicam_tx_lane *lane);
void nicam_tx_set_timer(struct nicam_tx *tx, struct nicam_tx_lane *lane, u64 now, u64 interval);
u64 nicam_tx_patience(const struct nicam_tx_peer *peer, u32 backoff);
void nicam_tx_fail(struct nicam_tx *tx, struct nicam_tx_peer *peer, int error);
void nicam_tx_set_state(struct nicam_tx_lane *lane, struct nicam_tx_frame *frame, u8 state);

#endif
