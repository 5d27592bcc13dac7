// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <string.h>

#include "collective.h"
#include "libnicam/core/tree.h"

static u32 epoch_of(u32 call)
{
	return NICAM_FIRST_NUMBER + call;
}

/* Doubles are only summed, and are whole numbers, so the order does not matter to the model. */
static bool is_double(u32 recipe)
{
	return (recipe >> 8 & 0xf) == NICAM_COMBINE_DOUBLE;
}

union number {
	double value;
	u64 bits;
};

static u64 bits_of(double value)
{
	return (union number){ .value = value }.bits;
}

static double value_of(u64 bits)
{
	return (union number){ .bits = bits }.value;
}

static u64 model_combine(u32 recipe, u64 a, u64 b)
{
	u64 bias = (recipe >> 8 & 0xf) == NICAM_COMBINE_SIGNED ? 1ULL << 63 : 0;
	bool a_is_less = a + bias < b + bias;
	const u64 results[] = {
		[NICAM_COMBINE_SUM] = a + b,
		[NICAM_COMBINE_PRODUCT] = a * b,
		[NICAM_COMBINE_MIN] = a_is_less ? a : b,
		[NICAM_COMBINE_MAX] = a_is_less ? b : a,
		[NICAM_COMBINE_AND] = a & b,
		[NICAM_COMBINE_OR] = a | b,
		[NICAM_COMBINE_XOR] = a ^ b,
	};

	if (is_double(recipe))
		return bits_of(value_of(a) + value_of(b));
	return results[recipe >> 4 & 0xf];
}

static void model_enter(struct sim_call *call, const struct nicam_operand *operand)
{
	if (!call->entered++)
		call->total = *operand;
	else if (call->total.recipe != operand->recipe)
		call->total.recipe = NICAM_RECIPE_MISMATCH;
	else
		for (u32 i = 0; i < nicam_recipe_words(operand->recipe); i++)
			call->total.words[i] = model_combine(operand->recipe, call->total.words[i],
							     operand->words[i]);
}

static struct nicam_rx *begin(struct sim_member *member, u32 call)
{
	struct nicam_rx *rx = sim_port_begin();

	rx->signal = (struct nicam_signal){
		.schedule = member->schedule->id,
		.epoch = epoch_of(call),
		.interval_us = SIM_ASK_INTERVAL / MICROSECOND,
	};
	return rx;
}

static void arrive(struct sim_member *member)
{
	struct sim_call *call = &member->team->calls[member->entered];
	struct nicam_rx *rx = begin(member, member->entered++);
	struct nicam_operand *operand = &rx->signal.operand;

	operand->recipe = call->recipe ^ (member->mistaken ? NICAM_RECIPE(0, 0, 0, 1) : 0);
	/* Odd, or a long product would come to zero whatever went into it. */
	for (u32 i = 0; i < nicam_recipe_words(call->recipe); i++)
		operand->words[i] =
			is_double(call->recipe) ? bits_of((s32)sim_random()) : sim_random() | 1;
	model_enter(call, operand);
	nicam_trigger_arrive(member->port, rx, member->schedule, &member->schedule->links);
	if (member->entered - member->done > member->team->most_in_flight)
		member->team->most_in_flight = member->entered - member->done;
}

static bool has_ended(struct sim_member *member, u32 call)
{
	return nicam_schedule_arrived(member->schedule, epoch_of(call)) ==
	       member->schedule->triggers[NICAM_TRIGGERS - 1].needs;
}

static void take_result(struct sim_member *member)
{
	struct sim_call *call = &member->team->calls[member->done];
	struct nicam_schedule *schedule = member->schedule;
	struct nicam_operand result;

	sim_check(call->entered == member->team->nodes);
	nicam_trigger_value(&result, nicam_schedule_round(schedule, epoch_of(member->done)),
			    schedule->triggers[NICAM_TRIGGERS - 1].operands);
	sim_check(result.recipe == call->total.recipe);
	sim_check(!memcmp(result.words, call->total.words,
			  nicam_recipe_words(result.recipe) * sizeof(u64)));
	call->done++;
	member->done++;
}

