// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Operations between two ports. These hold on any path, so they also run on impaired ones. */
#include <kselftest_harness.h>
#include <sys/wait.h>

#include "raw_port.h"

#define PEER 1

FIXTURE(pair)
{
	struct raw_port a, b;
};

FIXTURE_VARIANT(pair)
{
	int family;
	const char *ip;
	u32 frame_size;
};

FIXTURE_VARIANT_ADD(pair, ipv4){ AF_INET, LOOPBACK4, FRAME_SIZE };
FIXTURE_VARIANT_ADD(pair, ipv6){ AF_INET6, LOOPBACK6, FRAME_SIZE };
FIXTURE_VARIANT_ADD(pair, dual_stack_jumbo){ AF_INET6, LOOPBACK4, NICAM_FRAME_MAX };

FIXTURE_SETUP(pair)
{
	port_open(&self->a, variant->family);
	port_open(&self->b, variant->family);
	self->a.start.frame_size = variant->frame_size;
	self->b.start.frame_size = variant->frame_size;
	port_start(&self->a);
	port_start(&self->b);
	introduce(&self->a, &self->b, PEER, variant->ip);
}

FIXTURE_TEARDOWN(pair)
{
}

static void fill(u8 *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		bytes[i] = i % 251 + 1;
}

static void pack_atomic(struct raw_port *port, u32 slot, u8 detail, u64 address, u64 operand,
			u64 compare)
{
	static u32 ticket;
	u64 operands[] = { operand, compare };
	struct nicam_op op = {
		.code = NICAM_OP_ATOMIC,
		.detail = detail,
		.length = (detail & NICAM_ATOMIC_CODE) == NICAM_WIRE_CAS ? 16 : 8,
		.ticket = ticket++,
		.address = address,
	};

	pack(port, slot, op, operands);
}

TEST_F(pair, put_lands_and_touches_nothing_else)
{
	pack_put(&self->a, 0, AT(4093), "across", 6);
	ASSERT_EQ(0, transact(&self->a, PEER, 0).status);
	EXPECT_EQ(0, memcmp(self->b.memory + 4092, "\0across\0", 8));
	AWAIT(STAT(&self->b, frames_offloaded) > 0);
	EXPECT_FALSE(is_readable(self->b.socket, 0));
}

TEST_F(pair, batched_puts_land_whole)
{
	u32 step = variant->frame_size - sizeof(struct nicam_header) - sizeof(struct nicam_op);
	u32 total = SLOTS * step - 100;

	fill(self->a.memory, total);
	/* The later rounds have a wide window, and so the largest batches. */
	for (int round = 0; round < 3; round++) {
		memset(self->b.memory, 0, total);
		for (u32 slot = 0, done = 0; slot < SLOTS; slot++, done += step) {
			pack_put(&self->a, slot, AT(done), self->a.memory + done,
				 total - done < step ? total - done : step);
			queue_slot(&self->a, PEER, slot, 0);
		}
		ASSERT_EQ(0, ring(&self->a));
		for (u32 slot = 0; slot < SLOTS; slot++) {
			struct nicam_completion completion = next_completion(&self->a);

			ASSERT_EQ(0, completion.status);
			ASSERT_EQ(slot, completion.slot);
		}
		ASSERT_EQ(0, memcmp(self->a.memory, self->b.memory, total + 100));
	}
}

TEST_F(pair, get_fills_the_slot)
{
	u32 wanted = variant->frame_size - sizeof(struct nicam_header);
	struct nicam_op op = { .code = NICAM_OP_GET, .wanted = wanted, .address = AT(3001) };
	struct nicam_completion completion;

	fill(self->b.memory + 3001, wanted);
	pack(&self->a, 0, op, NULL);
	completion = transact(&self->a, PEER, NICAM_COMMAND_FETCH);
	ASSERT_EQ(0, completion.status);
	ASSERT_EQ(wanted, completion.length);
	EXPECT_EQ(0, memcmp(slot_data(&self->a, 0), self->b.memory + 3001, wanted));
}

TEST_F(pair, batched_gets_fill_their_own_slots)
{
	u32 step = variant->frame_size - sizeof(struct nicam_header);

	fill(self->b.memory, SLOTS * step);
	for (u32 slot = 0; slot < SLOTS; slot++) {
		pack_get(&self->a, slot, AT(slot * step), slot % 50 == 49 ? 8 : step);
		queue_slot(&self->a, PEER, slot, NICAM_COMMAND_FETCH);
	}
	ASSERT_EQ(0, ring(&self->a));
	for (u32 left = SLOTS; left; left--) {
		struct nicam_completion done = next_completion(&self->a);

		ASSERT_EQ(done.slot % 50 == 49 ? 8 : step, done.length);
		ASSERT_EQ(0, memcmp(slot_data(&self->a, done.slot),
				    self->b.memory + done.slot * step, done.length));
	}
}

