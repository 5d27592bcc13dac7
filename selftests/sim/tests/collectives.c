// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Barriers and reductions. The model checks each result, and that none comes early. */
#include <kselftest_harness.h>

#include "../collective.h"

/* Enough to reuse every round, and for the epoch to wrap. */
#define MANY_CALLS (3 * NICAM_ROUNDS)

static void play_under_loss(struct __test_metadata *_metadata, u32 nodes, u32 calls)
{
	struct sim_team *team = sim_team_new(nodes, calls, true);

	sim_network_spoil();
	sim_team_play(team, 50 * MICROSECOND);
	ASSERT_TRUE(sim_run_until(sim_team_is_done(team), SECOND))
	TH_LOG("on %u nodes", nodes);
	EXPECT_GE(team->most_in_flight, nodes > 1 ? 4U : 1U);
}

TEST(collectives_agree_under_loss_and_never_end_early)
{
	static const u32 sizes[] = { 1, 2, 3, 8, 17, 100 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		play_under_loss(_metadata, sizes[i], MANY_CALLS);
}

TEST(collectives_agree_under_loss_on_1024_nodes)
{
	play_under_loss(_metadata, 1024, NICAM_ROUNDS + 4);
}

TEST(barrier_takes_logarithmic_hops_and_two_frames_a_node)
{
	static const u32 sizes[] = { 1, 2, 3, 8, 17, 100, 1024 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct sim_team *team = sim_team_new(sizes[i], 1, false);
		u64 start = sim_now(), frames = sim_network_frames();
		u64 hops, limit = team->nodes > 1;

		/* Each level of the trees holds 4 times more, and costs a hop up and one down. */
		for (u32 reach = 2; reach < team->nodes; reach *= 4)
			limit += 2;
		sim_team_play(team, 0);
		ASSERT_TRUE(sim_run_until(sim_team_is_done(team), SECOND));
		hops = (sim_now() - start) / sim_network.delay;
		TH_LOG("%llu hops on %u nodes", hops, team->nodes);
		EXPECT_LE(hops, limit);
		EXPECT_EQ(sim_network_frames() - frames, 2 * (team->nodes - 1));
	}
}

TEST(barrier_waits_for_the_last_node)
{
	struct sim_team *team = sim_team_new(20, 1, false);
	u32 last = sim_below(team->nodes);

	sim_network_spoil();
	for (u32 node = 0; node < team->nodes; node++) {
		if (node != last)
			sim_member_enter(&team->members[node]);
	}
	sim_run_for(50 * SIM_ASK_INTERVAL);
	EXPECT_EQ(team->calls[0].done, 0U);
	/* Questions are passed on, but do not multiply. */
	EXPECT_LE(sim_network_frames(), 50 * 4 * team->nodes);
	sim_member_enter(&team->members[last]);
	EXPECT_TRUE(sim_run_until(sim_team_is_done(team), SECOND));
}

TEST(barrier_completes_although_the_first_to_enter_is_stopped)
{
	sim_network_spoil();
	sim_network.loss = 0.3;
	for (u32 first = 0; first < 8; first++) {
		struct sim_team *team = sim_team_new(8, 1, false);
		struct sim_member *sleeper = &team->members[first];

		sim_member_enter(sleeper);
		sim_port_stop(sleeper->port);
		sim_team_play(team, 200 * MICROSECOND);
		ASSERT_TRUE(sim_run_until(team->calls[0].done == 7, SECOND))
		TH_LOG("with node %u stopped", first);
		EXPECT_EQ(sleeper->done, 0U);
		sim_port_continue(sleeper->port);
		ASSERT_TRUE(sim_run_until(sim_team_is_done(team), SECOND));
	}
}

TEST(barrier_completes_although_all_but_the_last_to_enter_are_stopped)
{
	struct sim_team *team = sim_team_new(40, 1, false);
	struct sim_member *last = &team->members[sim_below(team->nodes)];

	sim_network_spoil();
	sim_network.loss = 0.3;
	for (u32 node = 0; node < team->nodes; node++) {
		if (&team->members[node] == last)
			continue;
		sim_member_enter(&team->members[node]);
		sim_port_stop(team->members[node].port);
	}
	sim_member_enter(last);
	EXPECT_TRUE(sim_run_until(last->done, SECOND));
}

TEST(every_node_learns_of_mismatched_calls)
{
	struct sim_team *team = sim_team_new(20, 4, true);

	sim_network_spoil();
	team->members[sim_below(team->nodes)].mistaken = true;
	sim_team_play(team, 50 * MICROSECOND);
	ASSERT_TRUE(sim_run_until(sim_team_is_done(team), SECOND));
	EXPECT_EQ(team->calls[1].total.recipe, NICAM_RECIPE_MISMATCH);
}
