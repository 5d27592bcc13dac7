// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Meeting on the node, entering the firmware's round, and asking again. */
#include <stdlib.h>
#include <string.h>

#include "../port/hosted.h"
#include "core.h"

/* A lost signal costs a quarter of the time waited so far, within these bounds. */
#define ASK_MIN (500 * NICAM_MICROSECOND)
#define ASK_MAX (100 * NICAM_MILLISECOND)

/* Looks that a caller takes at a flat team's round before it goes on to a proper wait. */
#define FLAT_LOOKS 32

void nicam_rounds_init(struct nicam_rounds *rounds)
{
	STAILQ_INIT(&rounds->collectives);
	rounds->entered = NICAM_FIRST_NUMBER;
	rounds->finished = NICAM_FIRST_NUMBER;
}

void nicam_rounds_stop(struct nicam_rounds *rounds)
{
	struct nicam_collective *collective;

	while ((collective = STAILQ_FIRST(&rounds->collectives))) {
		STAILQ_REMOVE_HEAD(&rounds->collectives, link);
		free(collective);
	}
}

static struct nicam_rx *begin_signal(struct nicam_team *team, u32 epoch)
{
	struct nicam_rx *rx = nicam_hosted_begin(&team->core->port);

	rx->signal.schedule = team->schedule->id;
	rx->signal.epoch = epoch;
	rx->signal.input = 0;
	rx->signal.failed = 0;
	rx->signal.interval_us = team->rounds.ask_interval / NICAM_MICROSECOND;
	return rx;
}

static struct nicam_share *share_of(struct nicam_team *team, u32 local, u32 epoch)
{
	return &team->locals[local].memory->shares[epoch % NICAM_ROUNDS];
}

static void combine_shares(struct nicam_team *team, u32 epoch, struct nicam_operand *total)
{
	nicam_operand_copy(total, &share_of(team, 0, epoch)->operand);
	for (u32 local = 1; local < team->local_count; local++)
		nicam_combine(total, &share_of(team, local, epoch)->operand);
}

static bool all_have_shared(struct nicam_team *team, u32 epoch)
{
	for (u32 local = 0; local < team->local_count; local++) {
		if (nicam_acquire(&share_of(team, local, epoch)->epoch) != epoch)
			return false;
	}
	return true;
}

/* True for the node's last member to arrive, if there is anything left for it to do. */
static bool meet(struct nicam_team *team, u32 epoch, const struct nicam_operand *operand)
{
	struct nicam_round *round = nicam_schedule_round(team->schedule, epoch);
	struct nicam_share *share = share_of(team, team->local_index, epoch);

	/* One barrier after another leaves the share as it is, and in everybody's cache. */
	if (share->operand.recipe != operand->recipe || nicam_recipe_words(operand->recipe))
		nicam_operand_copy(&share->operand, operand);
	if (nicam_team_is_flat(team)) {
		nicam_release(&share->epoch, epoch);
		team->core->port.events |= NICAM_EVENT_ROUND;
		return false;
	}
	if (team->local_count > 1 && nicam_fetch_add(&round->met, 1) + 1 < team->local_count)
		return false;
	nicam_store(&round->met, 0);
	return true;
}

static void enter(struct nicam_team *team, const struct nicam_collective *collective)
{
	struct nicam_port *port = &team->core->port;
	u32 epoch = team->rounds.entered++;
	struct nicam_rx *rx;

	nicam_store(&team->locals[team->local_index].memory->entered,
		    epoch + 1 - NICAM_FIRST_NUMBER);
	if (!meet(team, epoch, &collective->operand))
		return;
	rx = begin_signal(team, epoch);
	combine_shares(team, epoch, &rx->signal.operand);
	nicam_trigger_arrive(port, rx, team->schedule, &team->links);
	nicam_hosted_end(port);
}

static void finish(struct nicam_team *team, int status)
{
	struct nicam_collective *collective = STAILQ_FIRST(&team->rounds.collectives);
	struct nicam_teams *teams = &team->core->teams;
	struct nicam_port *port = &team->core->port;

	STAILQ_REMOVE_HEAD(&team->rounds.collectives, link);
	if (team->rounds.waiting == collective) {
		team->rounds.waiting = STAILQ_FIRST(&team->rounds.collectives);
		nicam_store(&teams->waiting, teams->waiting - 1);
	}
	nicam_request_release(collective->request, status);
	nicam_store(&teams->rounds, teams->rounds - 1);
	free(teams->spare);
	teams->spare = collective;

	team->completed++;
	team->rounds.finished++;
	team->rounds.since = 0;
	port->events |= NICAM_EVENT_SENT;
	nicam_note_activity(port);
}

