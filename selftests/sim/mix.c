// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "mix.h"

#define REGION_BYTES 12288
#define BLOCK_BYTES 64
#define COUNTS_MAX 65536

/* Atomics keep to the start of a region, so that they often meet each other. */
#define HOT_BYTES 64

struct sim_flow {
	struct sim_mix *mix;
	u32 from, to;
	u32 kinds;
	u64 unissued, unfinished;
	u8 shadow[REGION_BYTES];
	u32 gets[REGION_BYTES / BLOCK_BYTES]; /* Outstanding, over each block. */
	u32 sent[NICAM_RINGS], read[NICAM_RINGS]; /* Messages from this sender. */
};

struct expectation {
	struct sim_fetch fetch; /* First, so that it leads here. */
	struct sim_flow *flow;
	u32 offset;
	u8 bytes[]; /* What is expected, then what came. */
};

/* The shared word comes first in a segment, and the regions follow. */
static u64 region(u32 from)
{
	return sizeof(u64) + (u64)from * REGION_BYTES;
}

static u64 address_of(const struct sim_flow *flow, u32 offset)
{
	return SIM_DATA(region(flow->from) + offset);
}

static struct sim_rank *sender(const struct sim_flow *flow)
{
	return &flow->mix->ranks[flow->from];
}

static struct sim_flow *flow_between(struct sim_mix *mix, u32 from, u32 to)
{
	struct sim_flow **flow = &mix->flows[from * mix->nodes + to];

	if (!*flow) {
		*flow = sim_allocate(sizeof(**flow));
		(*flow)->mix = mix;
		(*flow)->from = from;
		(*flow)->to = to;
	}
	return *flow;
}

static void owe(struct sim_flow *flow, s64 change)
{
	flow->unfinished += change;
	flow->mix->unfinished += change;
}

static void count_gets(struct sim_flow *flow, u32 offset, u32 length, int change)
{
	for (u32 i = offset / BLOCK_BYTES; i * BLOCK_BYTES < offset + length; i++)
		flow->gets[i] += change;
}

static bool is_being_read(const struct sim_flow *flow, u32 offset, u32 length)
{
	for (u32 i = offset / BLOCK_BYTES; i * BLOCK_BYTES < offset + length; i++) {
		if (flow->gets[i])
			return true;
	}
	return false;
}

static void check_result(struct sim_fetch *fetch)
{
	struct expectation *expectation = (struct expectation *)fetch;

	sim_check(!memcmp(fetch->to, expectation->bytes, fetch->length));
	owe(expectation->flow, -1);
	free(expectation);
}

static void check_get(struct sim_fetch *fetch)
{
	struct expectation *expectation = (struct expectation *)fetch;

	count_gets(expectation->flow, expectation->offset, fetch->length, -1);
	check_result(fetch);
}

static void check_count(struct sim_fetch *fetch)
{
	struct expectation *expectation = (struct expectation *)fetch;
	struct sim_flow *flow = expectation->flow;
	struct sim_mix_node *target = &flow->mix->node[flow->to];
	u64 value;

	memcpy(&value, fetch->to, sizeof(value));
	sim_check(value < target->counts && !target->counts_seen[value]++);
	owe(flow, -1);
	free(expectation);
}

static struct expectation *expect(struct sim_flow *flow, const void *bytes, u32 length,
				  void (*check)(struct sim_fetch *))
{
	struct expectation *expectation = sim_allocate(sizeof(*expectation) + 2 * length);

	memcpy(expectation->bytes, bytes, length);
	expectation->flow = flow;
	expectation->fetch.to = expectation->bytes + length;
	expectation->fetch.finished = check;
	return expectation;
}

static bool await(struct expectation *expectation, bool issued)
{
	if (issued)
		owe(expectation->flow, 1);
	else
		free(expectation);
	return issued;
}

/* Favours the sizes that have paths of their own, and the largest. */
static u32 random_length(const struct sim_flow *flow)
{
	u32 most = sim_rank_payload(sender(flow));
	u32 lengths[] = { 4, 8, 1 + sim_below(64), 1 + sim_below(64), 1 + sim_below(most), most };

	return lengths[sim_below(sizeof(lengths) / sizeof(*lengths))];
}

static u32 random_offset(u32 length)
{
	u32 offset = sim_below(sim_chance(0.2) ? HOT_BYTES : REGION_BYTES - length + 1);

	return sim_chance(0.5) ? offset & ~7U : offset;
}

