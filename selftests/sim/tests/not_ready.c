// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Receivers that read slowly, or not at all. */
#include <kselftest_harness.h>

#include "../mix.h"
#include "firmware/ring.h"

static u64 unread_bytes(const struct sim_rank *rank)
{
	const struct nicam_ring *ring = &rank->port->mapped->inbox.rings[NICAM_RING_CALLER];

	return ring->tail - ring->head;
}

/* Node 1 sends node 0 more than its ring takes, and node 0 reads none of it. */
static struct sim_mix *flood_deaf_node(u32 kinds)
{
	struct sim_mix *mix = sim_mix_new(3, SIM_FRAME_SIZE);

	mix->node[0].deaf = true;
	sim_mix_add(mix, 1, 0, kinds, 2000);
	sim_check(sim_run_until(mix->ranks[0].stats->not_ready, SECOND));
	return mix;
}

static bool listen_again(struct sim_mix *mix, u64 duration)
{
	mix->node[0].deaf = false;
	sim_port_wake(mix->ranks[0].port);
	return sim_mix_finish(mix, duration);
}

TEST(deaf_receiver_is_never_declared_dead_and_gets_all_in_order)
{
	struct sim_mix *mix;

	sim_network_spoil();
	mix = flood_deaf_node(SIM_MIX_ALL);
	sim_run_for(3 * SIM_TIMEOUT);
	EXPECT_EQ(mix->ranks[1].failed, 0U);
	EXPECT_GT(mix->ranks[1].outstanding, 0U);
	ASSERT_TRUE(listen_again(mix, 5 * SECOND));
}

TEST(sender_backs_off_from_deaf_receiver_and_resumes_soon)
{
	struct sim_mix *mix = flood_deaf_node(SIM_MIX_MESSAGES);
	u64 before;

	sim_run_for(SECOND);
	before = sim_network_frames();
	sim_run_for(SECOND);
	EXPECT_LE(sim_network_frames() - before, 120U);
	ASSERT_TRUE(listen_again(mix, 30 * MILLISECOND));
}

TEST(flood_leaves_room_for_another_sender)
{
	struct sim_mix *mix = flood_deaf_node(SIM_MIX_MESSAGES);
	u64 before;

	sim_run_for(SECOND);
	before = unread_bytes(&mix->ranks[0]);
	EXPECT_LE(before, (u64)NICAM_RING_SHARED);
	sim_mix_add(mix, 2, 0, SIM_MIX_REQUESTS, 1);
	ASSERT_TRUE(sim_run_until(mix->ranks[2].completed, 2 * MILLISECOND));
	EXPECT_GT(unread_bytes(&mix->ranks[0]), before);
	ASSERT_TRUE(listen_again(mix, SECOND));
}

TEST(replies_and_other_traffic_pass_a_full_ring)
{
	struct sim_mix *mix;
	u64 stuck;

	sim_network_spoil();
	mix = flood_deaf_node(SIM_MIX_MESSAGES);
	sim_run_for(SECOND);
	stuck = mix->unfinished;
	sim_mix_add(mix, 0, 1, SIM_MIX_REQUESTS, 200);
	sim_mix_add(mix, 2, 0, SIM_MIX_PUTS | SIM_MIX_GETS | SIM_MIX_ATOMICS, 200);
	ASSERT_TRUE(sim_run_until(mix->unfinished == stuck, 5 * SECOND));
	EXPECT_EQ(sim_mix_unfinished(mix, 1, 0), stuck);
	ASSERT_TRUE(listen_again(mix, 5 * SECOND));
}

TEST(stall_repeats_only_the_frame_that_was_turned_away)
{
	struct sim_mix *mix = flood_deaf_node(SIM_MIX_MESSAGES | SIM_MIX_COUNTS);

	sim_run_for(10 * MILLISECOND);
	ASSERT_TRUE(listen_again(mix, SECOND));
	EXPECT_EQ(mix->ranks[0].stats->duplicates, 0U);
	EXPECT_LE(mix->ranks[1].stats->retransmits, mix->ranks[0].stats->not_ready);
}

TEST(slow_readers_flooded_with_requests_do_not_deadlock)
{
	struct sim_mix *mix = sim_mix_new(3, SIM_FRAME_SIZE);

	sim_network_spoil();
	for (u32 node = 0; node < mix->nodes; node++) {
		mix->node[node].read_time = 200 * MICROSECOND;
		sim_mix_add(mix, node, (node + 1) % 3, SIM_MIX_REQUESTS, 400);
		sim_mix_add(mix, node, (node + 2) % 3, SIM_MIX_REQUESTS | SIM_MIX_COUNTS, 400);
	}
	ASSERT_TRUE(sim_mix_finish(mix, 10 * SECOND));
	EXPECT_GT(mix->ranks[0].stats->not_ready, 0U);
}
