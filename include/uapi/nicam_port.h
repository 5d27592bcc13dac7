/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The part of a port that every board shares with its rank.
 *
 * All of it is the user's. The firmware reads each word once and checks it, so
 * a rank that scribbles here harms only its own job.
 */
#ifndef _UAPI_NICAM_PORT_H
#define _UAPI_NICAM_PORT_H

#include <linux/types.h>

/* Bounds of a frame, which is one UDP payload. Sizes are multiples of 8. */
#define NICAM_FRAME_MIN 1232
#define NICAM_FRAME_MAX 8952

#define NICAM_PEERS_MAX 65536
#define NICAM_SEGMENTS 4096
#define NICAM_HANDLER_SLOTS 256

/* Kept for a board that passes messages to NIC handlers through a segment. */
#define NICAM_EXCHANGE_SEGMENT (NICAM_SEGMENTS - 1)

/* An address is a segment's number above this bit, and an offset below it. */
#define NICAM_SEGMENT_SHIFT 48

/* A segment's first byte has its virtual address modulo this as offset, which keeps alignment. */
#define NICAM_SEGMENT_ALIGN 4096

/* One end of a path. An IPv4 address is written ::ffff:a.b.c.d. */
struct nicam_endpoint {
	__be32 ip[4];
	__be16 port;
	__u16 reserved;
};

#define NICAM_RING_BYTES (256 * 1024)
#define NICAM_RING_CELL 64

enum nicam_record_kind {
	NICAM_RECORD_MESSAGE,
	NICAM_RECORD_PASSED_UP, /* The NIC handler has run, and wants the host's to. */
	NICAM_RECORD_SYSTEM, /* Operations on memory that only the library can reach. */
};

/*
 * One fragment of a message. It starts on a cell and is never split: the last
 * record of a lap runs on into the ring's spare bytes.
 */
struct nicam_record {
	__u32 size; /* Whole cells, in bytes. Written last; 0 means not yet. */
	__u32 peer;
	__u32 token; /* Pairs a request with its reply; 0 if one-way. */
	__u32 total; /* Length of the whole message. */
	__u32 offset; /* Where this fragment belongs in it. */
	__u16 length; /* Bytes that follow the record. */
	__u8 handler; /* On the reply lane, it is the library's to define. */
	__u8 kind;
};

/*
 * Many producers claim room by compare-and-swap on tail. The one consumer
 * clears the first word of each cell that it has read, then advances head.
 */
struct nicam_ring {
	__u64 tail;
	__u64 head_seen; /* The producers' copy, which spares them head's cache line. */
	__u64 reserved1[6];
	__u64 head;
	__u64 reserved2[7];
	__u8 bytes[NICAM_RING_BYTES + NICAM_FRAME_MAX + 2 * NICAM_RING_CELL + 8];
};

enum nicam_ring_id {
	NICAM_RING_CALLER, /* For handlers that run inside library calls. */
	NICAM_RING_BACKGROUND, /* For handlers that the progress thread may run. */
	NICAM_RING_REPLY,
	NICAM_RINGS
};

struct nicam_inbox {
	/* For each handler, the ring that takes its messages: CALLER or BACKGROUND. */
	__u8 route[NICAM_HANDLER_SLOTS];
	struct nicam_ring rings[NICAM_RINGS];
};

/* Reasons to wake a rank. */
#define NICAM_EVENT_MESSAGE(ring) (1U << (ring))
#define NICAM_EVENT_MEMORY (1U << 3) /* A put or an atomic landed. */
#define NICAM_EVENT_SENT (1U << 4) /* A frame was acknowledged or answered. */
#define NICAM_EVENT_ROUND (1U << 5) /* A collective that has sleepers ended. Always armed. */

#define NICAM_STATS(X)                                                   \
	X(frames_in) /* Accepted by the receive half. */                 \
	X(frames_offloaded) /* Those of them that the kernel served. */  \
	X(frames_out) /* Sent by the transmit half. */                   \
	X(retransmits)                                                   \
	X(duplicates)                                                    \
	X(reordered) /* Arrived ahead of a gap. */                       \
	X(not_ready) /* Turned away by a full ring. */                   \
	X(strays) /* Dropped for their version, key, sender or shape. */ \
	X(refused) /* Operations out of bounds. */                       \
	X(nic_runs) /* Of NIC handlers, by the firmware. */              \
	X(system_messages) /* Served by the library. */                  \
	X(doorbells) /* System calls that rang the driver. */

/* The receive half's counters are approximate when several CPUs run it at once. */
struct nicam_port_stats {
#define NICAM_STAT_FIELD(name) __u64 name;
	NICAM_STATS(NICAM_STAT_FIELD)
#undef NICAM_STAT_FIELD
};

struct nicam_nic_control {
	__u32 runs_here; /* The board has the handler. Otherwise its messages go to the library. */
	__u32 busy; /* Claimed by compare-and-swap for each run, the library's too. */
	__u64 counter; /* The address of the word that the handler may raise. */
};

struct nicam_mapped {
	/* The rank sets the events that should wake it. A wake-up clears them all. */
	__u32 armed;
	__u32 reserved1[15];
	union {
		struct nicam_port_stats stats;
		__u64 reserved2[24];
	};
	struct nicam_nic_control nic[NICAM_HANDLER_SLOTS];
	struct nicam_inbox inbox;
};

enum nicam_lane_id {
	NICAM_LANE_REQUEST,
	NICAM_LANE_REPLY,
	NICAM_LANES
};

/* Send the frame in the slot. Without this, the command is only its other flags. */
#define NICAM_COMMAND_SEND (1U << 0)
/* The frame holds gets or fetching atomics, and completes when its reply arrives. */
#define NICAM_COMMAND_FETCH (1U << 1)
/* Somebody waits: ask the peer to acknowledge the lane at once. */
#define NICAM_COMMAND_HURRY (1U << 2)
/* Keep the frame out of batches, which the receiver would take in one run. */
#define NICAM_COMMAND_ALONE (1U << 3)
/* Hints for the receiver, which go into the frame's flags. A batch has one set of them. */
#define NICAM_COMMAND_REGISTERED (1U << 6) /* An operation is on registered memory. */
#define NICAM_COMMAND_BULK (1U << 7)

/*
 * Work for the transmit half. The rank packs operations into a slot, after
 * room for the frame's header. The slot is the board's until it completes.
 */
struct nicam_command {
	__u32 peer;
	__u32 slot;
	__u32 length; /* Header included; a multiple of 8. */
	__u16 lane;
	__u16 flags;
};

#endif
