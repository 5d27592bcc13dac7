// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collective.h"
#include "mail.h"
#include "scenario.h"

#define NODES_MAX 7
#define PHASES_MAX 6
#define PHASE_OPERATIONS_MAX 400
#define COLLECTIVES_MAX (3 * NICAM_ROUNDS)

/* Real time, for a firmware that loops. */
#define SECONDS_MAX 60

#define ONE_OF(...)                                                  \
	({                                                           \
		const u64 choices_[] = { __VA_ARGS__ };              \
		choices_[sim_below(sizeof(choices_) / sizeof(u64))]; \
	})

static struct sim_outcome *outcome;
static struct sim_mix *mix;

/* By sender and target. */
static struct path {
	bool severed;
	bool turned_away[NICAM_LANES];
	u32 next_seq[NICAM_LANES];
} paths[NODES_MAX][NODES_MAX];

static u32 node_of(const struct sim_link *link)
{
	return ((const struct nicam_port *)link)->node;
}

/* A lossless wire repeats nothing on a lane that has never been told to wait. */
static void check_repeats(const struct nicam_header *header, struct path *path, struct path *back)
{
	u32 lane = header->flags & NICAM_FLAG_LANE;

	if (header->flags & NICAM_FLAG_NOT_READY)
		back->turned_away[lane] = true;
	if (header->type != NICAM_FRAME_DATA)
		return;
	if (header->seq == NICAM_FIRST_NUMBER + path->next_seq[lane])
		path->next_seq[lane]++;
	else
		sim_check(path->turned_away[lane]);
}

static bool watches(const struct sim_packet *packet)
{
	u32 from = node_of(packet->from), to = node_of(packet->to);
	const u64 *words = (const u64 *)packet->bytes;

	outcome->frames++;
	outcome->digest = sim_hash(outcome->digest ^ sim_now()) + packet->length;
	for (u32 i = 0; i < sizeof(struct nicam_header) / sizeof(u64); i++)
		outcome->digest = sim_hash(outcome->digest ^ words[i]);
	if (outcome->lossless)
		check_repeats(sim_header(packet), &paths[from][to], &paths[to][from]);
	return paths[from][to].severed;
}

static double random_rate(void)
{
	return (double)ONE_OF(0, 0, 1, 5, 20) / 100;
}

static void lay_network(void)
{
	sim_network.drops = watches;
	sim_network.delay = ONE_OF(1, 25, 25, 300) * MICROSECOND;
	sim_network.jitter = ONE_OF(0, 10) * MICROSECOND;
	sim_network.rate = ONE_OF(0, 1, 25) * GIGABIT;
	if (outcome->lossless)
		return;
	sim_network.queue_bytes = ONE_OF(0, 0, 32768);
	sim_network.loss = random_rate();
	sim_network.duplication = random_rate();
	sim_network.reordering = random_rate();
	sim_network.corruption = random_rate() / 4;
	sim_network.detour = ONE_OF(2, 20, 200) * sim_network.delay;
}

static void set_up_node(u32 node)
{
	struct nicam_port *port = mix->ranks[node].port;
	u32 window = ONE_OF(1, 2, 32, 32, NICAM_WINDOW);

	port->lag = ONE_OF(0, 0, 50, 2000) * MICROSECOND;
	mix->node[node].read_time = ONE_OF(0, 0, 0, 20) * MICROSECOND;
	mix->node[node].reluctance = sim_chance(0.2) ? 0.1 : 0;
	for (u32 other = 0; outcome->lossless && other < mix->nodes; other++) {
		if (other != node)
			nicam_tx_peer_trust(&sim_port_peer(port, other)->tx, window);
	}
}

static void add_work(u32 victim)
{
	for (u32 flows = 1 + sim_below(mix->nodes); flows; flows--) {
		u32 to = sim_chance(0.6) ? victim : sim_below(mix->nodes);
		u32 from = (to + 1 + sim_below(mix->nodes - 1)) % mix->nodes;
		u32 kinds = sim_random() & SIM_MIX_ALL;
		u32 operations = 1 + sim_below(PHASE_OPERATIONS_MAX);

		kinds = ONE_OF(SIM_MIX_ALL, kinds ?: SIM_MIX_ALL,
			       SIM_MIX_MESSAGES | SIM_MIX_REQUESTS | SIM_MIX_NIC |
				       (kinds & -kinds));
		sim_mix_add(mix, from, to, kinds, operations);
		outcome->operations += operations;
	}
}

