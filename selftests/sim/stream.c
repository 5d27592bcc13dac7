// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "stream.h"

struct stream {
	struct sim_rank *target;
	u64 issued, total;
};

/* Each put starts one word on from the last, so the memory keeps the number of every frame. */
#define TRAIL_WORDS 4096
#define REGION_BYTES (TRAIL_WORDS * sizeof(u64) + NICAM_FRAME_MAX)

static u64 offset_of(const struct sim_rank *rank, u64 frame)
{
	return rank->port->node * REGION_BYTES + frame % TRAIL_WORDS * sizeof(u64);
}

static void produce(struct sim_rank *rank)
{
	static u64 words[NICAM_FRAME_MAX / 8];
	struct stream *stream = rank->program;

	while (stream->issued < stream->total) {
		words[0] = stream->issued + 1;
		if (!sim_put(rank, 0, SIM_DATA(offset_of(rank, stream->issued)), words,
			     sim_rank_payload(rank)))
			return;
		if (++stream->issued == stream->total)
			sim_rank_post(rank, 0, NICAM_COMMAND_HURRY);
	}
}

struct sim_rank *sim_stream_new(u32 senders, u32 frame_size)
{
	struct sim_rank *ranks =
		sim_ranks_start(senders + 1, frame_size, (senders + 1) * REGION_BYTES);

	for (u32 node = 1; node <= senders; node++) {
		struct stream *stream = sim_allocate(sizeof(*stream));

		stream->target = ranks;
		ranks[node].program = stream;
		ranks[node].produce = produce;
	}
	return ranks;
}

void sim_stream_add(struct sim_rank *rank, u64 frames)
{
	struct stream *stream = rank->program;

	stream->total += frames;
	sim_port_wake(rank->port);
}

void sim_stream_end(struct sim_rank *rank)
{
	struct stream *stream = rank->program;

	stream->total = stream->issued;
}

bool sim_stream_finish(struct sim_rank *rank, u64 duration)
{
	struct stream *stream = rank->program;

	if (!sim_run_until(rank->completed == stream->total, duration))
		return false;
	for (u64 frame = stream->total; frame--;) {
		sim_check(*(u64 *)(stream->target->memory + offset_of(rank, frame)) == frame + 1);
		if (frame % TRAIL_WORDS == 0)
			break;
	}
	return true;
}

u32 sim_stream_goodput(const struct sim_rank *rank, u64 frames, u64 duration)
{
	return 100.0 * frames * sim_rank_payload(rank) * 8 * SECOND / duration / sim_network.rate;
}
