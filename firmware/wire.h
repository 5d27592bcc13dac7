/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The wire format. docs/protocol.md explains it. Fields are little-endian. */
#ifndef NICAM_WIRE_H
#define NICAM_WIRE_H

#include <nicam_board.h>
#include <uapi/nicam_port.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "nicam needs a little-endian machine"
#endif

#define NICAM_WIRE_VERSION 3

/* Segments below this number lie in a board's own memory. The others are registered. */
#define NICAM_SHARED_SEGMENTS 1024

/* Frames that a lane may have in flight. */
#define NICAM_WINDOW 256
#define NICAM_WINDOW_WORDS (NICAM_WINDOW / 64)

/* Numbers start just below the wrap, so that every job crosses it early. */
#define NICAM_FIRST_NUMBER 0xffffffe0U

enum nicam_frame_type {
	NICAM_FRAME_DATA, /* Operations, numbered by seq. */
	NICAM_FRAME_PROBE, /* Asks for an ACK. */
	NICAM_FRAME_ACK, /* A bit for each held frame follows, at seq modulo the window. */
	NICAM_FRAME_REPLY, /* The results of frame seq follow, each padded to 8 bytes. */
	NICAM_FRAME_SIGNAL, /* A struct nicam_signal follows. */
	NICAM_FRAME_CONTACT, /* A struct nicam_contact follows. For the library. */
};

#define NICAM_FLAG_LANE (1U << 0) /* The lane's number. */
#define NICAM_FLAG_ACK_NOW (1U << 1)
#define NICAM_FLAG_FETCH (1U << 2) /* The sender waits for a REPLY. */
#define NICAM_FLAG_ECHO (1U << 3) /* serial is that of the frame being answered. */
#define NICAM_FLAG_NOT_READY (1U << 4) /* The lane's next frame met a full ring. */
#define NICAM_FLAG_REFUSED (1U << 5) /* An operation was out of bounds. Final. */
/* For a board that can leave frames to the library. A REPLY has its request's. */
#define NICAM_FLAG_REGISTERED NICAM_COMMAND_REGISTERED
#define NICAM_FLAG_BULK NICAM_COMMAND_BULK /* The library would serve this transfer faster. */
#define NICAM_FLAG_HINTS (NICAM_FLAG_REGISTERED | NICAM_FLAG_BULK)

struct nicam_header {
	u8 version;
	u8 type;
	u16 flags;
	u32 peer; /* The sender's index at the receiver. */
	u64 key; /* The receiver's. */
	u32 seq;
	u32 serial; /* Counts a lane's transmissions, repeats and probes included. */
	u32 ack[NICAM_LANES]; /* Every frame before this one has been applied. */
};

enum nicam_op_code {
	NICAM_OP_END, /* The rest of the frame is padding. */
	NICAM_OP_PUT,
	NICAM_OP_GET,
	NICAM_OP_ATOMIC,
	NICAM_OP_MESSAGE,
	NICAM_OP_NIC, /* A whole message for a NIC handler. */
	NICAM_OP_PUT_STRIDED, /* The payload is the stride, as a word, and then the blocks. */
	NICAM_OP_GET_STRIDED, /* The payload is the stride. */
	NICAM_OP_SYSTEM, /* The payload is operations, which the library applies and answers. */
};

enum nicam_atomic_code {
	NICAM_WIRE_ADD,
	NICAM_WIRE_AND,
	NICAM_WIRE_OR,
	NICAM_WIRE_XOR,
	NICAM_WIRE_SWAP,
	NICAM_WIRE_CAS, /* The payload's second word is the value to compare with. */
	NICAM_WIRE_READ,
};

#define NICAM_ATOMIC_CODE 0x0fU
#define NICAM_ATOMIC_NARROW 0x10U /* On 32 bits. */
#define NICAM_ATOMIC_FETCH 0x20U

/* Results that a receiver keeps for each sender, to answer duplicates. */
#define NICAM_TICKETS 64

/* A NIC call's first result is its reply's length, or this: the library will send the reply. */
#define NICAM_RESULT_LATER (1ULL << 32)

/* BPF allows a run 33 tail calls. Past that, the answer is not-ready. */
#define NICAM_NIC_OPS_PER_FRAME 32

/* Blocks in one strided operation. */
#define NICAM_STRIDED_BLOCKS 256

/* An operation. Its payload follows, padded to 8 bytes. */
struct nicam_op {
	u8 code;
	u8 detail; /* ATOMIC: NICAM_ATOMIC_*. MESSAGE, NIC: the handler. */
	u16 length; /* Of the payload. */
	union {
		u32 wanted; /* GET: bytes to read. */
		u32 ticket; /* ATOMIC: which kept result is this one's. */
		u32 token; /* MESSAGE, NIC, SYSTEM: as in struct nicam_record. */
		struct { /* STRIDED */
			u16 block;
			u16 blocks;
		};
	};
	union {
		u64 address;
		struct { /* MESSAGE */
			u32 offset;
			u32 total;
		};
		struct { /* NIC: the kept results that are a call's, counted round the end. */
			u32 first_ticket;
			u32 tickets;
		};
	};
};

#define NICAM_OPERAND_WORDS 8

/* What a node contributes to a collective. A barrier has no words. */
struct nicam_operand {
	u32 recipe; /* See combine.h. */
	u32 reserved;
	u64 words[NICAM_OPERAND_WORDS];
};

enum nicam_signal_kind {
	NICAM_SIGNAL_VALUE,
	NICAM_SIGNAL_ASK, /* Send your value again. */
	NICAM_SIGNAL_WAIT, /* I am alive, and have none yet. */
	NICAM_SIGNAL_FAILED, /* I will never have one. */
};

struct nicam_signal {
	u64 address; /* Of the receiver's schedule. */
	u64 schedule; /* Its id. */
	u32 epoch;
	u8 kind;
	u8 input; /* The sender's place in that schedule. */
	u16 reserved;
	u32 interval_us; /* ASK: how often the asker repeats itself. */
	u32 failed; /* FAILED: as in struct nicam_schedule. */
	struct nicam_operand operand;
};

enum nicam_contact_step {
	NICAM_CONTACT_HELLO, /* Sent on every path, padded to the frame size on trial. */
	NICAM_CONTACT_ECHO, /* Proves the path and the size, both ways. */
	NICAM_CONTACT_COMMIT, /* Picks one path. */
	NICAM_CONTACT_DONE,
};

struct nicam_contact {
	u32 step;
	u32 frame_size;
	u32 index; /* The receiver's index at the sender. */
	u32 reserved;
	u64 key; /* The sender's. */
	u64 node, tag; /* The sender's if it would meet a neighbour, and else 0. */
};

static inline bool nicam_endpoint_is_v4(const struct nicam_endpoint *endpoint)
{
	return !endpoint->ip[0] && !endpoint->ip[1] && *(const u32 *)&endpoint->ip[2] == 0xffff0000;
}

static inline bool nicam_endpoint_equal(const struct nicam_endpoint *a,
					const struct nicam_endpoint *b)
{
	return !((a->ip[0] ^ b->ip[0]) | (a->ip[1] ^ b->ip[1]) | (a->ip[2] ^ b->ip[2]) |
		 (a->ip[3] ^ b->ip[3])) &&
	       a->port == b->port;
}

static inline u32 nicam_pad(u32 length)
{
	return (length + 7) & ~7U;
}

static inline bool nicam_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

/* For a mark that may be left standing while seq goes all the way round. */
static inline bool nicam_just_before(u32 seq, u32 mark)
{
	return mark - seq - 1 < 2 * NICAM_WINDOW;
}

#endif