static int take_result(struct nicam_team *team)
{
	struct nicam_collective *collective = STAILQ_FIRST(&team->rounds.collectives);
	struct nicam_operand value;

	if (nicam_team_is_flat(team))
		combine_shares(team, team->rounds.finished, &value);
	else
		nicam_trigger_value(&value,
				    nicam_schedule_round(team->schedule, team->rounds.finished),
				    team->tree.triggers[NICAM_TRIGGERS - 1].operands);
	if (value.recipe != collective->operand.recipe)
		return nicam_report(
			&team->core->port, -EINVAL,
			"the team's members are in different collectives; each must start them in the same order");
	for (u32 i = 0, at = 0; at < collective->length; i++, at += collective->width)
		memcpy(collective->result + at, &value.words[i],
		       nicam_min(collective->width, collective->length - at));
	return 0;
}

static void give_up(struct nicam_team *team, u32 input)
{
	struct nicam_port *port = &team->core->port;

	nicam_conn_fail(port, port->entries[team->links.to[input].peer].conn, -ETIMEDOUT);
	nicam_store(&team->schedule->failed, 1 + team->links.to[input].peer);
	team->rounds.error = -ETIMEDOUT;
}

/* The schedule passes a failure on to whoever asks, so no member waits for ever on a live one. */
static bool has_failed(struct nicam_team *team)
{
	struct nicam_port *port = &team->core->port;
	u32 failed = nicam_load(&team->schedule->failed);

	if (likely(!failed && !nicam_job_failure(port)) || team->rounds.error)
		return team->rounds.error;
	if (!failed)
		nicam_store(&team->schedule->failed, 1 + port->rank);
	else if (!port->failure)
		nicam_port_abandon(port, failed - 1);
	team->rounds.error = port->failure;
	return true;
}

static u32 missing_inputs(const struct nicam_team *team, u32 arrived)
{
	return team->tree.triggers[0].needs & ~arrived ?:
		       team->tree.triggers[NICAM_TRIGGERS - 1].needs & ~arrived;
}

/* Every question is answered, if only with "wait". A link that stays silent is lost. */
static void count_silence(struct nicam_team *team, u32 arrived)
{
	u32 missing = missing_inputs(team, arrived);

	for (u32 input = 1; input < team->tree.inputs; input++) {
		u32 heard = nicam_load(&team->schedule->heard[input]);

		if (heard != team->rounds.heard[input] || !(missing >> input & 1))
			team->rounds.silence[input] = 0;
		else
			team->rounds.silence[input] += team->rounds.ask_interval;
		team->rounds.heard[input] = heard;
		if (team->rounds.silence[input] >= team->core->port.settings.timeout)
			give_up(team, input);
	}
}

static void ask_if_due(struct nicam_team *team, u32 arrived, u64 now)
{
	struct nicam_port *port = &team->core->port;

	if (!team->rounds.since) {
		team->rounds.since = now;
	} else if (now >= team->rounds.ask_at) {
		count_silence(team, arrived);
		nicam_trigger_ask(port, begin_signal(team, team->rounds.finished), team->schedule,
				  &team->links);
		nicam_hosted_end(port);
	} else {
		return;
	}
	/* Where no signal is ever lost, a question only tests that the peer lives. */
	team->rounds.ask_interval =
		port->board->lossless ?
			ASK_MAX :
			nicam_min(nicam_max((now - team->rounds.since) / 4, ASK_MIN), ASK_MAX);
	team->rounds.ask_at = now + team->rounds.ask_interval;
}

static bool may_enter(const struct nicam_team *team)
{
	return team->rounds.waiting &&
	       team->rounds.entered - team->rounds.finished < NICAM_ROUNDS_AHEAD &&
	       team->rounds.waiting->after <= team->core->port.outbox.settled;
}

static void advance(struct nicam_team *team, u64 now)
{
	u32 all = team->tree.triggers[NICAM_TRIGGERS - 1].needs;

	for (;;) {
		bool failed = has_failed(team);
		u32 arrived;

		if (STAILQ_EMPTY(&team->rounds.collectives))
			return;
		if (unlikely(failed)) {
			finish(team, team->rounds.error);
			continue;
		}
		while (may_enter(team)) {
			enter(team, team->rounds.waiting);
			team->rounds.waiting = STAILQ_NEXT(team->rounds.waiting, link);
			nicam_store(&team->core->teams.waiting, team->core->teams.waiting - 1);
		}
		if (team->rounds.entered == team->rounds.finished)
			return;
		arrived = nicam_schedule_arrived(team->schedule, team->rounds.finished);
		if (nicam_team_is_flat(team) ? all_have_shared(team, team->rounds.finished) :
					       arrived == all) {
			finish(team, take_result(team));
			continue;
		}
		if (now && team->tree.inputs > 1)
			ask_if_due(team, arrived, now);
		if (!team->rounds.error)
			return;
	}
}

