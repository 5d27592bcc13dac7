// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Small collectives: meeting on the node, entering the firmware's round, and asking again. */
#include <stdlib.h>
#include <string.h>

#include "../port/hosted.h"
#include "issue.h"

/* A lost signal costs a quarter of the time waited so far, within these bounds. */
#define ASK_MIN (500 * NICAM_MICROSECOND)
#define ASK_MAX (100 * NICAM_MILLISECOND)

enum tag {
	TAG_BARRIER,
	TAG_AGREE
};

static struct nicam_rx *begin_signal(struct nicam_team *team, u32 epoch)
{
	struct nicam_rx *rx = nicam_hosted_begin(&team->core->port);

	rx->signal.schedule = team->schedule->id;
	rx->signal.epoch = epoch;
	rx->signal.input = 0;
	rx->signal.interval_us = team->ask_interval / NICAM_MICROSECOND;
	return rx;
}

static struct nicam_operand *share_of(struct nicam_team *team, u32 local, u32 epoch)
{
	return &team->locals[local].memory->shares[epoch % NICAM_ROUNDS].operand;
}

/* True for the node's last member to arrive. */
static bool meet(struct nicam_team *team, u32 epoch, const struct nicam_operand *operand)
{
	struct nicam_round *round = nicam_schedule_round(team->schedule, epoch);
	struct nicam_operand *share = share_of(team, team->local_index, epoch);

	/* One barrier after another leaves the share as it is, and in everybody's cache. */
	if (share->recipe != operand->recipe || nicam_recipe_words(operand->recipe))
		nicam_operand_copy(share, operand);
	if (team->local_count > 1 && nicam_fetch_add(&round->met, 1) + 1 < team->local_count)
		return false;
	nicam_store(&round->met, 0);
	return true;
}

static void enter(struct nicam_team *team, const struct nicam_collective *collective)
{
	struct nicam_port *port = &team->core->port;
	u32 epoch = team->entered++;
	struct nicam_rx *rx;

	if (!meet(team, epoch, &collective->operand))
		return;
	rx = begin_signal(team, epoch);
	nicam_operand_copy(&rx->signal.operand, share_of(team, 0, epoch));
	for (u32 local = 1; local < team->local_count; local++)
		nicam_combine(&rx->signal.operand, share_of(team, local, epoch));
	nicam_trigger_arrive(port, rx, team->schedule, &team->links);
	nicam_hosted_end(port);
}

static void finish(struct nicam_team *team, int status)
{
	struct nicam_collective *collective = STAILQ_FIRST(&team->collectives);
	struct nicam_teams *teams = &team->core->teams;
	struct nicam_port *port = &team->core->port;

	STAILQ_REMOVE_HEAD(&team->collectives, link);
	if (team->waiting == collective) {
		team->waiting = STAILQ_FIRST(&team->collectives);
		teams->waiting--;
	}
	nicam_request_release(collective->request, status);
	nicam_store(&teams->under_way, teams->under_way - 1);
	free(teams->spare);
	teams->spare = collective;

	team->finished++;
	team->since = 0;
	port->events |= NICAM_EVENT_SENT;
	nicam_store(&port->activity, port->activity + 1);
}

static int take_result(struct nicam_team *team)
{
	struct nicam_collective *collective = STAILQ_FIRST(&team->collectives);
	struct nicam_operand value;

	nicam_trigger_value(&value, nicam_schedule_round(team->schedule, team->finished),
			    team->tree.triggers[NICAM_TRIGGERS - 1].operands);
	if (value.recipe != collective->operand.recipe)
		return nicam_report(
			&team->core->port, -EINVAL,
			"the team's members are in different collectives; each must start them in the same order");
	for (u32 i = 0; i < nicam_recipe_words(value.recipe); i++)
		collective->result[i] = value.words[i];
	return 0;
}

static void give_up(struct nicam_team *team, u32 input)
{
	struct nicam_port *port = &team->core->port;

	nicam_conn_fail(port, port->entries[team->links.to[input].peer].conn, -ETIMEDOUT);
	team->error = -ETIMEDOUT;
}

/* Every question is answered, if only with "wait". A link that stays silent is lost. */
static void count_silence(struct nicam_team *team, u32 arrived)
{
	u32 missing = team->tree.triggers[0].needs & ~arrived ?:
			      team->tree.triggers[NICAM_TRIGGERS - 1].needs & ~arrived;

	for (u32 input = 1; input < team->tree.inputs; input++) {
		u32 heard = nicam_load(&team->schedule->heard[input]);

		if (heard != team->heard[input] || !(missing >> input & 1))
			team->silence[input] = 0;
		else
			team->silence[input] += team->ask_interval;
		team->heard[input] = heard;
		if (team->silence[input] >= team->core->port.settings.timeout)
			give_up(team, input);
	}
}

static void ask_if_due(struct nicam_team *team, u32 arrived, u64 now)
{
	struct nicam_port *port = &team->core->port;

	if (!team->since) {
		team->since = now;
	} else if (now >= team->ask_at) {
		count_silence(team, arrived);
		nicam_trigger_ask(port, begin_signal(team, team->finished), team->schedule,
				  &team->links);
		nicam_hosted_end(port);
	} else {
		return;
	}
	team->ask_interval = nicam_min(nicam_max((now - team->since) / 4, ASK_MIN), ASK_MAX);
	team->ask_at = now + team->ask_interval;
}

static bool may_enter(const struct nicam_team *team)
{
	return team->waiting && team->entered - team->finished < NICAM_ROUNDS_AHEAD &&
	       team->waiting->after <= team->core->port.outbox.settled;
}

