// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Laying a team out over its nodes. */
#include <stdlib.h>

#include "issue.h"

struct nicam_team *nicam_world(struct nicam_port *port)
{
	return &nicam_core_of(port)->teams.world;
}

/* Each node is spoken to through its lowest rank. */
static u32 leader_of(const struct nicam_port *port, u32 node)
{
	u32 rank = node;

	while (port->entries[rank].node != node)
		rank++;
	return rank;
}

static void write_schedule(struct nicam_team *team, u64 id)
{
	struct nicam_schedule *schedule = team->schedule;

	for (int i = 0; i < NICAM_TRIGGERS; i++)
		schedule->triggers[i] = team->tree.triggers[i];
	schedule->links = team->links;
	for (int i = 0; i < NICAM_ROUNDS; i++)
		schedule->rounds[i].state = (u64)(NICAM_FIRST_NUMBER - 1) << 32;
	nicam_release(&schedule->id, id);
}

int nicam_world_start(struct nicam_core *core, const struct nicam_mem *mem)
{
	struct nicam_team *team = &core->teams.world;
	struct nicam_port *port = &core->port;

	team->core = core;
	team->local_count = port->node.count;
	team->local_index = port->node.index;
	team->locals = calloc(team->local_count, sizeof(*team->locals));
	if (!team->locals)
		return nicam_report(port, -ENOMEM, "no memory for a team");
	for (u32 i = 0; i < team->local_count; i++) {
		team->locals[i].neighbour = i;
		team->locals[i].memory =
			nicam_segment_find(port->segments, i, mem->address, mem->size);
	}
	team->schedule = &team->locals[0].memory->schedule;

	nicam_tree_plan(&team->tree, port->entries[port->rank].node, port->nodes);
	for (u32 input = 1; input < team->tree.inputs; input++) {
		team->links.to[input].address = mem->address;
		team->links.to[input].peer = leader_of(port, team->tree.links[input].node);
		team->links.to[input].input = team->tree.links[input].input;
	}
	if (!team->local_index)
		write_schedule(team, port->entries[0].identity.key | 1);

	STAILQ_INIT(&team->collectives);
	team->entered = NICAM_FIRST_NUMBER;
	team->finished = NICAM_FIRST_NUMBER;
	LIST_INSERT_HEAD(&core->teams.all, team, link);
	return 0;
}

/* Any member may be the last of its node to arrive, so each needs every link. */
int nicam_team_connect(struct nicam_team *team)
{
	struct nicam_port *port = &team->core->port;
	struct nicam_request request = {};
	int error = 0;

	for (u32 input = 1; !error && input < team->tree.inputs; input++) {
		struct nicam_transfer nothing = { .code = NICAM_OP_END, .request = &request };

		error = nicam_issue(port, (int)team->links.to[input].peer, &nothing, 1, true);
	}
	return nicam_issue_finish(port, &request, error);
}

void nicam_teams_stop(struct nicam_core *core)
{
	struct nicam_team *team;

	LIST_FOREACH(team, &core->teams.all, link) {
		struct nicam_collective *collective;

		while ((collective = STAILQ_FIRST(&team->collectives))) {
			STAILQ_REMOVE_HEAD(&team->collectives, link);
			free(collective);
		}
		free(team->locals);
	}
	free(core->teams.spare);
}
