/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A buffer of frames that the kernel has kept together, and the streams in it. A
 * stream is the middle of a large put or message: frames that differ from the one
 * before only in their numbers and their place. A board may copy their bytes
 * itself, where nicam_receive() would take a dozen calls for each.
 */
#ifndef NICAM_STREAM_H
#define NICAM_STREAM_H

#include "receive.h"

#define NICAM_BUFFER_BYTES 65536

/* Shorter frames gain little, and this bounds the loop for the verifier. */
#define NICAM_STREAM_FRAME_MIN 1024
#define NICAM_STREAM_MAX (NICAM_BUFFER_BYTES / NICAM_STREAM_FRAME_MIN)

struct nicam_buffer {
	u32 length;
	u32 frame_size; /* Of all but the last, which may be shorter. A multiple of 8. */
	u32 offset; /* Of the frame at hand. */
	u8 bytes[NICAM_BUFFER_BYTES + sizeof(struct nicam_frame)] __attribute__((aligned(64)));
};

/* The frame that is so many after the one at hand. */
static inline struct nicam_frame *nicam_buffer_frame(struct nicam_buffer *buffer, u32 ahead)
{
	u32 offset = buffer->offset + ahead * buffer->frame_size;

	return (void *)&buffer->bytes[nicam_mask(offset, NICAM_BUFFER_BYTES - 8)];
}

/* The length of the frame at hand, or 0 past the last. */
static inline u32 nicam_buffer_left(const struct nicam_buffer *buffer)
{
	u32 left = buffer->offset < buffer->length ? buffer->length - buffer->offset : 0;

	return left < buffer->frame_size ? left : buffer->frame_size;
}

struct nicam_stream_head {
	struct nicam_header header;
	struct nicam_op op;
};

static inline struct nicam_stream_head *nicam_stream_head(struct nicam_buffer *buffer, u32 ahead)
{
	return (struct nicam_stream_head *)nicam_buffer_frame(buffer, ahead);
}

/* The frame is one operation that asks for nothing. It has been applied, and none is held. */
static inline bool nicam_stream_may_start(struct nicam_rx *rx, struct nicam_peer *peer,
					  const struct nicam_stream_head *head, u32 frame_size)
{
	u32 id = nicam_mask(head->header.flags, NICAM_FLAG_LANE);
	struct nicam_lane *lane = &peer->lanes[id];
	u64 held = 0;

	if (head->header.type != NICAM_FRAME_DATA || !rx->claimed[id] ||
	    (head->header.flags & ~(NICAM_FLAG_LANE | NICAM_FLAG_HINTS)) ||
	    frame_size - sizeof(*head) - head->op.length >= sizeof(head->op))
		return false;
	for (int i = 0; i < NICAM_WINDOW_WORDS; i++)
		held |= lane->held[i];
	return head->header.seq + 1 == lane->next && !lane->applied && !lane->blocked && !held &&
	       !peer->refused;
}

/*
 * nicam_receive() has taken the frame at hand, from this peer. Returns how many of
 * those after it go on with its operation, if that has this code.
 */
static inline __attribute__((always_inline)) u32 nicam_stream_find(struct nicam_rx *rx,
								   struct nicam_peer *peer,
								   struct nicam_buffer *buffer,
								   u8 code)
{
	struct nicam_stream_head wanted = *nicam_stream_head(buffer, 0);
	u32 count = 0;

	/* A duplicate of the lane's latest frame passes for applied, and may differ from it. */
	if (buffer->frame_size < NICAM_STREAM_FRAME_MIN || wanted.op.code != code ||
	    (code == NICAM_OP_PUT && (wanted.header.flags & NICAM_FLAG_LANE)) ||
	    !nicam_stream_may_start(rx, peer, &wanted, buffer->frame_size))
		return 0;
	for (; count < NICAM_STREAM_MAX; count++) {
		const u64 *found = (const u64 *)nicam_stream_head(buffer, count + 1);
		u64 differs = 0;

		if (buffer->offset + (count + 2) * buffer->frame_size > buffer->length)
			break;
		wanted.header.seq++;
		wanted.header.serial++;
		if (code == NICAM_OP_PUT)
			wanted.op.address += wanted.op.length;
		else
			wanted.op.offset += wanted.op.length;
		for (u32 i = 0; i < sizeof(wanted) / sizeof(u64); i++)
			differs |= ((const u64 *)&wanted)[i] ^ found[i];
		if (differs)
			break;
	}
	return count;
}

/* The board has applied so many of them. The last is at hand from now on. */
static inline void nicam_stream_pass(struct nicam_rx *rx, struct nicam_peer *peer,
				     struct nicam_buffer *buffer, u32 count)
{
	u32 id = nicam_mask(rx->lane, NICAM_FLAG_LANE);
	struct nicam_lane *lane = &peer->lanes[id];

	buffer->offset += count * buffer->frame_size;
	rx->frames += count;
	rx->echo[id] += count;
	nicam_release(&lane->next, lane->next + count);
}

#endif
