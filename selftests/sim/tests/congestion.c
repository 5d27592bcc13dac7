// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sharing a link, and keeping it busy. Goodput is payload over the link's rate: 92% at best. */
#include <kselftest_harness.h>

#include "../stream.h"

static void use_gigabit_switch(void)
{
	sim_network.rate = GIGABIT;
	sim_network.queue_bytes = 128 * 1024;
	sim_network.jitter = 25 * MICROSECOND;
}

TEST(eight_senders_fill_a_link_and_none_starves)
{
	const u32 senders = 8;
	const u64 duration = 200 * MILLISECOND;
	struct sim_rank *ranks = sim_stream_new(senders, SIM_FRAME_SIZE);
	u64 total = 0, least = ~0ULL;

	use_gigabit_switch();
	for (u32 node = 1; node <= senders; node++)
		sim_stream_add(&ranks[node], 1000000);
	sim_run_for(duration);
	for (u32 node = 1; node <= senders; node++) {
		total += ranks[node].completed;
		if (ranks[node].completed < least)
			least = ranks[node].completed;
		sim_stream_end(&ranks[node]);
	}
	TH_LOG("goodput %u%%, least share %llu%% of a fair one, %llu overflows for %llu frames",
	       sim_stream_goodput(ranks, total, duration), 100 * least * senders / total,
	       sim_network.overflows, total);
	EXPECT_GE(sim_stream_goodput(ranks, total, duration), 85U);
	EXPECT_GE(least, total / senders / 3);
	EXPECT_GT(sim_network.overflows, 0U);
	EXPECT_LT(sim_network.overflows, total / 10);
	for (u32 node = 1; node <= senders; node++)
		ASSERT_TRUE(sim_stream_finish(&ranks[node], SECOND));
}

TEST(late_sender_gets_its_share)
{
	struct sim_rank *ranks = sim_stream_new(2, SIM_FRAME_SIZE);
	u64 head_start;

	use_gigabit_switch();
	sim_stream_add(&ranks[1], 1000000);
	sim_run_for(20 * MILLISECOND);
	head_start = ranks[1].completed;
	sim_stream_add(&ranks[2], 1000000);
	sim_run_for(100 * MILLISECOND);
	TH_LOG("%llu frames against %llu", ranks[2].completed, ranks[1].completed - head_start);
	EXPECT_GE(ranks[2].completed, (ranks[1].completed - head_start) / 4);
}

static u32 goodput_alone(double loss)
{
	struct sim_rank *sender = &sim_stream_new(1, SIM_FRAME_SIZE)[1];
	u64 start = sim_now();

	sim_network.loss = loss;
	sim_stream_add(sender, 4000);
	sim_check(sim_stream_finish(sender, SECOND));
	return sim_stream_goodput(sender, 4000, sim_now() - start);
}

TEST(stream_keeps_half_its_rate_at_one_percent_loss)
{
	u32 clean, lossy;

	use_gigabit_switch();
	clean = goodput_alone(0);
	lossy = goodput_alone(0.01);
	TH_LOG("goodput %u%% without loss, %u%% with", clean, lossy);
	EXPECT_GE(clean, 90U);
	EXPECT_GE(2 * lossy, clean);
}
