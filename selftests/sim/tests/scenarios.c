// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Whole jobs from fixed seeds. The program seeds plays any others. */
#include <kselftest_harness.h>

#include "../scenario.h"

#define FIXED_SEEDS 400
#define REPLAYED_SEEDS 20

TEST(random_scenarios_agree_with_the_model)
{
	u64 duplicates = 0, reordered = 0, corrupt = 0, nic_runs = 0;
	u64 lossless_stalled = 0, lossless_clear = 0;

	for (u64 seed = 1; seed <= FIXED_SEEDS; seed++) {
		struct sim_outcome outcome;

		ASSERT_TRUE(sim_scenario_play(seed, false, &outcome))
		TH_LOG("replay it with: seeds %llu", seed);
		duplicates += outcome.stats.duplicates;
		reordered += outcome.stats.reordered;
		corrupt += outcome.corrupt_frames;
		nic_runs += outcome.stats.nic_runs;
		lossless_stalled += outcome.lossless && outcome.stats.not_ready;
		lossless_clear += outcome.lossless && !outcome.stats.not_ready;
	}
	/* The seeds must reach what they are meant to test. */
	EXPECT_TRUE(duplicates && reordered && corrupt && nic_runs);
	EXPECT_TRUE(lossless_stalled && lossless_clear);
}

static void expect_replay(struct __test_metadata *_metadata, bool sabotage)
{
	struct sim_outcome first, again = {};

	for (u64 seed = 1; seed <= REPLAYED_SEEDS; seed++) {
		EXPECT_EQ(sim_scenario_play(seed, sabotage, &first), !sabotage);
		EXPECT_NE(first.digest, again.digest);
		EXPECT_EQ(sim_scenario_play(seed, sabotage, &again), !sabotage);
		EXPECT_EQ(first.digest, again.digest);
		EXPECT_EQ(first.frames, again.frames);
	}
}

TEST(seed_replays_every_frame)
{
	expect_replay(_metadata, false);
}

TEST(lost_put_is_caught_and_its_seed_replays_the_failure)
{
	expect_replay(_metadata, true);
}
