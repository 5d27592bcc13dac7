// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "issue.h"

#define NO_NODE UINT32_MAX

/* What each rank tells the others when teams are made. */
struct application {
	int color, key;
	u32 order; /* Among those who apply. */
	u32 rank; /* In the job. */
	int place; /* Or why it has none. */
	u32 reserved;
	u64 id;
};

struct nicam_team *nicam_world(struct nicam_port *port)
{
	return nicam_core_of(port)->teams.world;
}

int nicam_team_rank(const struct nicam_team *team)
{
	return (int)team->rank;
}

int nicam_team_size(const struct nicam_team *team)
{
	return (int)team->size;
}

int nicam_team_member(const struct nicam_team *team, int member)
{
	if ((u32)member < team->size)
		return (int)team->members[member].rank;
	return nicam_report(&team->core->port, -EINVAL,
			    "the team has no member %d; the highest is %u", member, team->size - 1);
}

static u64 address_of(const struct nicam_member *member)
{
	return nicam_address(NICAM_TEAM_SEGMENT, (u64)member->place * NICAM_SCHEDULE_BYTES);
}

static void free_team(struct nicam_team *team)
{
	if (!team)
		return;
	free(team->members);
	free(team->locals);
	free(team);
}

static struct nicam_team *new_team(struct nicam_core *core, u32 size)
{
	struct nicam_team *team = calloc(1, sizeof(*team));

	if (!team)
		return NULL;
	team->core = core;
	team->size = size;
	team->members = calloc(size + 1, sizeof(*team->members));
	team->locals = calloc(core->port.node.count, sizeof(*team->locals));
	if (team->members && team->locals)
		return team;
	free_team(team);
	return NULL;
}

static void find_locals(struct nicam_team *team)
{
	struct nicam_port *port = &team->core->port;

	for (u32 i = 0; i < team->size; i++) {
		int neighbour = port->entries[team->members[i].rank].neighbour;

		if (neighbour == NICAM_REMOTE)
			continue;
		if (i == team->rank)
			team->local_index = team->local_count;
		team->locals[team->local_count++] = (struct nicam_local_member){
			neighbour, nicam_segment_find(port->segments, neighbour,
						      address_of(&team->members[i]), 0)
		};
	}
	team->schedule = &team->locals[0].memory->schedule;
}

/* Each node is spoken to through its first member, and nodes come in the order of those. */
static int find_links(struct nicam_team *team)
{
	struct nicam_port *port = &team->core->port;
	u32 *numbers = malloc(2 * sizeof(*numbers) * port->nodes), *leaders = numbers + port->nodes;
	u32 nodes = 0;

	if (!numbers)
		return -ENOMEM;
	memset(numbers, 0xff, 2 * sizeof(*numbers) * port->nodes);
	for (u32 i = 0; i < team->size; i++) {
		u32 node = port->entries[team->members[i].rank].node;

		if (numbers[node] == NO_NODE) {
			numbers[node] = nodes;
			leaders[nodes++] = i;
		}
	}
	nicam_tree_plan(&team->tree, numbers[port->entries[port->rank].node], nodes);
	for (u32 input = 1; input < team->tree.inputs; input++) {
		const struct nicam_member *leader =
			&team->members[leaders[team->tree.links[input].node]];

		team->links.to[input] =
			(struct nicam_schedule_link){ address_of(leader), leader->rank,
						      team->tree.links[input].input };
	}
	free(numbers);
	return 0;
}

static void write_memory(struct nicam_team *team, u64 id)
{
	struct nicam_team_memory *memory = team->locals[team->local_index].memory;
	struct nicam_schedule *schedule = &memory->schedule;

	memset(memory, 0, sizeof(*memory));
	if (team->local_index)
		return;
	for (int i = 0; i < NICAM_TRIGGERS; i++)
		schedule->triggers[i] = team->tree.triggers[i];
	schedule->links = team->links;
	for (int i = 0; i < NICAM_ROUNDS; i++)
		schedule->rounds[i].state = (u64)(NICAM_FIRST_NUMBER - 1) << 32;
	nicam_release(&schedule->id, id | 1);
}