TEST_F(pair, atomics_return_the_old_value)
{
	static const struct {
		u8 detail;
		u64 operand, compare, old;
	} steps[] = {
		{ NICAM_WIRE_SWAP, 0x1ffffffff, 0, 0 },
		{ NICAM_WIRE_ADD | NICAM_ATOMIC_NARROW, 2, 0, 0xffffffff },
		{ NICAM_WIRE_ADD, 0x100000002, 0, 0x100000001 },
		{ NICAM_WIRE_OR, 0xf0, 0, 0x200000003 },
		{ NICAM_WIRE_AND, ~0x11ULL, 0, 0x2000000f3 },
		{ NICAM_WIRE_XOR, 0x300000002, 0, 0x2000000e2 },
		{ NICAM_WIRE_CAS, 5, 0xe0, 0x1000000e0 },
		{ NICAM_WIRE_CAS | NICAM_ATOMIC_NARROW, 7, 0xe0, 0xe0 },
		{ NICAM_WIRE_READ, 0, 0, 0x100000007 },
	};
	const u64 *results = slot_data(&self->a, 0);

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		pack_atomic(&self->a, 0, steps[i].detail | NICAM_ATOMIC_FETCH, AT(8),
			    steps[i].operand, steps[i].compare);
	ASSERT_EQ(0, transact(&self->a, PEER, NICAM_COMMAND_FETCH).status);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		EXPECT_EQ(steps[i].old, results[i]);
}

static void count_up(struct raw_port *port, int rounds)
{
	while (rounds--) {
		for (u32 slot = 0; slot < SLOTS; slot++) {
			pack_atomic(port, slot, NICAM_WIRE_ADD, AT(0), 1, 0);
			queue_slot(port, PEER, slot, 0);
			MUST(slot % 16 != 15 || !ring(port));
		}
		for (u32 slot = 0; slot < SLOTS; slot++)
			MUST(!next_completion(port).status);
	}
}

/* More frames than a queue has entries. */
TEST_F(pair, traffic_both_ways_at_once_applies_once)
{
	const int rounds = NICAM_QUEUE_ENTRIES / SLOTS + 1;
	pid_t child = fork();
	int status;

	ASSERT_GE(child, 0);
	count_up(child ? &self->a : &self->b, rounds);
	if (!child)
		_exit(0);
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
	EXPECT_EQ((u64)rounds * SLOTS, word_at(&self->a, 0));
	EXPECT_EQ((u64)rounds * SLOTS, word_at(&self->b, 0));
}

TEST_F(pair, message_reaches_its_ring_and_wakes_the_rank)
{
	struct nicam_op op = { .code = NICAM_OP_MESSAGE, .detail = 9, .length = 6, .total = 6 };
	struct nicam_inbox *inbox = &self->b.map->mapped.inbox;
	struct nicam_record *record = (void *)inbox->rings[NICAM_RING_BACKGROUND].bytes;

	inbox->route[9] = NICAM_RING_BACKGROUND;
	arm(&self->b, NICAM_EVENT_MESSAGE(NICAM_RING_BACKGROUND));
	pack(&self->a, 0, op, "hello");
	ASSERT_EQ(0, transact(&self->a, PEER, 0).status);

	ASSERT_TRUE(is_readable(self->b.fd, PATIENCE_MS));
	EXPECT_EQ((u32)NICAM_RING_CELL, nicam_acquire(&record->size));
	EXPECT_EQ((u32)PEER, record->peer);
	EXPECT_EQ(9, record->handler);
	EXPECT_STREQ("hello", (char *)(record + 1));
}

TEST_F(pair, system_message_is_marked_and_takes_the_background_ring)
{
	struct nicam_op op = { .code = NICAM_OP_SYSTEM, .length = 4, .token = 7, .total = 4 };
	struct nicam_inbox *inbox = &self->b.map->mapped.inbox;
	struct nicam_record *record = (void *)inbox->rings[NICAM_RING_BACKGROUND].bytes;

	inbox->route[op.detail] = NICAM_RING_CALLER;
	arm(&self->b, NICAM_EVENT_MESSAGE(NICAM_RING_BACKGROUND));
	pack(&self->a, 0, op, "ops");
	ASSERT_EQ(0, transact(&self->a, PEER, 0).status);

	ASSERT_TRUE(is_readable(self->b.fd, PATIENCE_MS));
	ASSERT_EQ((u32)NICAM_RING_CELL, nicam_acquire(&record->size));
	EXPECT_EQ(NICAM_RECORD_SYSTEM, record->kind);
	EXPECT_EQ(7U, record->token);
	EXPECT_STREQ("ops", (char *)(record + 1));
}

TEST_F(pair, only_an_armed_event_wakes_and_until_it_is_cleared)
{
	arm(&self->b, NICAM_EVENT_MESSAGE(NICAM_RING_CALLER));
	ASSERT_EQ(0, put_word(&self->a, PEER, AT(0), 1));
	EXPECT_FALSE(is_readable(self->b.fd, 0));

	arm(&self->b, NICAM_EVENT_MEMORY);
	ASSERT_EQ(0, put_word(&self->a, PEER, AT(0), 2));
	ASSERT_TRUE(is_readable(self->b.fd, PATIENCE_MS));
	EXPECT_EQ(0U, self->b.map->mapped.armed);
	EXPECT_TRUE(is_readable(self->b.fd, 0));
	nicam_store(&self->b.map->woken, 0);
	EXPECT_FALSE(is_readable(self->b.fd, 0));
}

TEST_F(pair, put_past_the_end_is_refused_for_good)
{
	ASSERT_EQ(0, put_word(&self->a, PEER, AT(SEGMENT_BYTES - 8), 1));
	EXPECT_EQ(-EFAULT, put_word(&self->a, PEER, AT(SEGMENT_BYTES - 7), ~0ULL));
	EXPECT_EQ(-EFAULT, put_word(&self->a, PEER, AT(0), 1));
	EXPECT_EQ(1ULL, word_at(&self->b, SEGMENT_BYTES - 8));
	EXPECT_EQ(0ULL, word_at(&self->b, 0));
}

TEST_HARNESS_MAIN