static void ask(void *argument)
{
	struct sim_member *member = argument;

	member->asking = !member->port->stopped && member->done < member->entered;
	if (!member->asking)
		return;
	for (u32 call = member->done; call < member->entered; call++)
		nicam_trigger_ask(member->port, begin(member, call), member->schedule,
				  &member->schedule->links);
	sim_after(SIM_ASK_INTERVAL, ask, member);
}

static void run(struct nicam_port *port)
{
	struct sim_member *member = port->member;

	for (;;) {
		if (member->done < member->entered && has_ended(member, member->done))
			take_result(member);
		else if (member->entered < member->allowed &&
			 member->entered - member->done < NICAM_ROUNDS_AHEAD)
			arrive(member);
		else
			break;
	}
	if (!member->asking && member->done < member->entered) {
		member->asking = true;
		sim_after(SIM_ASK_INTERVAL, ask, member);
	}
}

static void join(struct sim_member *member, struct nicam_port *ports, u64 id)
{
	struct nicam_port *port = member->port;
	struct nicam_schedule *schedule;
	struct nicam_tree tree;

	schedule = sim_port_add_segment(port, SIM_SEGMENT_SCHEDULE, NICAM_SCHEDULE_BYTES);
	nicam_tree_plan(&tree, port->node, port->nodes);
	memcpy(schedule->triggers, tree.triggers, sizeof(tree.triggers));
	for (u32 input = 1; input < tree.inputs; input++) {
		if (!sim_port_peer(port, tree.links[input].node))
			sim_port_connect(port, &ports[tree.links[input].node]);
		schedule->links.to[input] = (struct nicam_schedule_link){
			.address = SIM_ADDRESS(SIM_SEGMENT_SCHEDULE, 0),
			.peer = sim_port_index(port, tree.links[input].node),
			.input = tree.links[input].input,
		};
	}
	for (u32 round = 0; round < NICAM_ROUNDS; round++)
		schedule->rounds[round].state = (u64)(NICAM_FIRST_NUMBER - 1) << 32;
	schedule->sleepers = 1;
	schedule->id = id;
	member->schedule = schedule;
	port->member = member;
	port->run_member = run;
}

static u32 random_reduction(void)
{
	u32 words = 1 + sim_below(NICAM_OPERAND_WORDS);
	u32 op = sim_below(NICAM_COMBINE_XOR + 1);
	u32 type = sim_below(NICAM_COMBINE_SIGNED + 1);

	if (!sim_below(4))
		return NICAM_RECIPE(words, NICAM_COMBINE_SUM, NICAM_COMBINE_DOUBLE, 0);
	return NICAM_RECIPE(words, op, type, 0);
}

struct sim_team *sim_team_on(struct nicam_port *ports, u32 calls, bool reductions)
{
	u32 nodes = ports->nodes;
	struct sim_team *team = sim_allocate(sizeof(*team));
	u64 id = sim_random() | 1;

	team->members = sim_allocate(nodes * sizeof(*team->members));
	team->nodes = nodes;
	team->calls = sim_allocate(calls * sizeof(*team->calls));
	team->call_count = calls;
	for (u32 call = 0; call < calls; call++)
		team->calls[call].recipe = reductions && call % 4 ? random_reduction() : 0;
	for (u32 node = 0; node < nodes; node++) {
		team->members[node].team = team;
		team->members[node].port = &ports[node];
		join(&team->members[node], ports, id);
	}
	return team;
}

struct sim_team *sim_team_new(u32 nodes, u32 calls, bool reductions)
{
	return sim_team_on(sim_ports_open(nodes, SIM_FRAME_SIZE), calls, reductions);
}

void sim_member_enter(struct sim_member *member)
{
	sim_check(++member->allowed <= member->team->call_count);
	sim_port_wake(member->port);
}

static void enter(void *member)
{
	sim_member_enter(member);
}

void sim_team_play(struct sim_team *team, u64 pause)
{
	for (u32 node = 0; node < team->nodes; node++) {
		u64 delay = 0;

		for (u32 call = team->members[node].allowed; call < team->call_count; call++) {
			delay += sim_below(pause);
			sim_after(delay, enter, &team->members[node]);
		}
	}
}

bool sim_team_is_done(const struct sim_team *team)
{
	return team->calls[team->call_count - 1].done == team->nodes;
}