/* A board can wake only the port that holds the schedule, so that rank passes it on. */
static void wake_members(struct nicam_team *team)
{
	struct nicam_port *port = &team->core->port;

	if (!nicam_load(&team->schedule->sleepers) || !nicam_swap(&team->schedule->sleepers, 0))
		return;
	for (u32 local = 0; local < team->local_count; local++)
		nicam_node_wake(port, team->locals[local].neighbour, NICAM_EVENT_ROUND);
}

void nicam_rounds_advance(struct nicam_core *core, u64 now)
{
	struct nicam_team *team;

	LIST_FOREACH(team, &core->teams.all, link)
		advance(team, now);
}

void nicam_rounds_wake(struct nicam_core *core)
{
	struct nicam_team *team;

	/* Pairs with a sleeper, which says that it is one and then looks at the shares. */
	nicam_fence_all();
	LIST_FOREACH(team, &core->teams.all, link)
		wake_members(team);
}

void nicam_rounds_listen(struct nicam_core *core)
{
	struct nicam_team *team;

	LIST_FOREACH(team, &core->teams.all, link) {
		if (!STAILQ_EMPTY(&team->rounds.collectives))
			nicam_swap(&team->schedule->sleepers, 1);
	}
}

u64 nicam_rounds_deadline(struct nicam_core *core)
{
	u64 deadline = NICAM_NEVER;
	struct nicam_team *team;

	LIST_FOREACH(team, &core->teams.all, link) {
		if (team->rounds.since)
			deadline = nicam_min(deadline, team->rounds.ask_at);
	}
	return deadline;
}

void nicam_rounds_describe(struct nicam_team *team, struct nicam_inquiry *inquiry)
{
	u32 epoch = team->rounds.finished;
	u32 missing = missing_inputs(team, nicam_schedule_arrived(team->schedule, epoch));
	const struct nicam_node *node = &team->core->port.node;

	if (team->rounds.entered == epoch)
		return;
	for (u32 local = 0; local < team->local_count; local++) {
		if (nicam_load(&team->locals[local].memory->entered) == epoch - NICAM_FIRST_NUMBER)
			nicam_inquiry_add(
				inquiry, "waits for rank %u to enter a collective of %u ranks",
				node->neighbours[team->locals[local].neighbour].rank, team->size);
	}
	for (u32 input = 1; input < team->tree.inputs; input++) {
		if (missing >> input & 1)
			nicam_inquiry_add(
				inquiry,
				"waits for rank %u, or those behind it, to enter a collective of %u ranks",
				team->links.to[input].peer, team->size);
	}
}

/* Others depend on this port's receive half, and not only this rank. */
static bool relays(const struct nicam_team *team)
{
	return !team->local_index && team->tree.inputs > 1 &&
	       (team->local_count > 1 || team->tree.triggers[NICAM_TRIGGERS - 1].targets);
}

static void linger(struct nicam_team *team, int looks)
{
	for (int i = 0; i < looks && team->rounds.entered != team->rounds.finished; i++) {
		if (all_have_shared(team, team->rounds.finished))
			advance(team, 0);
		else
			nicam_relax();
	}
}

int nicam_round_start(struct nicam_team *team, const struct nicam_collective *plan, bool background)
{
	struct nicam_core *core = team->core;
	struct nicam_teams *teams = &core->teams;
	struct nicam_port *port = &core->port;
	struct nicam_collective *collective;

	nicam_lock(port);
	collective = teams->spare ?: malloc(sizeof(*collective));
	if (!collective) {
		nicam_unlock(port);
		return nicam_report(port, -ENOMEM, "no memory for a collective");
	}
	teams->spare = NULL;
	*collective = *plan;
	nicam_request_hold(plan->request);
	STAILQ_INSERT_TAIL(&team->rounds.collectives, collective, link);
	team->rounds.waiting = team->rounds.waiting ?: collective;
	team->started++;
	nicam_store(&teams->waiting, teams->waiting + 1);
	nicam_store(&teams->rounds, teams->rounds + 1);

	collective->after = plan->quiet ? nicam_outbox_hurry(port) : 0;
	if (collective->after > port->outbox.settled)
		nicam_port_poll(port, nicam_now());
	advance(team, 0);
	if (nicam_team_is_flat(team) && !core->crowded)
		linger(team, background ? FLAT_LOOKS / 2 : FLAT_LOOKS);
	if (core->whens.count)
		nicam_whens_fire(core);
	if (background && (relays(team) || team->rounds.waiting))
		nicam_progress_hand_over(core);
	(background ? nicam_leave : nicam_step_aside)(core);
	nicam_end_burst(core);
	return 0;
}
