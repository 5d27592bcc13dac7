// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "suite.h"

#define MANY 20000
#define SHARERS 8

static struct nicam_channel channels[40];
static uint64_t sent;

static void send_one(void *channel)
{
	send_int(channel, 7);
	COUNT(&sent);
}

static void send_many(void *channel)
{
	for (int i = 0; i < MANY; i++)
		send_int(channel, i);
}

CASE(a_send_waits_for_its_receive)
{
	START(send_one, channels);
	await_sender(channels);
	nicam_sleep_until(nicam_time() + 2 * MILLISECOND);
	EQUAL(suite_read(&sent), 0);
	EQUAL(receive_int(channels), 7);
	nicam_join(&children);
	EQUAL(sent, 1);
}

static const size_t lengths[] = { 0, 1, 4, 8, 13, 5000, 3000001 };

static void send_lengths(void *buffer)
{
	for (size_t i = 0; i < sizeof(lengths) / sizeof(lengths[0]); i++) {
		suite_fill(buffer, lengths[i], i);
		nicam_channel_send(channels, buffer, lengths[i]);
	}
}

CASE(messages_of_any_length_arrive_whole)
{
	char *buffer = suite_buffer(4000000);

	START(send_lengths, suite_buffer(4000000));
	for (size_t i = 0; i < sizeof(lengths) / sizeof(lengths[0]); i++) {
		nicam_channel_receive(channels, buffer, lengths[i]);
		CHECK(suite_matches(buffer, lengths[i], i));
		EQUAL(buffer[lengths[i]], 0);
	}
}

static void add_up(void *sum)
{
	for (int i = 0; i < MANY; i++)
		__atomic_add_fetch((uint64_t *)sum, receive_int(channels), __ATOMIC_RELAXED);
}

CASE(shared_ends_lose_and_repeat_nothing)
{
	uint64_t sum = 0;

	for (int i = 0; i < SHARERS; i++) {
		START(send_many, channels);
		START(add_up, &sum);
	}
	nicam_join(&children);
	EQUAL(sum, (uint64_t)SHARERS * MANY * (MANY - 1) / 2);
}

static void send_pairs(void *id)
{
	for (int i = 0; i < 500; i++) {
		nicam_channel_claim(channels, NICAM_SENDING);
		send_int(channels, (int)(intptr_t)id);
		nicam_yield();
		send_int(channels, (int)(intptr_t)id);
		nicam_channel_release(channels, NICAM_SENDING);
	}
}

CASE(a_claim_keeps_messages_together)
{
	for (intptr_t i = 0; i < SHARERS; i++)
		START(send_pairs, i);
	for (int i = 0; i < 500 * SHARERS; i++)
		EQUAL(receive_int(channels), receive_int(channels));
}

CASE(alt_is_fair_or_by_priority)
{
	struct nicam_channel *list[] = { &channels[0], NULL, &channels[1], &channels[2] };
	int turn = 0;

	for (int i = 0; i < 3; i++) {
		START(send_one, &channels[i]);
		await_sender(&channels[i]);
	}
	for (int i = 0; i < 6; i++) {
		EQUAL(nicam_alt(list, 4, NULL, NICAM_FOREVER), 0);
		EQUAL(nicam_alt(list, 4, &turn, NICAM_SKIP), i % 3 ? i % 3 + 1 : 0);
	}
	for (int i = 0; i < 3; i++)
		receive_int(&channels[i]);
}

CASE(alt_gives_up_at_its_deadline)
{
	struct nicam_channel *list[] = { channels };
	uint64_t deadline = nicam_time() + 3 * MILLISECOND;

	EQUAL(nicam_alt(list, 1, NULL, NICAM_SKIP), -1);
	EQUAL(nicam_alt(list, 1, NULL, deadline), -1);
	CHECK(nicam_time() >= deadline);
	START(send_one, channels);
	while (nicam_alt(list, 1, NULL, NICAM_SKIP) < 0)
		;
	receive_int(channels);
}

static void send_at_random(void *channel)
{
	for (int i = 0; i < 300; i++) {
		for (uint64_t until = nicam_time() + random() % 30000; nicam_time() < until;)
			;
		send_int(channel, i);
	}
}

CASE(alt_misses_no_sender_that_races_its_timer)
{
	struct nicam_channel *list[40];
	int seen[40] = {}, turn = 0;

	for (int i = 0; i < 40; i++) {
		list[i] = &channels[i];
		START(send_at_random, list[i]);
	}
	for (int left = 40 * 300; left;) {
		int index = nicam_alt(list, 40, &turn,
				      left % 2 ? NICAM_FOREVER : nicam_time() + random() % 20000);

		if (index < 0)
			continue;
		EQUAL(receive_int(list[index]), seen[index]++);
		left--;
	}
}
