// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <string.h>

#include "mail.h"
#include "memory.h"

static bool is_in_mid_message(const struct sim_flow *flow)
{
	return flow->message_sent < flow->message_total;
}

static bool issue(struct sim_flow *flow)
{
	/* In the order of the SIM_MIX_ bits. */
	static sim_issuer *const issuers[] = {
		sim_issue_put,	   sim_issue_get,     sim_issue_atomic,	     sim_issue_count,
		sim_issue_message, sim_issue_request, sim_issue_strided_put, sim_issue_strided_get,
		sim_issue_stamp,   sim_issue_nic,     sim_issue_system,
	};
	u32 kind;

	do
		kind = sim_below(sizeof(issuers) / sizeof(*issuers));
	while (!(flow->kinds >> kind & 1));
	if (!(is_in_mid_message(flow) ? sim_issue_fragment : issuers[kind])(flow))
		return false;
	flow->changed = true;
	if (is_in_mid_message(flow))
		return true;
	flow->unissued--;
	sim_flow_owe(flow, -1);
	return true;
}

/* An acknowledgement means applied, so a sender with nothing outstanding has all in place. */
static void check_if_quiet(struct sim_flow *flow)
{
	if (!flow->changed || sim_flow_sender(flow)->outstanding)
		return;
	sim_check(!memcmp(sim_flow_region(flow), flow->shadow, SIM_REGION_BYTES));
	sim_check(flow->runs_seen == flow->runs_issued);
	flow->changed = false;
}

/* Whatever makes an operation wait is outstanding, and its completion wakes the rank. */
static void produce(struct sim_rank *rank)
{
	struct sim_mix *mix = rank->program;

	for (u32 to = 0; to < mix->nodes; to++) {
		struct sim_flow *flow = mix->flows[rank->port->node * mix->nodes + to];
		int setbacks = 0;

		if (flow)
			check_if_quiet(flow);
		while (flow && flow->unissued && setbacks < 4) {
			if (!issue(flow))
				setbacks++;
			else if (sim_chance(0.2))
				sim_rank_post(rank, to, sim_chance(0.2) ? NICAM_COMMAND_HURRY : 0);
		}
	}
}

struct sim_mix *sim_mix_new(u32 nodes, u32 frame_size)
{
	struct sim_mix *mix = sim_allocate(sizeof(*mix));

	mix->ranks = sim_ranks_start(nodes, frame_size, sim_region(nodes));
	mix->nodes = nodes;
	mix->flows = sim_allocate(nodes * nodes * sizeof(*mix->flows));
	mix->node = sim_allocate(nodes * sizeof(*mix->node));
	for (u32 node = 0; node < nodes; node++) {
		mix->node[node].counts_seen = sim_allocate(SIM_COUNTS_MAX);
		mix->ranks[node].program = mix;
		mix->ranks[node].produce = produce;
		sim_mail_start(&mix->ranks[node]);
	}
	return mix;
}

void sim_mix_add(struct sim_mix *mix, u32 from, u32 to, u32 kinds, u32 operations)
{
	struct sim_flow *flow = sim_flow_between(mix, from, to);

	flow->kinds = kinds;
	flow->unissued += operations;
	sim_flow_owe(flow, operations);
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
	static const u8 untouched[SIM_REGION_BYTES];
	const struct sim_rank *rank = &mix->ranks[to];

	sim_check(!rank->failed && !rank->stats->refused);
	sim_check(rank->stats->strays == rank->port->corrupt_frames);
	sim_check(*(const u64 *)&rank->memory[SIM_COUNTS_WORD] == mix->node[to].counts);
	sim_check(*(const u64 *)&rank->memory[SIM_HANDLERS_WORD] == mix->node[to].handler_counts);
	for (u32 from = 0; from < mix->nodes; from++) {
		const struct sim_flow *flow = mix->flows[from * mix->nodes + to];

		sim_check(!memcmp(rank->memory + sim_region(from), flow ? flow->shadow : untouched,
				  SIM_REGION_BYTES));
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