enum mishap {
	DEAF = 1 << 0,
	STOPPED = 1 << 1,
	HANDLER_HELD = 1 << 2, /* By the library, which is preempted. */
	CUT_OFF = 1 << 3,
	PARTITION = 1 << 4, /* Of random paths, often in one direction only. */
	MISHAPS = 5
};

static void set_mishaps(u32 victim, u32 mishaps)
{
	struct nicam_port *port = mix->ranks[victim].port;

	mix->node[victim].deaf = mishaps & DEAF;
	port->mapped->nic[SIM_NIC_HANDLER].busy = !!(mishaps & HANDLER_HELD);
	port->link.cut = mishaps & CUT_OFF;
	for (u32 from = 0; from < mix->nodes; from++) {
		for (u32 to = 0; to < mix->nodes; to++)
			paths[from][to].severed = (mishaps & PARTITION) && sim_chance(0.4);
	}
	if (mishaps & STOPPED)
		sim_port_stop(port);
	else
		sim_port_continue(port);
}

/* Mishaps begin and end while frames are on their way. */
static void play_phase(void)
{
	u32 victim = sim_below(mix->nodes), mishaps = sim_chance(0.3) ? DEAF : 0;

	for (u32 i = 0; i < MISHAPS; i++)
		mishaps |= sim_chance(0.2) << i;
	if (outcome->lossless)
		mishaps &= ~(CUT_OFF | PARTITION);
	add_work(victim);
	sim_run_for(sim_below(4 * sim_network.delay));
	set_mishaps(victim, mishaps);
	sim_run_for(sim_below(ONE_OF(1, 10, 100) * MILLISECOND));
	set_mishaps(victim, 0);
	sim_run_for(sim_below(MILLISECOND));
}

static void lose_a_put(void)
{
	sim_mix_add(mix, 1, 0, SIM_MIX_STAMPS, 1);
	sim_check(sim_mix_finish(mix, SIM_TIMEOUT));
	mix->ranks[0].memory[sim_region(1) + SIM_STAMP]--;
}

static void add_up(const struct nicam_port *port)
{
#define ADD_STAT(name) outcome->stats.name += port->mapped->stats.name;
	NICAM_STATS(ADD_STAT)
#undef ADD_STAT
	outcome->corrupt_frames += port->corrupt_frames;
}

static void play(bool sabotage)
{
	u32 nodes = ONE_OF(2, 2, 3, 3, 4, NODES_MAX);
	struct sim_team *team;

	outcome->lossless = sim_chance(0.25);
	outcome->collectives = 1 + sim_below(COLLECTIVES_MAX);
	lay_network();
	mix = sim_mix_new(nodes, ONE_OF(NICAM_FRAME_MIN, SIM_FRAME_SIZE, 4096, NICAM_FRAME_MAX));
	for (u32 node = 0; node < nodes; node++)
		set_up_node(node);
	team = sim_team_on(mix->ranks->port, outcome->collectives, true);
	sim_team_play(team, ONE_OF(1, 100, 3000) * MICROSECOND);

	for (u32 phases = 1 + sim_below(PHASES_MAX); phases; phases--)
		play_phase();
	if (sabotage)
		lose_a_put();
	sim_check(sim_run_until(sim_team_is_done(team), SIM_TIMEOUT));
	sim_check(sim_mix_finish(mix, 10 * SIM_TIMEOUT));
	for (u32 node = 0; node < nodes; node++)
		add_up(mix->ranks[node].port);
}

bool sim_scenario_play(u64 seed, bool sabotage, struct sim_outcome *result)
{
	pid_t child;
	int status;

	outcome = mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	sim_check(outcome != MAP_FAILED);
	child = fork();
	if (!child) {
		if (sabotage) {
			prctl(PR_SET_DUMPABLE, 0);
			close(STDERR_FILENO);
		}
		alarm(SECONDS_MAX);
		sim_seed(seed);
		play(sabotage);
		_exit(EXIT_SUCCESS);
	}
	sim_check(child > 0 && waitpid(child, &status, 0) == child);
	*result = *outcome;
	munmap(outcome, sizeof(*outcome));
	return !status;
}
