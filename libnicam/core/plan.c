// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <string.h>

#include "plan.h"
#include "team.h"

/* Members that one step deals with, where it deals with each directly. */
#define FAN (NICAM_LEGS / 2)

#define NOBODY UINT32_MAX

/* Doublings that it takes to reach size. */
static u32 doublings(u32 size)
{
	return size > 1 ? 32 - __builtin_clz(size - 1) : 0;
}

bool nicam_plan_broadcast_tree(struct nicam_bulk *bulk)
{
	u32 size = bulk->team->size, own = (bulk->team->rank + size - bulk->root) % size;
	u32 reach = own ? own & -own : 1U << doublings(size);

	if (!bulk->step && own)
		nicam_bulk_add(bulk, NICAM_LEG_RECEIVE, (own - reach + bulk->root) % size, 0,
			       bulk->to, bulk->length);
	while (bulk->step == 1 && (reach /= 2)) {
		if (own + reach < size)
			nicam_bulk_add(bulk, NICAM_LEG_SEND, (own + reach + bulk->root) % size, 0,
				       bulk->to, bulk->length);
	}
	return bulk->step < 2;
}

/* Members above the largest power of two hand their part to one below, and get the result back. */
bool nicam_plan_allreduce_doubling(struct nicam_bulk *bulk)
{
	u32 size = bulk->team->size, own = bulk->team->rank, step = bulk->step;
	u32 exchanges = 31 - __builtin_clz(size), core = 1U << exchanges;

	if (step && step <= exchanges && own < core) {
		u32 partner = own ^ 1U << (step - 1);

		memcpy(bulk->scratch, bulk->to, bulk->length);
		nicam_bulk_add(bulk, NICAM_LEG_SEND, partner, step, bulk->scratch, bulk->length);
		nicam_bulk_add(bulk, NICAM_LEG_REDUCE, partner, step, bulk->to, bulk->length);
	} else if ((!step || step == exchanges + 1) && (own ^ core) < size) {
		enum nicam_leg_kind taking = step ? NICAM_LEG_RECEIVE : NICAM_LEG_REDUCE;

		nicam_bulk_add(bulk, (own < core) == !step ? taking : NICAM_LEG_SEND, own ^ core,
			       step, bulk->to, bulk->length);
	}
	return step <= exchanges + 1;
}

/* Where a member's block starts. */
static size_t edge(const struct nicam_bulk *bulk, u32 member)
{
	size_t units = bulk->length / bulk->unit, size = bulk->team->size;

	if (bulk->has_edges)
		return bulk->scratch[member];
	return (units / size * member + nicam_min(member, units % size)) * bulk->unit;
}

/* Count blocks from first on, round the end. */
static void find_blocks(const struct nicam_bulk *bulk, u32 first, u32 count,
			struct nicam_span pieces[2])
{
	u32 end = nicam_min(first + count, bulk->team->size);

	pieces[0] = (struct nicam_span){ edge(bulk, first), edge(bulk, end) - edge(bulk, first) };
	pieces[1] = (struct nicam_span){ 0, edge(bulk, first + count - end) };
}

static void add_blocks(struct nicam_bulk *bulk, enum nicam_leg_kind kind, u32 member,
		       const u8 *base, u32 first, u32 count)
{
	struct nicam_span pieces[2];

	find_blocks(bulk, first, count, pieces);
	for (u32 i = 0; i < 2; i++)
		nicam_bulk_add(bulk, kind, member, 2 * bulk->step + i, base + pieces[i].offset,
			       pieces[i].length);
}

static void copy_blocks(struct nicam_bulk *bulk, u32 first, u32 count)
{
	struct nicam_span pieces[2];

	find_blocks(bulk, first, count, pieces);
	for (u32 i = 0; i < 2; i++)
		memcpy(bulk->to + pieces[i].offset, bulk->from + pieces[i].offset,
		       pieces[i].length);
}

/*
 * Before round k, a member has the 2^k blocks from its own on, and then takes
 * as many from the member that far ahead. One member may have all already.
 */
static bool gather_round(struct nicam_bulk *bulk, u32 round, u32 complete)
{
	u32 size = bulk->team->size, own = bulk->team->rank, distance = 1U << round;
	u32 ahead = (own + distance) % size, behind = (own + size - distance) % size;

	if (distance >= size)
		return false;
	if (own != complete)
		add_blocks(bulk, NICAM_LEG_RECEIVE, ahead, bulk->to, ahead,
			   nicam_min(distance, size - distance));
	if (behind != complete)
		add_blocks(bulk, NICAM_LEG_SEND, behind, bulk->to, own,
			   nicam_min(distance, size - distance));
	return true;
}

bool nicam_plan_allgather(struct nicam_bulk *bulk)
{
	return gather_round(bulk, bulk->step, NOBODY);
}

/* Gathering in reverse leaves each member the total of its own block, combined in a fixed order. */
bool nicam_plan_allreduce_scatter(struct nicam_bulk *bulk)
{
	u32 size = bulk->team->size, own = bulk->team->rank, rounds = doublings(size);
	const u8 *source = !bulk->step && bulk->from ? bulk->from : bulk->to;
	u32 distance, count, ahead;

	if (bulk->step >= rounds)
		return gather_round(bulk, bulk->step - rounds, NOBODY);
	distance = 1U << (rounds - 1 - bulk->step);
	count = nicam_min(distance, size - distance);
	ahead = (own + distance) % size;
	if (source != bulk->to)
		copy_blocks(bulk, own, distance);
	add_blocks(bulk, NICAM_LEG_REDUCE, (own + size - distance) % size, bulk->to, own, count);
	add_blocks(bulk, NICAM_LEG_SEND, ahead, source, ahead, count);
	return true;
}

bool nicam_plan_broadcast_scatter(struct nicam_bulk *bulk)
{
	u32 size = bulk->team->size, own = bulk->team->rank, scatters = (size + FAN - 1) / FAN;
	u32 first = bulk->step * FAN;

	if (bulk->step >= scatters)
		return gather_round(bulk, bulk->step - scatters, bulk->root);
	for (u32 member = first; member < first + FAN && member < size; member++) {
		if (own == bulk->root && member != own)
			add_blocks(bulk, NICAM_LEG_SEND, member, bulk->to, member, 1);
		else if (own != bulk->root && member == own)
			add_blocks(bulk, NICAM_LEG_RECEIVE, bulk->root, bulk->to, member, 1);
	}
	return true;
}

static struct nicam_span span_of(const struct nicam_bulk *bulk, const struct nicam_span *spans,
				 u32 member)
{
	return spans ? spans[member] : (struct nicam_span){ member * bulk->length, bulk->length };
}

bool nicam_plan_alltoall(struct nicam_bulk *bulk)
{
	u32 size = bulk->team->size, own = bulk->team->rank, first = 1 + bulk->step * FAN;

	for (u32 distance = first; distance < first + FAN && distance < size; distance++) {
		u32 ahead = (own + distance) % size, behind = (own + size - distance) % size;
		struct nicam_span in = span_of(bulk, bulk->receives, behind);
		struct nicam_span out = span_of(bulk, bulk->sends, ahead);

		nicam_bulk_add(bulk, NICAM_LEG_RECEIVE, behind, 0, bulk->to + in.offset, in.length);
		nicam_bulk_add(bulk, NICAM_LEG_SEND, ahead, 0, bulk->from + out.offset, out.length);
	}
	return first < size;
}
