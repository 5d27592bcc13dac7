// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Telling a dead peer from one that is only out of reach for a while. */
#include <kselftest_harness.h>

#include "../mix.h"
#include "../stream.h"

TEST(silent_peer_fails_with_etimedout)
{
	struct sim_rank *ranks = sim_stream_new(2, SIM_FRAME_SIZE), *sender = &ranks[1];
	u64 frames;

	sim_stream_add(sender, 400);
	sim_run_for(sim_below(100 * MICROSECOND));
	ranks[0].port->link.cut = true;
	sim_run_for(SIM_TIMEOUT - MILLISECOND);
	EXPECT_EQ(sender->failed, 0U);
	ASSERT_TRUE(sim_run_until(sender->failed, 110 * MILLISECOND));
	EXPECT_EQ(sender->error, -ETIMEDOUT);
	EXPECT_EQ(sender->completed + sender->failed, 400U);

	/* The failure is final, costs no more frames, and is that peer's alone. */
	ranks[0].port->link.cut = false;
	frames = sim_network_frames();
	sim_stream_add(sender, 1);
	EXPECT_EQ(sender->completed + sender->failed, 401U);
	sim_run_for(SECOND);
	EXPECT_EQ(sim_network_frames(), frames);
	ASSERT_TRUE(sim_put(sender, 2, SIM_DATA(0), "x", 1));
	sim_rank_send(sender, 2);
	EXPECT_TRUE(sim_run_until(ranks[2].memory[0] == 'x', MILLISECOND));
}

TEST(peer_that_falls_silent_while_not_ready_fails_with_etimedout)
{
	struct sim_mix *mix = sim_mix_new(2, SIM_FRAME_SIZE);

	mix->node[0].deaf = true;
	sim_mix_add(mix, 1, 0, SIM_MIX_MESSAGES, 1000);
	sim_run_for(SECOND);
	ASSERT_GT(mix->ranks[0].stats->not_ready, 0U);
	mix->ranks[0].port->link.cut = true;
	ASSERT_TRUE(sim_run_until(mix->ranks[1].failed, SIM_TIMEOUT + 110 * MILLISECOND));
	EXPECT_EQ(mix->ranks[1].error, -ETIMEDOUT);
}

static struct sim_mix *busy_pair(void)
{
	struct sim_mix *mix = sim_mix_new(2, SIM_FRAME_SIZE);

	sim_mix_add(mix, 0, 1, SIM_MIX_ALL, 800);
	sim_mix_add(mix, 1, 0, SIM_MIX_ALL, 800);
	sim_run_for(sim_below(100 * MICROSECOND));
	sim_check(mix->unfinished);
	return mix;
}

TEST(two_second_partition_is_survived)
{
	struct sim_mix *mix = busy_pair();

	mix->ranks[0].port->link.cut = true;
	sim_run_for(2 * SECOND);
	mix->ranks[0].port->link.cut = false;
	ASSERT_TRUE(sim_mix_finish(mix, 150 * MILLISECOND));
}

TEST(rank_stopped_beyond_the_timeout_carries_on)
{
	struct sim_mix *mix;

	sim_network_spoil();
	mix = busy_pair();
	sim_port_stop(mix->ranks[0].port);
	sim_run_for(2 * SIM_TIMEOUT);
	sim_port_continue(mix->ranks[0].port);
	ASSERT_TRUE(sim_mix_finish(mix, 5 * SECOND));
}

TEST(idle_ports_send_nothing)
{
	struct sim_mix *mix = busy_pair();
	u64 frames;

	ASSERT_TRUE(sim_mix_finish(mix, SECOND));
	sim_run_for(SECOND);
	frames = sim_network_frames();
	sim_run_for(2 * SIM_TIMEOUT);
	EXPECT_EQ(sim_network_frames(), frames);
	EXPECT_EQ(mix->ranks[0].port->tx.deadline, NICAM_NEVER);
}

TEST(farewell_completes_what_a_closed_port_applied)
{
	struct sim_rank *ranks = sim_ranks_start(2, SIM_FRAME_SIZE, 8);

	ASSERT_TRUE(sim_put(&ranks[1], 0, SIM_DATA(0), "x", 1));
	sim_port_wake(ranks[1].port);
	ASSERT_TRUE(sim_run_until(ranks[0].memory[0] == 'x', MILLISECOND));
	nicam_receive_farewell(ranks[0].port, sim_port_begin(), sim_port_index(ranks[0].port, 1));
	ranks[0].port->link.cut = true;
	EXPECT_TRUE(sim_run_until(ranks[1].completed, MILLISECOND));
}
