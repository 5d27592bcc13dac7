/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The receive half's private state. The module never maps it. */
#ifndef NICAM_STATE_H
#define NICAM_STATE_H

#include "wire.h"

struct nicam_lane {
	/* Claimed by compare-and-swap. Its holder is the only writer of the rest. */
	u32 busy;
	u32 next; /* Published after the frames before it are applied. */
	u32 applied; /* Bytes of frame next that were applied before a ring filled. */
	u32 blocked;
	u32 registered_until; /* Follows the last frame for registered memory that was held. */
	u32 reserved;
	u64 held[NICAM_WINDOW_WORDS];
};

enum nicam_owed {
	NICAM_OWED_RUN = 1,
	NICAM_OWED_PASS_UP
};

struct nicam_peer {
	/* Fixed before live is published. */
	u64 key;
	struct nicam_endpoint remote;
	u32 index_there;
	u32 frame_size;
	u32 live;

	u32 refused; /* Only ever set. */
	u32 acks_seen[NICAM_LANES]; /* A filter: a lost update repeats a harmless report. */
	struct nicam_lane lanes[NICAM_LANES];

	/* Under the claim of the lane that feeds them. */
	u64 ring_end[NICAM_RINGS]; /* Where this sender's last record ends. */
	u64 results[NICAM_TICKETS];
	u32 request_ring; /* All fragments of a message go where its first did. */
	u32 nic_owed; /* The next NIC operation must go to the library, and has met a full ring. */
};

#define NICAM_HOLD_SLOTS 512
#define NICAM_HOLD_BYTES (512 * 1024)

struct nicam_state {
	/* Fixed when the port opens. */
	u64 key;
	u32 frame_size;
	u32 reserved;

	/* Frames that wait behind a gap. A lane takes a slot by swapping in its length. */
	u32 hold_length[NICAM_HOLD_SLOTS];
	u8 hold[NICAM_HOLD_BYTES];
};

/* Only the first bytes need to exist natively; the slack is for the verifier. */
struct nicam_frame {
	union {
		struct nicam_header header;
		u8 bytes[NICAM_FRAME_MAX + NICAM_BOARD_SLACK];
	};
};

/* Working memory for one run of the receive half, which is one or more frames of one sender. */
struct nicam_rx {
	/* The board sets these, and calls nicam_receive_begin(). */
	u32 port; /* For the board's own use. */
	struct nicam_endpoint source;

	u32 peer;
	u32 events;
	u32 frames;
	/* Kept for the whole run, since an atomic would wait for each frame's stores. */
	u32 claimed[NICAM_LANES];
	u32 owed[NICAM_LANES]; /* An ACK is due. */
	u32 echo[NICAM_LANES];

	/* The frame being applied. */
	u32 lane;
	u32 length;
	u32 cursor;
	u32 replay_until; /* Operations before this offset only repeat their results. */
	u32 out_length;
	u32 handler; /* The NIC handler to run. */
	u32 block; /* The next of a strided operation. */

	struct nicam_signal signal;
	struct nicam_frame out;
	struct nicam_frame unheld;
};

/* Leaves the peer ready but not live: the board publishes that. */
static inline void nicam_peer_init(struct nicam_peer *peer, u64 key, u32 index_there,
				   u32 frame_size, const struct nicam_endpoint *remote)
{
	peer->key = key;
	peer->remote = *remote;
	peer->index_there = index_there;
	peer->frame_size = frame_size;
	for (int lane = 0; lane < NICAM_LANES; lane++) {
		peer->lanes[lane].next = NICAM_FIRST_NUMBER;
		peer->lanes[lane].registered_until = NICAM_FIRST_NUMBER;
		peer->acks_seen[lane] = NICAM_FIRST_NUMBER;
	}
}

/* Fills in a header for the peer, with the acknowledgements that ride on every frame. */
static inline void nicam_peer_header(struct nicam_peer *peer, struct nicam_header *header, u8 type,
				     u16 flags)
{
	header->version = NICAM_WIRE_VERSION;
	header->type = type;
	header->flags = flags | (nicam_load(&peer->refused) ? NICAM_FLAG_REFUSED : 0);
	header->peer = peer->index_there;
	header->key = peer->key;
	header->seq = 0;
	header->serial = 0;
	for (int lane = 0; lane < NICAM_LANES; lane++)
		header->ack[lane] = nicam_acquire(&peer->lanes[lane].next);
}

#endif
