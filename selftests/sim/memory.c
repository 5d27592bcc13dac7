// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "memory.h"

static void count_gets(struct sim_flow *flow, u32 offset, u32 length, int change)
{
	for (u32 i = offset / SIM_BLOCK_BYTES; i * SIM_BLOCK_BYTES < offset + length; i++)
		flow->gets[i] += change;
}

static bool is_being_read(const struct sim_flow *flow, u32 offset, u32 length)
{
	for (u32 i = offset / SIM_BLOCK_BYTES; i * SIM_BLOCK_BYTES < offset + length; i++) {
		if (flow->gets[i])
			return true;
	}
	return false;
}

static void check_get(struct sim_fetch *fetch)
{
	struct sim_expectation *expectation = (struct sim_expectation *)fetch;

	count_gets(expectation->flow, expectation->offset, expectation->span, -1);
	sim_check_result(fetch);
}

static void check_count(struct sim_fetch *fetch)
{
	struct sim_expectation *expectation = (struct sim_expectation *)fetch;
	struct sim_flow *flow = expectation->flow;
	struct sim_mix_node *target = &flow->mix->node[flow->to];
	u64 value;

	memcpy(&value, fetch->to, sizeof(value));
	sim_check(value < target->counts && !target->counts_seen[value]++);
	sim_flow_owe(flow, -1);
	free(expectation);
}

static u32 random_offset(u32 length)
{
	u32 offset = sim_below(sim_chance(0.2) ? SIM_HOT_BYTES : SIM_STAMP - length + 1);

	return sim_chance(0.5) ? offset & ~7U : offset;
}

bool sim_issue_put(struct sim_flow *flow)
{
	u32 length = sim_chance(0.02) ? 0 : sim_flow_length(flow);
	u32 offset = random_offset(length);
	u8 bytes[NICAM_FRAME_MAX];

	if (is_being_read(flow, offset, length))
		return false;
	sim_randomize(bytes, length);
	if (!sim_put(sim_flow_sender(flow), flow->to, sim_flow_address(flow, offset), bytes,
		     length))
		return false;
	memcpy(flow->shadow + offset, bytes, length);
	return true;
}

bool sim_issue_get(struct sim_flow *flow)
{
	u32 length = sim_flow_length(flow);
	u32 offset = random_offset(length);
	struct sim_expectation *expectation =
		sim_expect(flow, flow->shadow + offset, length, check_get);

	expectation->offset = offset;
	expectation->span = length;
	if (!sim_await(expectation,
		       sim_get(sim_flow_sender(flow), flow->to, sim_flow_address(flow, offset),
			       length, &expectation->fetch)))
		return false;
	count_gets(flow, offset, length, 1);
	return true;
}

/* Blocks may overlap, or all lie in one place. */
static struct sim_strides random_strides(const struct sim_flow *flow, u32 *offset, u32 *span)
{
	u32 room = sim_rank_payload(sim_flow_sender(flow)) - sizeof(u64), most;
	struct sim_strides strides = { .block = sim_chance(0.5) ? 8 : 1 + sim_below(40) };

	strides.stride = sim_below(sim_chance(0.5) ? 64 : 1024);
	if (sim_chance(0.7))
		strides.stride &= ~7ULL;
	most = 1 + (SIM_STAMP - SIM_HOT_BYTES - strides.block) / (strides.stride ?: 1);
	most = most < room / strides.block ? most : room / strides.block;
	most = most < NICAM_STRIDED_BLOCKS ? most : NICAM_STRIDED_BLOCKS;
	strides.blocks = sim_chance(0.2) ? most : 1 + sim_below(most);
	*span = (strides.blocks - 1) * strides.stride + strides.block;
	*offset = random_offset(*span);
	strides.address = sim_flow_address(flow, *offset);
	return strides;
}

bool sim_issue_strided_put(struct sim_flow *flow)
{
	u32 offset, span;
	struct sim_strides strides = random_strides(flow, &offset, &span);
	u8 bytes[NICAM_FRAME_MAX];

	if (is_being_read(flow, offset, span))
		return false;
	sim_randomize(bytes, strides.blocks * strides.block);
	if (!sim_put_strided(sim_flow_sender(flow), flow->to, &strides, bytes))
		return false;
	for (u32 i = 0; i < strides.blocks; i++)
		memcpy(flow->shadow + offset + i * strides.stride, bytes + i * strides.block,
		       strides.block);
	return true;
}

bool sim_issue_strided_get(struct sim_flow *flow)
{
	u32 offset, span;
	struct sim_strides strides = random_strides(flow, &offset, &span);
	struct sim_expectation *expectation;
	u8 bytes[NICAM_FRAME_MAX];

	for (u32 i = 0; i < strides.blocks; i++)
		memcpy(bytes + i * strides.block, flow->shadow + offset + i * strides.stride,
		       strides.block);
	expectation = sim_expect(flow, bytes, strides.blocks * strides.block, check_get);
	expectation->offset = offset;
	expectation->span = span;
	if (!sim_await(expectation, sim_get_strided(sim_flow_sender(flow), flow->to, &strides,
						    &expectation->fetch)))
		return false;
	count_gets(flow, offset, span, 1);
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

bool sim_issue_atomic(struct sim_flow *flow)
{
	u32 size = sim_chance(0.5) ? 4 : 8;
	u32 offset = sim_below(SIM_HOT_BYTES / size) * size;
	u32 code = sim_below(NICAM_WIRE_READ + 1);
	u64 old = 0, operand = sim_random(), compare, new;
	struct sim_expectation *expectation = NULL;
	bool issued;

	if (is_being_read(flow, offset, size))
		return false;
	memcpy(&old, flow->shadow + offset, size);
	compare = old ^ sim_below(2);
	if (sim_chance(0.5))
		expectation = sim_expect(flow, &old, sizeof(old), sim_check_result);
	issued = sim_atomic(sim_flow_sender(flow), flow->to, sim_flow_address(flow, offset),
			    code | (size == 4 ? NICAM_ATOMIC_NARROW : 0), operand, compare,
			    expectation ? &expectation->fetch : NULL);
	if (!(expectation ? sim_await(expectation, issued) : issued))
		return false;
	new = after_atomic(code, old, operand, compare);
	memcpy(flow->shadow + offset, &new, size);
	return true;
}

bool sim_issue_count(struct sim_flow *flow)
{
	struct sim_mix_node *target = &flow->mix->node[flow->to];
	struct sim_expectation *expectation =
		sim_expect(flow, &(u64){ 0 }, sizeof(u64), check_count);

	if (!sim_await(expectation,
		       sim_atomic(sim_flow_sender(flow), flow->to, SIM_DATA(SIM_COUNTS_WORD),
				  NICAM_WIRE_ADD, 1, 0, &expectation->fetch)))
		return false;
	sim_check(++target->counts <= SIM_COUNTS_MAX);
	return true;
}

bool sim_issue_stamp(struct sim_flow *flow)
{
	u64 *stamp = (u64 *)&flow->shadow[SIM_STAMP];

	if (!sim_put(sim_flow_sender(flow), flow->to, sim_flow_address(flow, SIM_STAMP),
		     &(u64){ *stamp + 1 }, sizeof(*stamp)))
		return false;
	++*stamp;
	return true;
}
