// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a loss costs, and that nothing is paid without one. */
#include <kselftest_harness.h>

#include "../mix.h"
#include "../stream.h"

#define ROUND_TRIP (2 * sim_network.delay)

static struct {
	u32 seq;
	u32 times; /* How many of its transmissions are lost. */
	u64 first_sent, last_sent;
} victim;

static bool drops_victim(const struct sim_packet *packet)
{
	if (sim_header(packet)->type != NICAM_FRAME_DATA || sim_header(packet)->seq != victim.seq)
		return false;
	victim.first_sent = victim.first_sent ?: sim_now();
	victim.last_sent = sim_now();
	return victim.times && victim.times--;
}

static void lose_frame(u32 number, u32 times)
{
	victim.seq = NICAM_FIRST_NUMBER + number;
	victim.times = times;
	sim_network.drops = drops_victim;
}

/* Returns a sender that has had this many frames acknowledged, one at a time. */
static struct sim_rank *warm_sender(u32 frames)
{
	struct sim_rank *sender = &sim_stream_new(1, SIM_FRAME_SIZE)[1];

	while (frames--) {
		sim_stream_add(sender, 1);
		sim_check(sim_stream_finish(sender, SECOND));
	}
	return sender;
}

TEST(single_loss_is_repaired_alone_in_a_round_trip)
{
	struct sim_rank *sender = warm_sender(0);

	lose_frame(sim_below(900), 1);
	sim_stream_add(sender, 1000);
	ASSERT_TRUE(sim_stream_finish(sender, SECOND));
	EXPECT_EQ(sender->stats->retransmits, 1U);
	/* The last frames of a burst are missed only when the next burst is answered. */
	EXPECT_LE(victim.last_sent - victim.first_sent, 2 * ROUND_TRIP);
}

TEST(loss_within_a_burst_is_repaired_in_one_round_trip)
{
	struct sim_rank *sender = warm_sender(0);

	lose_frame(sim_below(8), 1);
	sim_stream_add(sender, 12);
	ASSERT_TRUE(sim_stream_finish(sender, 2 * ROUND_TRIP));
	EXPECT_EQ(sender->stats->retransmits, 1U);
	EXPECT_EQ(victim.last_sent - victim.first_sent, ROUND_TRIP);
}

TEST(lost_repeat_is_repeated)
{
	struct sim_rank *sender = warm_sender(0);

	lose_frame(sim_below(100), 3);
	sim_stream_add(sender, 200);
	ASSERT_TRUE(sim_stream_finish(sender, 10 * MILLISECOND));
	EXPECT_EQ(sender->stats->retransmits, 3U);
}

TEST(tail_loss_is_repaired_within_a_few_round_trips)
{
	struct sim_rank *sender = warm_sender(10);
	u32 frames = 1 + sim_below(10);

	lose_frame(10 + frames - 1, 1);
	sim_stream_add(sender, frames);
	ASSERT_TRUE(sim_stream_finish(sender, 8 * ROUND_TRIP));
	EXPECT_EQ(sender->stats->retransmits, 1U);
}

TEST(loss_of_a_whole_burst_is_repaired_within_a_few_round_trips)
{
	struct sim_rank *sender = warm_sender(10);

	sim_network.loss = 1;
	sim_stream_add(sender, 12);
	sim_network.loss = 0;
	ASSERT_TRUE(sim_stream_finish(sender, 10 * ROUND_TRIP));
	EXPECT_EQ(sender->stats->retransmits, 12U);
}

static bool drops_first_ack(const struct sim_packet *packet)
{
	return sim_header(packet)->type == NICAM_FRAME_ACK &&
	       sim_network.sent[NICAM_FRAME_ACK] == 1;
}

TEST(lost_acknowledgement_repeats_no_frame)
{
	struct sim_rank *sender = warm_sender(0);

	sim_network.drops = drops_first_ack;
	sim_stream_add(sender, 4);
	ASSERT_TRUE(sim_stream_finish(sender, 2 * MILLISECOND));
	EXPECT_EQ(sender->stats->retransmits, 0U);
}