static void advance(struct nicam_team *team, u64 now)
{
	struct nicam_port *port = &team->core->port;
	u32 all = team->tree.triggers[NICAM_TRIGGERS - 1].needs;

	while (!STAILQ_EMPTY(&team->collectives)) {
		u32 arrived;

		/* What a job's rank issued may be lost, so it must not say that all has landed. */
		if (unlikely(team->error || (port->failure && port->in_job))) {
			team->error = team->error ?: port->failure;
			finish(team, team->error);
			continue;
		}
		while (may_enter(team)) {
			enter(team, team->waiting);
			team->waiting = STAILQ_NEXT(team->waiting, link);
			team->core->teams.waiting--;
		}
		if (team->entered == team->finished)
			return;
		arrived = nicam_schedule_arrived(team->schedule, team->finished);
		if (arrived == all) {
			finish(team, take_result(team));
			continue;
		}
		if (now && team->tree.inputs > 1)
			ask_if_due(team, arrived, now);
		if (!team->error)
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
		nicam_node_wake(port, &port->node, team->locals[local].neighbour,
				NICAM_EVENT_ROUND);
}

void nicam_teams_advance(struct nicam_core *core, u64 now)
{
	struct nicam_team *team;

	LIST_FOREACH(team, &core->teams.all, link) {
		advance(team, now);
		if (core->port.events & NICAM_EVENT_ROUND)
			wake_members(team);
	}
}

void nicam_teams_listen(struct nicam_core *core)
{
	struct nicam_team *team;

	LIST_FOREACH(team, &core->teams.all, link) {
		if (!STAILQ_EMPTY(&team->collectives))
			nicam_swap(&team->schedule->sleepers, 1);
	}
}

u64 nicam_teams_deadline(struct nicam_core *core)
{
	u64 deadline = NICAM_NEVER;
	struct nicam_team *team;

	LIST_FOREACH(team, &core->teams.all, link) {
		if (team->since)
			deadline = nicam_min(deadline, team->ask_at);
	}
	return deadline;
}

/* Others depend on this port's receive half, and not only this rank. */
static bool relays(const struct nicam_team *team)
{
	return !team->local_index && team->tree.inputs > 1 &&
	       (team->local_count > 1 || team->tree.triggers[NICAM_TRIGGERS - 1].targets);
}

/* The plan has the operand and the result's place, and after is 1 to complete earlier operations.
 */
static int start(struct nicam_team *team, const struct nicam_collective *plan, bool background)
{
	struct nicam_core *core = team->core;
	struct nicam_teams *teams = &core->teams;
	struct nicam_port *port = &core->port;
	int error = nicam_issue_check(port, 0, plan->request);
	struct nicam_collective *collective;

	if (error)
		return error;
	nicam_lock(port);
	collective = teams->spare ?: malloc(sizeof(*collective));
	if (!collective) {
		nicam_unlock(port);
		return nicam_report(port, -ENOMEM, "no memory for a collective");
	}
	teams->spare = NULL;
	*collective = *plan;
	nicam_request_hold(plan->request);
	STAILQ_INSERT_TAIL(&team->collectives, collective, link);
	team->waiting = team->waiting ?: collective;
	teams->waiting++;
	nicam_store(&teams->under_way, teams->under_way + 1);

	collective->after = plan->after ? nicam_outbox_hurry(port) : 0;
	if (collective->after > port->outbox.settled)
		nicam_port_poll(port, nicam_now());
	nicam_teams_advance(core, 0);
	if (background && (relays(team) || team->waiting))
		nicam_progress_hand_over(core);
	nicam_leave(core);
	nicam_end_burst(core);
	return 0;
}

static int run(struct nicam_team *team, struct nicam_collective plan)
{
	struct nicam_request request;
	int error;

	plan.request = &request;
	error = nicam_issue_finish(&team->core->port, &request, start(team, &plan, false));
	/* Messages that the barrier has waited for are in the rings, and their handlers are due. */
	if (!error && plan.after)
		nicam_mail_drain(team->core);
	return error;
}

static int start_barrier(struct nicam_team *team, bool quiet, struct nicam_request *request)
{
	struct nicam_collective plan = { .request = request, .after = quiet };

	if (!request)
		return nicam_report(&team->core->port, -EINVAL,
				    "a background barrier needs a request");
	return nicam_issue_result(&team->core->port, request, start(team, &plan, true));
}

int nicam_barrier(struct nicam_team *team)
{
	return run(team, (struct nicam_collective){ .after = true });
}

int nicam_barrier_start(struct nicam_team *team, struct nicam_request *request)
{
	return start_barrier(team, true, request);
}

int nicam_sync(struct nicam_team *team)
{
	return run(team, (struct nicam_collective){});
}

int nicam_sync_start(struct nicam_team *team, struct nicam_request *request)
{
	return start_barrier(team, false, request);
}

int nicam_team_agree(struct nicam_team *team, const char *call, u64 value, int status)
{
	struct nicam_port *port = &team->core->port;
	u64 most[4] = { value, ~value, -(s64)status, status ? port->rank + 1 : 0 };
	struct nicam_collective plan = {
		.operand.recipe = NICAM_RECIPE(ARRAY_SIZE(most), NICAM_COMBINE_MAX,
					       NICAM_COMBINE_UNSIGNED, TAG_AGREE),
		.result = most,
	};
	int error;

	memcpy(plan.operand.words, most, sizeof(most));
	error = run(team, plan);
	if (error || status)
		return error ?: status;
	if (most[2])
		return nicam_report(port, -(int)most[2], "%s() failed on rank %llu", call,
				    most[3] - 1);
	if (most[0] != ~most[1])
		return nicam_report(port, -EINVAL, "the ranks gave %s() different arguments", call);
	return 0;
}