static bool issue_put(struct sim_flow *flow)
{
	u32 length = sim_chance(0.02) ? 0 : random_length(flow);
	u32 offset = random_offset(length);
	u8 bytes[NICAM_FRAME_MAX];

	if (is_being_read(flow, offset, length))
		return false;
	sim_randomize(bytes, length);
	if (!sim_put(sender(flow), flow->to, address_of(flow, offset), bytes, length))
		return false;
	memcpy(flow->shadow + offset, bytes, length);
	return true;
}

static bool issue_get(struct sim_flow *flow)
{
	u32 length = random_length(flow);
	u32 offset = random_offset(length);
	struct expectation *expectation = expect(flow, flow->shadow + offset, length, check_get);

	expectation->offset = offset;
	if (!await(expectation, sim_get(sender(flow), flow->to, address_of(flow, offset), length,
					&expectation->fetch)))
		return false;
	count_gets(flow, offset, length, 1);
	return true;
}

static u64 after_atomic(u32 code, u64 old, u64 operand, u64 compare)
{
	const u64 results[] = {
		[NICAM_WIRE_ADD] = old + operand, [NICAM_WIRE_AND] = old & operand,
		[NICAM_WIRE_OR] = old | operand,  [NICAM_WIRE_XOR] = old ^ operand,
		[NICAM_WIRE_SWAP] = operand,	  [NICAM_WIRE_CAS] = old == compare ? operand : old,
		[NICAM_WIRE_READ] = old,
	};

	return results[code];
}

static bool issue_atomic(struct sim_flow *flow)
{
	u32 size = sim_chance(0.5) ? 4 : 8;
	u32 offset = sim_below(HOT_BYTES / size) * size;
	u32 code = sim_below(NICAM_WIRE_READ + 1);
	u64 old = 0, operand = sim_random(), compare, new;
	struct expectation *expectation = NULL;
	bool issued;

	if (is_being_read(flow, offset, size))
		return false;
	memcpy(&old, flow->shadow + offset, size);
	compare = old ^ sim_below(2);
	if (sim_chance(0.5))
		expectation = expect(flow, &old, sizeof(old), check_result);
	issued = sim_atomic(sender(flow), flow->to, address_of(flow, offset),
			    code | (size == 4 ? NICAM_ATOMIC_NARROW : 0), operand, compare,
			    expectation ? &expectation->fetch : NULL);
	if (!(expectation ? await(expectation, issued) : issued))
		return false;
	new = after_atomic(code, old, operand, compare);
	memcpy(flow->shadow + offset, &new, size);
	return true;
}

static bool issue_count(struct sim_flow *flow)
{
	struct sim_mix_node *target = &flow->mix->node[flow->to];
	struct expectation *expectation = expect(flow, &(u64){ 0 }, sizeof(u64), check_count);

	if (!await(expectation, sim_atomic(sender(flow), flow->to, SIM_DATA(0), NICAM_WIRE_ADD, 1,
					   0, &expectation->fetch)))
		return false;
	sim_check(++target->counts <= COUNTS_MAX);
	return true;
}

/* A message's bytes follow from its place in the order. */
static void compose(u64 *words, const struct sim_flow *flow, u32 ring, u32 number, u32 length)
{
	u64 first =
		sim_hash((u64)flow->from << 48 | (u64)flow->to << 36 | (u64)ring << 32 | number);

	for (u32 i = 0; i < nicam_pad(length) / 8; i++)
		words[i] = first + i;
}

static bool send_message(struct sim_flow *flow, u32 ring, u32 token)
{
	u32 lane = ring == NICAM_RING_REPLY ? NICAM_LANE_REPLY : NICAM_LANE_REQUEST;
	u8 handler = ring == NICAM_RING_BACKGROUND ? SIM_HANDLER_BACKGROUND : 0;
	u32 length = random_length(flow);
	u64 words[NICAM_FRAME_MAX / 8];

	compose(words, flow, ring, flow->sent[ring], length);
	if (!sim_message(sender(flow), flow->to, lane, handler, token, words, length))
		return false;
	flow->sent[ring]++;
	owe(flow, 1);
	return true;
}

static bool issue_message(struct sim_flow *flow)
{
	return send_message(flow, sim_chance(0.2) ? NICAM_RING_BACKGROUND : NICAM_RING_CALLER, 0);
}

static bool issue_request(struct sim_flow *flow)
{
	return send_message(flow, NICAM_RING_CALLER, 1);
}

static bool issue(struct sim_flow *flow)
{
	/* In the order of the SIM_MIX_ bits. */
	static bool (*const issuers[])(struct sim_flow *) = {
		issue_put, issue_get, issue_atomic, issue_count, issue_message, issue_request,
	};
	u32 kind;

	do
		kind = sim_below(sizeof(issuers) / sizeof(*issuers));
	while (!(flow->kinds >> kind & 1));
	if (!issuers[kind](flow))
		return false;
	flow->unissued--;
	owe(flow, -1);
	return true;
}