TEST(slow_peer_causes_no_retransmits)
{
	struct sim_mix *mix = sim_mix_new(2, SIM_FRAME_SIZE);

	for (u64 lag = 0; lag < SECOND; lag = 10 * lag ?: 30 * MICROSECOND) {
		mix->ranks[0].port->lag = lag;
		sim_mix_add(mix, 0, 1, SIM_MIX_ALL, 200);
		sim_mix_add(mix, 1, 0, SIM_MIX_ALL, 200);
		ASSERT_TRUE(sim_mix_finish(mix, 100 * SECOND));
	}
	EXPECT_EQ(mix->ranks[0].stats->retransmits, 0U);
	EXPECT_EQ(mix->ranks[1].stats->retransmits, 0U);
}

TEST(long_round_trip_is_learned)
{
	struct sim_rank *sender;

	sim_network.delay = 5 * MILLISECOND;
	sender = warm_sender(50);
	EXPECT_EQ(sender->stats->retransmits, 0U);
	EXPECT_LE(sim_network.sent[NICAM_FRAME_PROBE], 5U);
}

TEST(one_pause_does_not_slow_later_repairs)
{
	struct sim_rank *sender = warm_sender(10);
	u64 delay = sim_network.delay;

	sim_network.delay = SECOND;
	sim_stream_add(sender, 1);
	ASSERT_TRUE(sim_stream_finish(sender, 3 * SECOND));
	sim_network.delay = delay;
	sim_run_for(3 * SECOND);

	lose_frame(11, 1);
	sim_stream_add(sender, 1);
	ASSERT_TRUE(sim_stream_finish(sender, 2 * MILLISECOND));
}

TEST(stream_needs_few_acknowledgements)
{
	struct sim_rank *sender = warm_sender(0);

	sim_network.rate = 10 * GIGABIT;
	sim_stream_add(sender, 4000);
	ASSERT_TRUE(sim_stream_finish(sender, SECOND));
	EXPECT_EQ(sender->stats->retransmits, 0U);
	EXPECT_LE(sim_network_frames() - 4000, 4000U / 32);
	TH_LOG("%llu other frames for 4000 of data", sim_network_frames() - 4000);
}

static bool drops_every_thousandth_frame(const struct sim_packet *packet)
{
	return sim_header(packet)->type == NICAM_FRAME_DATA &&
	       sim_network.sent[NICAM_FRAME_DATA] % 1000 == 0;
}

TEST(acknowledgements_thin_out_again_after_each_loss)
{
	struct sim_rank *sender = warm_sender(0);

	sim_network.rate = 10 * GIGABIT;
	sim_network.drops = drops_every_thousandth_frame;
	sim_stream_add(sender, 8000);
	ASSERT_TRUE(sim_stream_finish(sender, SECOND));
	EXPECT_LE(sim_network.sent[NICAM_FRAME_ACK], 8000U / 6);
}

static u32 pongs_wanted;

static bool play_pong(struct sim_rank *rank, u32 ring, u32 from, const struct nicam_record *record)
{
	return !--pongs_wanted || sim_message(rank, from, NICAM_LANE_REQUEST, 0, 0, "ball", 4);
}

TEST(ping_pong_needs_no_acknowledgements)
{
	struct sim_rank *ranks = sim_ranks_start(2, SIM_FRAME_SIZE, 0);

	pongs_wanted = 1000;
	ranks[0].consume = ranks[1].consume = play_pong;
	ASSERT_TRUE(sim_message(&ranks[0], 1, NICAM_LANE_REQUEST, 0, 0, "ball", 4));
	sim_port_wake(ranks[0].port);
	ASSERT_TRUE(sim_run_until(!pongs_wanted, 500 * ROUND_TRIP));
	EXPECT_EQ(sim_network_frames(), 1000U);
}
