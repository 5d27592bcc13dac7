/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A buffer of frames that the kernel has kept together, and the short way through
 * the middle of a large put: frames that differ from the one before only in their
 * numbers and their address. Each needs a comparison and a copy, where
 * nicam_receive() would take a dozen calls.
 */
#ifndef NICAM_STREAM_H
#define NICAM_STREAM_H

#include "receive.h"

#define NICAM_BUFFER_BYTES 65536

/* Shorter frames gain little, and this bounds the loop for the verifier. */
#define NICAM_STREAM_FRAME_MIN 1024

struct nicam_buffer {
	u32 length;
	u32 frame_size; /* Of all but the last, which may be shorter. A multiple of 8. */
	u32 offset; /* Of the frame at hand. */
	u8 bytes[NICAM_BUFFER_BYTES + sizeof(struct nicam_frame)] __attribute__((aligned(64)));
};

static inline struct nicam_frame *nicam_buffer_frame(struct nicam_buffer *buffer)
{
	return (void *)&buffer->bytes[nicam_mask(buffer->offset, NICAM_BUFFER_BYTES - 8)];
}

/* That frame's length, or 0 past the last. */
static inline u32 nicam_buffer_left(const struct nicam_buffer *buffer)
{
	u32 left = buffer->offset < buffer->length ? buffer->length - buffer->offset : 0;

	return left < buffer->frame_size ? left : buffer->frame_size;
}

struct nicam_put_head {
	struct nicam_header header;
	struct nicam_op op;
};

static inline bool nicam_put_heads_match(const struct nicam_put_head *a, const void *b)
{
	u64 differs = 0;

	for (u32 i = 0; i < sizeof(*a) / sizeof(u64); i++)
		differs |= ((const u64 *)a)[i] ^ ((const u64 *)b)[i];
	return !differs;
}

/* The frame was one put that asks for nothing, and has been applied, with none held behind it. */
static inline bool nicam_stream_may_start(struct nicam_peer *peer,
					  const struct nicam_put_head *head, u32 frame_size)
{
	struct nicam_lane *lane = &peer->lanes[NICAM_LANE_REQUEST];
	u64 held = 0;

	for (int i = 0; i < NICAM_WINDOW_WORDS; i++)
		held |= lane->held[i];
	return head->header.type == NICAM_FRAME_DATA && !(head->header.flags & ~NICAM_FLAG_HINTS) &&
	       head->op.code == NICAM_OP_PUT && head->op.length == frame_size - sizeof(*head) &&
	       head->header.seq + 1 == lane->next && !lane->applied && !held && !peer->refused;
}

/*
 * nicam_receive() has taken the frame at hand. Applies those that go on from it, and
 * leaves the last of them at hand. write is like nicam_board_write(), but may decline.
 */
static inline __attribute__((always_inline)) void nicam_stream(nicam_ctx *ctx, struct nicam_rx *rx,
							       struct nicam_buffer *buffer,
							       typeof(nicam_board_write) *write)
{
	struct nicam_put_head head;
	struct nicam_peer *peer;
	u32 first;

	if (buffer->frame_size < NICAM_STREAM_FRAME_MIN ||
	    buffer->offset + 2 * buffer->frame_size > buffer->length ||
	    !rx->claimed[NICAM_LANE_REQUEST])
		return;
	head = *(struct nicam_put_head *)nicam_buffer_frame(buffer);
	peer = nicam_board_peer(ctx, rx, rx->peer);
	if (!peer || !nicam_stream_may_start(peer, &head, buffer->frame_size))
		return;

	first = head.header.seq;
	for (u32 i = 0; i < NICAM_BUFFER_BYTES / NICAM_STREAM_FRAME_MIN; i++) {
		const u8 *bytes;

		head.header.seq++;
		head.header.serial++;
		head.op.address += head.op.length;
		buffer->offset += buffer->frame_size;
		bytes = nicam_buffer_frame(buffer)->bytes;
		if (buffer->offset + buffer->frame_size > buffer->length ||
		    !nicam_put_heads_match(&head, bytes) ||
		    !write(ctx, rx, head.op.address, bytes + sizeof(head), head.op.length))
			break;
	}
	buffer->offset -= buffer->frame_size;
	rx->events |= NICAM_EVENT_MEMORY;
	rx->frames += head.header.seq - first - 1;
	rx->echo[NICAM_LANE_REQUEST] = head.header.serial - 1;
	nicam_release(&peer->lanes[NICAM_LANE_REQUEST].next, head.header.seq);
}

#endif
