// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Exactly once and in order. */
#include <kselftest_harness.h>

#include "../mix.h"

static void spoil_everything(struct sim_mix *mix)
{
	sim_network_spoil();
	for (u32 node = 0; node < mix->nodes; node++)
		mix->ranks[node].port->lag = sim_chance(0.5) ? 50 * MICROSECOND : 0;
}

TEST(fifteen_senders_apply_once_in_order)
{
	struct sim_mix *mix = sim_mix_new(16, SIM_FRAME_SIZE);

	spoil_everything(mix);
	for (u32 from = 1; from < 16; from++)
		sim_mix_add(mix, from, 0, SIM_MIX_ALL, 600);
	ASSERT_TRUE(sim_mix_finish(mix, 5 * SECOND));
	EXPECT_GT(mix->ranks[0].stats->duplicates, 0U);
	EXPECT_GT(mix->ranks[0].stats->reordered, 0U);
}

TEST(all_to_all_applies_once_in_order)
{
	struct sim_mix *mix = sim_mix_new(6, SIM_FRAME_SIZE);

	spoil_everything(mix);
	for (u32 from = 0; from < mix->nodes; from++) {
		for (u32 to = 0; to < mix->nodes; to++) {
			if (to != from)
				sim_mix_add(mix, from, to, SIM_MIX_ALL, 300);
		}
	}
	ASSERT_TRUE(sim_mix_finish(mix, 5 * SECOND));
}

TEST(largest_frames_apply_once_in_order)
{
	struct sim_mix *mix = sim_mix_new(3, NICAM_FRAME_MAX);

	spoil_everything(mix);
	for (u32 from = 0; from < mix->nodes; from++)
		sim_mix_add(mix, from, !from, SIM_MIX_ALL, 400);
	ASSERT_TRUE(sim_mix_finish(mix, 5 * SECOND));
}

static bool drops_first_two_replies(const struct sim_packet *packet)
{
	return sim_header(packet)->type == NICAM_FRAME_REPLY &&
	       sim_network.sent[NICAM_FRAME_REPLY] <= 2;
}

TEST(duplicate_atomic_applies_once_and_replays_its_result)
{
	struct sim_rank *ranks = sim_ranks_start(2, SIM_FRAME_SIZE, sizeof(u64));
	u64 *word = (u64 *)ranks[0].memory, old = 0;
	struct sim_fetch fetch = { .to = &old };

	*word = 100;
	sim_network.duplication = 1;
	sim_network.drops = drops_first_two_replies;
	ASSERT_TRUE(sim_atomic(&ranks[1], 0, SIM_DATA(0), NICAM_WIRE_ADD, 5, 0, &fetch));
	ASSERT_TRUE(sim_atomic(&ranks[1], 0, SIM_DATA(0), NICAM_WIRE_ADD, 20, 0, NULL));
	sim_rank_send(&ranks[1], 0);

	ASSERT_TRUE(sim_run_until(fetch.done, SECOND));
	sim_run_for(SECOND);
	EXPECT_EQ(old, 100U);
	EXPECT_EQ(*word, 125U);
	EXPECT_GE(ranks[0].stats->duplicates, 3U);
}

TEST(replayed_frame_does_not_repeat_its_put)
{
	struct sim_rank *ranks = sim_ranks_start(2, SIM_FRAME_SIZE, 2);
	u8 fetched = 0;
	struct sim_fetch fetch = { .to = &fetched };

	ranks[0].memory[1] = 'g';
	sim_network.drops = drops_first_two_replies;
	ASSERT_TRUE(sim_put(&ranks[1], 0, SIM_DATA(0), "1", 1));
	ASSERT_TRUE(sim_get(&ranks[1], 0, SIM_DATA(1), 1, &fetch));
	sim_rank_post(&ranks[1], 0, 0);
	ASSERT_TRUE(sim_put(&ranks[1], 0, SIM_DATA(0), "2", 1));
	sim_rank_send(&ranks[1], 0);

	ASSERT_TRUE(sim_run_until(fetch.done, SECOND));
	EXPECT_EQ(fetched, 'g');
	EXPECT_EQ(ranks[0].memory[0], '2');
}

static u32 drops_at_wrap;

static bool drops_once_around_wrap(const struct sim_packet *packet)
{
	static bool dropped[NICAM_LANES][4];
	const struct nicam_header *header = sim_header(packet);
	bool *lane = dropped[header->flags & NICAM_FLAG_LANE];
	u32 place = header->seq + 2;

	if (header->type != NICAM_FRAME_DATA || place >= 4 || lane[place])
		return false;
	lane[place] = true;
	drops_at_wrap++;
	return true;
}

TEST(sequence_numbers_wrap)
{
	struct sim_mix *mix = sim_mix_new(2, SIM_FRAME_SIZE);

	sim_network.drops = drops_once_around_wrap;
	sim_mix_add(mix, 1, 0, SIM_MIX_ALL, 2000);
	ASSERT_TRUE(sim_mix_finish(mix, SECOND));
	EXPECT_EQ(drops_at_wrap, 4U * NICAM_LANES);
	EXPECT_EQ(mix->ranks[0].stats->retransmits + mix->ranks[1].stats->retransmits,
		  drops_at_wrap);
}