/* Takes a team that has its members and rank. A barrier must follow before it is used. */
static int lay_out(struct nicam_team *team, u64 id)
{
	struct nicam_core *core = team->core;

	if (find_links(team))
		return -ENOMEM;
	find_locals(team);
	write_memory(team, id);
	nicam_rounds_init(&team->rounds);
	nicam_bulks_init(&team->bulks);

	nicam_lock(&core->port);
	LIST_INSERT_HEAD(&core->teams.all, team, link);
	core->teams.by_place[team->members[team->rank].place] = team;
	nicam_unlock(&core->port);
	return 0;
}

static int no_memory(struct nicam_core *core)
{
	return nicam_report(&core->port, -ENOMEM, "no memory for a team");
}

int nicam_world_start(struct nicam_core *core)
{
	struct nicam_team *team = new_team(core, core->port.size);

	if (!team)
		return no_memory(core);
	team->rank = core->port.rank;
	for (u32 rank = 0; rank < team->size; rank++)
		team->members[rank].rank = rank;
	if (lay_out(team, core->port.entries[0].identity.key)) {
		free_team(team);
		return no_memory(core);
	}
	core->teams.places_taken = 1;
	core->teams.world = team;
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

static int take_place(struct nicam_core *core)
{
	int place;

	_Static_assert(NICAM_TEAMS == 64, "a word has a bit for each place");
	nicam_lock(&core->port);
	place = __builtin_ffsll((long long)~core->teams.places_taken) - 1;
	if (place >= 0)
		core->teams.places_taken |= 1ULL << place;
	nicam_unlock(&core->port);
	if (place >= 0)
		return place;
	return nicam_report(&core->port, -ENOSPC, "a rank can be in %zu teams besides the world",
			    NICAM_TEAMS - 1);
}

/* Takes the team off the port, if it is on it. */
static void withdraw(struct nicam_core *core, u32 place)
{
	struct nicam_team *team = core->teams.by_place[place];

	nicam_lock(&core->port);
	if (team) {
		nicam_whens_cancel(core, team, sizeof(*team));
		nicam_store(&team->locals[team->local_index].memory->schedule.id, 0);
		nicam_bulks_stop(&team->bulks);
		LIST_REMOVE(team, link);
	}
	core->teams.by_place[place] = NULL;
	core->teams.places_taken &= ~(1ULL << place);
	nicam_leave(core);
}

static int by_key_then_order(const void *a, const void *b)
{
	const struct application *left = a, *right = b;

	if (left->key != right->key)
		return left->key < right->key ? -1 : 1;
	return left->order < right->order ? -1 : 1;
}

static int form_team(struct nicam_core *core, struct application *all, u32 count, int color,
		     struct nicam_team **formed)
{
	struct nicam_team *team;
	u32 size = 0;

	for (u32 i = 0; i < count; i++) {
		if (all[i].color == color)
			all[size++] = all[i];
	}
	qsort(all, size, sizeof(*all), by_key_then_order);
	*formed = team = new_team(core, size);
	if (!team)
		return no_memory(core);
	for (u32 i = 0; i < size; i++) {
		team->members[i] = (struct nicam_member){ all[i].rank, all[i].place };
		if (all[i].rank == core->port.rank)
			team->rank = i;
	}
	return lay_out(team, all[0].id) ? no_memory(core) : 0;
}

static int check_applications(struct nicam_port *port, const struct application *all, int count)
{
	for (int i = 0; i < count; i++) {
		if (all[i].place < 0 && all[i].rank != port->rank)
			nicam_say(port, "rank %u cannot join a new team", all[i].rank);
		if (all[i].place < 0)
			return all[i].place;
	}
	return 0;
}

/* The second exchange keeps any signal from arriving before its schedule is there. */
static int make_team(struct nicam_core *core, const struct nicam_bootstrap *group, int color,
		     int key, struct nicam_team **team)
{
	struct application own = {
		.color = color, .key = key, .order = group->rank, .rank = core->port.rank
	};
	struct application *all = calloc(group->size, sizeof(*all));
	int place = !all ? no_memory(core) : color < 0 ? 0 : take_place(core), error = 0;

	own.place = place;
	if (getentropy(&own.id, sizeof(own.id)))
		own.place = nicam_report(&core->port, -errno, "cannot name a team: %m");
	for (int exchange = 0; all && !error && exchange < 2; exchange++) {
		if (exchange && color >= 0)
			own.place = form_team(core, all, group->size, color, team);
		error = group->allgather(group->context, &own, all, sizeof(own));
		if (error > 0)
			error = nicam_report(&core->port, -ECOMM, "the caller's allgather failed");
		error = error ?: check_applications(&core->port, all, group->size);
	}
	error = error ?: place < 0 ? place : *team ? nicam_team_connect(*team) : 0;
	if (error && place > 0) {
		withdraw(core, place);
		free_team(*team);
		*team = NULL;
	}
	free(all);
	return error;
}

static int gather_in_team(void *team, const void *mine, void *all, size_t length)
{
	return nicam_allgather(team, mine, all, length);
}

int nicam_team_split(struct nicam_team *parent, int color, int key, struct nicam_team **team)
{
	struct nicam_bootstrap group;
	int error;

	*team = NULL;
	if (!parent)
		return nicam_report(NULL, -EINVAL, "the team to split is NULL");
	group = (struct nicam_bootstrap){ parent->rank, parent->size, gather_in_team, parent };
	/* A member in another collective makes this an error, where an allgather would wait. */
	error = nicam_team_agree(parent, __func__, 0, 0);
	return error ?: make_team(parent->core, &group, color, key, team);
}

int nicam_team_form(struct nicam_port *port, const struct nicam_bootstrap *bootstrap,
		    struct nicam_team **team)
{
	*team = NULL;
	if (!bootstrap || !bootstrap->allgather || (u32)bootstrap->size > port->size ||
	    (u32)bootstrap->rank >= (u32)bootstrap->size)
		return nicam_report(
			port, -EINVAL,
			"nicam_team_form() needs an allgather, a size and a rank below it");
	return nicam_check_caller(port) ?: make_team(nicam_core_of(port), bootstrap, 0, 0, team);
}

static int announce_departure(struct nicam_port *port, u32 rank, u64 schedule)
{
	/* The schedule may not be pinned. Its owner is waiting in the library anyway. */
	struct nicam_addr word = { NICAM_ADDRESS_HOSTED + schedule +
					   offsetof(struct nicam_team_memory, departed),
				   sizeof(u64) };

	return nicam_atomic64(port, (int)rank, word, NICAM_ATOMIC_ADD, 1, NULL);
}

/*
 * A signal of the last barrier may have been lost, so the schedule stays until its
 * links are done.
 */
static int outlive_links(struct nicam_team *team)
{
	struct nicam_port *port = &team->core->port;
	int error = 0;

	for (u32 input = 1; !error && input < team->tree.inputs; input++)
		error = announce_departure(port, team->links.to[input].peer,
					   team->links.to[input].address);
	return error ?:
		       nicam_wait_until(
			       port, (uint64_t *)&team->locals[team->local_index].memory->departed,
			       NICAM_EQ, team->local_count - 1 + team->tree.inputs - 1);
}

static bool has_no_bulk(struct nicam_core *core, void *argument)
{
	struct nicam_team *team = argument;

	return !nicam_acquire(&team->bulks.count);
}

int nicam_team_free(struct nicam_team *team)
{
	LIST_HEAD(, nicam_team) leaving = {};
	u32 owners = nicam_team_is_flat(team) ? team->local_count : 1;
	struct nicam_core *core = team->core;
	int error = nicam_check_caller(&core->port);

	if (error)
		return error;
	if (team == core->teams.world)
		return nicam_report(&core->port, -EINVAL, "the world lasts as long as its port");
	nicam_await(core, has_no_bulk, team, false);
	error = nicam_sync(team);
	/* Off the list first, since passes look at the leader's schedule, which may then go. */
	nicam_lock(&core->port);
	if (team->local_index) {
		LIST_REMOVE(team, link);
		LIST_INSERT_HEAD(&leaving, team, link);
	}
	nicam_unlock(&core->port);
	/* Each tells those whose memory it reads that it has done so for the last time. */
	for (u32 local = 0; local < owners; local++) {
		if (local == team->local_index)
			continue;
		nicam_fetch_add(&team->locals[local].memory->departed, 1);
		nicam_node_wake(&core->port, team->locals[local].neighbour, NICAM_EVENT_MEMORY);
	}
	if (!error && team->local_index < owners)
		error = outlive_links(team);
	withdraw(core, team->members[team->rank].place);
	free_team(team);
	return error;
}

void nicam_teams_stop(struct nicam_core *core)
{
	struct nicam_team *team, *next;

	for (team = LIST_FIRST(&core->teams.all); team; team = next) {
		next = LIST_NEXT(team, link);
		nicam_rounds_stop(&team->rounds);
		nicam_bulks_stop(&team->bulks);
		free_team(team);
	}
	free(core->teams.spare);
}
