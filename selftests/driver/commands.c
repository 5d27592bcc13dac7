// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the doorbell makes of a port's queue. */
#include "pair.h"

TEST_F(pair, bad_commands_are_skipped)
{
	static const struct nicam_command bad[] = {
		{ .peer = 0, .length = 32, .flags = NICAM_COMMAND_SEND },
		{ .peer = PEERS, .length = 32, .flags = NICAM_COMMAND_SEND },
		{ .peer = PEER, .slot = SLOTS, .length = 32, .flags = NICAM_COMMAND_SEND },
		{ .peer = PEER, .length = 24, .flags = NICAM_COMMAND_SEND },
		{ .peer = PEER, .length = 36, .flags = NICAM_COMMAND_SEND },
		{ .peer = PEER, .length = FRAME_SIZE + 8, .flags = NICAM_COMMAND_SEND },
		{ .peer = PEER, .lane = NICAM_LANES, .flags = NICAM_COMMAND_HURRY },
		{ .peer = PEER, .flags = 1 << 15 },
	};

	for (u64 i = 0; i < ARRAY_SIZE(bad); i++) {
		queue_command(&self->a, bad[i]);
		pack_put(&self->a, 1, AT(0), &i, sizeof(i));
		queue_slot(&self->a, PEER, 1, 0);
		EXPECT_EQ(EINVAL, ring(&self->a));
		EXPECT_EQ(self->a.map->command_tail, self->a.map->command_head);
		EXPECT_EQ(1U, next_completion(&self->a).slot);
		EXPECT_EQ(i, word_at(&self->b, 0));
	}
	EXPECT_FALSE(has_completion(&self->a));
}

TEST_F(pair, slot_in_flight_cannot_be_sent_again)
{
	add_peer(&self->a, 0, bound_socket(AF_INET6), 1, LOOPBACK6);
	for (int i = 0; i < 2; i++) {
		pack_put(&self->a, 0, AT(0), "", 0);
		queue_slot(&self->a, 0, 0, 0);
		EXPECT_EQ(i ? EINVAL : 0, ring(&self->a));
	}
}

TEST_F(pair, doorbell_takes_a_full_queue_and_skips_an_overfull_one)
{
	struct nicam_command hurry = { .peer = PEER, .flags = NICAM_COMMAND_HURRY };

	for (int i = 0; i < NICAM_QUEUE_ENTRIES; i++)
		queue_command(&self->a, hurry);
	EXPECT_EQ(0, ring(&self->a));
	EXPECT_EQ(self->a.map->command_tail, self->a.map->command_head);
	self->a.map->command_tail += NICAM_QUEUE_ENTRIES + 1;
	EXPECT_EQ(EINVAL, ring(&self->a));
	EXPECT_EQ(0, put_word(&self->a, PEER, AT(0), 1));
}

TEST_HARNESS_MAIN