/* Whatever makes an operation wait is outstanding, and its completion wakes the rank. */
static void produce(struct sim_rank *rank)
{
	struct sim_mix *mix = rank->program;

	for (u32 to = 0; to < mix->nodes; to++) {
		struct sim_flow *flow = mix->flows[rank->port->node * mix->nodes + to];
		int setbacks = 0;

		while (flow && flow->unissued && setbacks < 4) {
			if (!issue(flow))
				setbacks++;
			else if (sim_chance(0.2))
				sim_rank_post(rank, to, sim_chance(0.2) ? NICAM_COMMAND_HURRY : 0);
		}
	}
}

static void resume_reading(void *port)
{
	sim_port_wake(port);
}

static bool consume(struct sim_rank *rank, u32 ring, u32 from, const struct nicam_record *record)
{
	struct sim_mix *mix = rank->program;
	u32 self = rank->port->node;
	struct sim_mix_node *node = &mix->node[self];
	struct sim_flow *flow = flow_between(mix, from, self);
	u64 words[NICAM_FRAME_MAX / 8];

	if ((node->deaf && ring != NICAM_RING_REPLY) || sim_now() < node->reading_until)
		return false;
	if (record->token && !send_message(flow_between(mix, self, from), NICAM_RING_REPLY, 0))
		return false;
	sim_check(flow->read[ring] < flow->sent[ring] && record->length == record->total);
	compose(words, flow, ring, flow->read[ring]++, record->length);
	sim_check(!memcmp(record + 1, words, record->length));
	owe(flow, -1);
	if (node->read_time) {
		node->reading_until = sim_now() + node->read_time;
		sim_after(node->read_time, resume_reading, rank->port);
	}
	return true;
}

struct sim_mix *sim_mix_new(u32 nodes, u32 frame_size)
{
	struct sim_mix *mix = sim_allocate(sizeof(*mix));

	mix->ranks = sim_ranks_start(nodes, frame_size, region(nodes));
	mix->nodes = nodes;
	mix->flows = sim_allocate(nodes * nodes * sizeof(*mix->flows));
	mix->node = sim_allocate(nodes * sizeof(*mix->node));
	for (u32 node = 0; node < nodes; node++) {
		mix->node[node].counts_seen = sim_allocate(COUNTS_MAX);
		mix->ranks[node].program = mix;
		mix->ranks[node].produce = produce;
		mix->ranks[node].consume = consume;
	}
	return mix;
}

void sim_mix_add(struct sim_mix *mix, u32 from, u32 to, u32 kinds, u32 operations)
{
	struct sim_flow *flow = flow_between(mix, from, to);

	flow->kinds = kinds;
	flow->unissued += operations;
	owe(flow, operations);
	sim_port_wake(mix->ranks[from].port);
}

u64 sim_mix_unfinished(const struct sim_mix *mix, u32 from, u32 to)
{
	const struct sim_flow *flow = mix->flows[from * mix->nodes + to];

	return flow ? flow->unfinished : 0;
}

static bool is_done(const struct sim_mix *mix)
{
	for (u32 node = 0; node < mix->nodes && !mix->unfinished; node++) {
		if (mix->ranks[node].outstanding)
			return false;
	}
	return !mix->unfinished;
}

static void check_memory(const struct sim_mix *mix, u32 to)
{
	static const u8 untouched[REGION_BYTES];
	const struct sim_rank *rank = &mix->ranks[to];

	sim_check(!rank->failed && !rank->stats->strays && !rank->stats->refused);
	sim_check(*(const u64 *)rank->memory == mix->node[to].counts);
	for (u32 from = 0; from < mix->nodes; from++) {
		const struct sim_flow *flow = mix->flows[from * mix->nodes + to];

		sim_check(!memcmp(rank->memory + region(from), flow ? flow->shadow : untouched,
				  REGION_BYTES));
	}
	for (u32 slot = 0; slot < NICAM_HOLD_SLOTS; slot++)
		sim_check(!rank->port->state->hold_length[slot]);
}

bool sim_mix_finish(struct sim_mix *mix, u64 duration)
{
	if (!sim_run_until(is_done(mix), duration))
		return false;
	/* Duplicates that are still on their way must change nothing either. */
	sim_run_for(2 * sim_network.detour);
	for (u32 node = 0; node < mix->nodes; node++)
		check_memory(mix, node);
	return true;
}
