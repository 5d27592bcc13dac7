// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Active messages. */
#include "suite.h"

struct tally {
	uint64_t total;
	uint64_t *from; /* For each source. */
};

static struct tally new_tally(void)
{
	return (struct tally){ .from = suite_buffer(size * sizeof(uint64_t)) };
}

/* Mostly short, with some that take many frames. */
static size_t length_of(uint64_t number)
{
	return number % 50 == 49 ? 30000 + number : number % 7 * 61;
}

static void count_in_order(struct nicam_message *message, void *context)
{
	struct tally *tally = context;
	uint64_t number = tally->from[message->source]++;

	EQUAL(message->length, length_of(number));
	EQUAL((uintptr_t)message->data % 8, 0);
	CHECK(suite_matches(message->data, message->length, number + message->source));
	__atomic_fetch_add(&tally->total, 1, __ATOMIC_RELEASE);
}

static void send_numbered(int target, int handler, char *buffer, uint64_t number)
{
	suite_fill(buffer, length_of(number), number + rank);
	OK(nicam_send(port, target, handler, buffer, length_of(number)));
}

static void echo(struct nicam_message *message, void *context)
{
	OK(nicam_reply(message, message->data, message->length));
}

CASE(messages_arrive_once_and_in_order)
{
	enum {
		COUNT = 300
	};
	struct tally tally = new_tally();
	int handler = suite_handler(count_in_order, &tally, 0);
	char *buffer = suite_buffer(40000);

	for (int number = 0; number < COUNT; number++) {
		for (int target = 0; target < size; target++)
			send_numbered(target, handler, buffer, number);
	}
	OK(nicam_barrier(world));
	EQUAL(tally.total, size * COUNT);
}

CASE(calls_of_any_size_get_their_replies)
{
	static const size_t lengths[] = { 0, 1, 8, 1424, 1425, 8193, 1000001 };
	char *sent = suite_buffer(1000001), *reply = suite_buffer(1000001);
	int handler = suite_handler(echo, NULL, 0);

	for (size_t i = 0; i < sizeof(lengths) / sizeof(lengths[0]); i++) {
		suite_fill(sent, lengths[i], rank + i);
		EQUAL(nicam_call(port, next, handler, sent, lengths[i], reply, 1000001),
		      lengths[i]);
		CHECK(suite_matches(reply, lengths[i], rank + i));
	}
}

static void misbehave(struct nicam_message *message, void *context)
{
	if (!message->length)
		return;
	EQUAL(nicam_quiet(port), -EDEADLK);
	EQUAL(nicam_send(port, message->source, 0, NULL, 0), -EDEADLK);
	OK(nicam_reply(message, "abcdef", 6));
	EQUAL(nicam_reply(message, "x", 1), -EINVAL);
}

CASE(a_call_has_exactly_one_reply_that_fits)
{
	int handler = suite_handler(misbehave, NULL, 0);
	char reply[] = "......";

	if (rank)
		return;
	EQUAL(nicam_handler_set(port, handler, echo, NULL, 0), -EEXIST);
	EQUAL(nicam_call(port, next, handler, NULL, 0, reply, 4), 0);
	EQUAL(nicam_call(port, next, handler, "?", 1, reply, 4), -EMSGSIZE);
	OK(strcmp(reply, "abcd.."));
}

CASE(a_flood_of_calls_from_everybody_to_everybody_ends)
{
	enum {
		COUNT = 5000,
		BYTES = 200
	};
	struct nicam_request *requests = suite_buffer(COUNT * sizeof(*requests));
	char *sent = suite_buffer((size_t)COUNT * BYTES),
	     *replies = suite_buffer((size_t)COUNT * BYTES);
	int handler = suite_handler(echo, NULL, 0);

	suite_fill(sent, (size_t)COUNT * BYTES, rank);
	for (size_t i = 0; i < COUNT; i++)
		OK(nicam_call_nb(port, (int)(i % size), handler, sent + i * BYTES, BYTES,
				 replies + i * BYTES, BYTES, &requests[i]));
	for (int i = 0; i < COUNT; i++) {
		OK(nicam_wait(port, &requests[i]));
		EQUAL(requests[i].length, BYTES);
	}
	CHECK(suite_matches(replies, (size_t)COUNT * BYTES, rank));
}

CASE(a_background_handler_answers_while_its_rank_computes)
{
	struct nicam_mem done = suite_alloc(sizeof(uint64_t));
	int handler = suite_handler(echo, NULL, NICAM_BACKGROUND);

	if (!rank) {
		EVENTUALLY(suite_read(done.base) == (uint64_t)size - 1);
		return;
	}
	for (int i = 0, reply; i < 100; i++) {
		EQUAL(nicam_call(port, 0, handler, &i, sizeof(i), &reply, sizeof(reply)),
		      sizeof(i));
		EQUAL(reply, i);
	}
	OK(nicam_atomic64(port, 0, nicam_at(&done, 0), NICAM_ATOMIC_ADD, 1, NULL));
}

CASE(a_message_waits_for_its_handler_to_be_set)
{
	struct tally tally = new_tally();
	int handler = suite_unused_handler();

	send_numbered(next, handler, suite_buffer(0), 0);
	OK(nicam_barrier(world));
	OK(nicam_handler_set(port, handler, count_in_order, &tally, 0));
	OK(nicam_poll(port));
	EQUAL(tally.from[previous], 1);
}

static void count(struct nicam_message *message, void *context)
{
	uint64_t *seen = context;

	if (message->source == size - 1)
		EQUAL(*(const uint64_t *)message->data, seen[1]++);
	seen[0]++;
}

/* The last rank floods rank 0, which does not read. Rank 1 must still get through to both. */
CASE(a_receiver_that_stops_reading_holds_up_only_its_sender)
{
	enum {
		COUNT = 600,
		WORDS = 1024
	};
	struct nicam_mem flags = suite_alloc(sizeof(uint64_t));
	uint64_t seen[2] = {}, *payloads = suite_buffer((size_t)COUNT * WORDS * sizeof(uint64_t));
	int counter = suite_handler(count, seen, 0), echoer = suite_handler(echo, NULL, 0);
	struct nicam_request last, sync;
	char reply;

	if (size < 3)
		return;
	/* Rank 0 must not wait for first contact later, or it would read its messages. */
	OK(nicam_connect(port, rank ? 0 : size - 1));
	if (!rank) {
		OK(nicam_atomic64(port, size - 1, nicam_at(&flags, 0), NICAM_ATOMIC_SET, 1, NULL));
		OK(nicam_sync_start(world, &sync));
		EVENTUALLY(suite_read(flags.base));
		EQUAL(seen[0], 0);
		OK(nicam_wait(port, &sync));
	} else if (rank == size - 1) {
		OK(nicam_wait_until(port, flags.base, NICAM_EQ, 1));
		for (size_t i = 0; i < COUNT; i++) {
			payloads[i * WORDS] = i;
			OK(nicam_send_nb(port, 0, counter, &payloads[i * WORDS],
					 WORDS * sizeof(uint64_t), i == COUNT - 1 ? &last : NULL));
		}
		EQUAL(nicam_call(port, 1, echoer, "a", 1, &reply, 1), 1);
		EQUAL(nicam_test(port, &last), 0);
		OK(nicam_sync(world));
	} else {
		OK(nicam_sync(world));
	}
	if (rank == 1) {
		EQUAL(nicam_call(port, size - 1, echoer, "b", 1, &reply, 1), 1);
		OK(nicam_send(port, 0, counter, payloads, sizeof(uint64_t)));
		OK(nicam_quiet(port));
		OK(nicam_atomic64(port, 0, nicam_at(&flags, 0), NICAM_ATOMIC_SET, 1, NULL));
	}
	OK(nicam_barrier(world));
	EQUAL(seen[0], rank ? 0 : COUNT + 1);
}

static void check_whole(struct nicam_message *message, void *context)
{
	CHECK(suite_matches(message->data, message->length, message->length));
	__atomic_fetch_add((uint64_t *)context, message->length, __ATOMIC_RELAXED);
}

CASE(a_background_handler_can_be_set_in_the_middle_of_a_message)
{
	enum {
		LONG = 1000000,
		SHORT = 50000
	};
	char *first = suite_buffer(LONG), *second = suite_buffer(SHORT);
	int handler = suite_unused_handler();
	uint64_t received = 0;

	suite_fill(first, LONG, LONG);
	suite_fill(second, SHORT, SHORT);
	OK(nicam_connect(port, next));
	OK(nicam_send_nb(port, next, handler, first, LONG, NULL));
	OK(nicam_sync(world));
	OK(nicam_handler_set(port, handler, check_whole, &received, NICAM_BACKGROUND));
	OK(nicam_send(port, next, handler, second, SHORT));
	OK(nicam_barrier(world));
	EQUAL(suite_read(&received), LONG + SHORT);
}

static void count_slowly(struct nicam_message *message, void *context)
{
	for (int i = 0; i < 10; i++)
		suite_nap();
	__atomic_fetch_add((uint64_t *)context, 1, __ATOMIC_RELAXED);
}

/* The word is in memory that goes back to the system, so a late handler would crash. */
CASE(barriers_and_free_return_after_the_handlers_of_earlier_messages)
{
	for (unsigned int flags = 0; flags <= NICAM_BACKGROUND; flags++) {
		struct nicam_request request;
		struct nicam_mem mem;
		int handler;

		OK(nicam_alloc(port, 3000000, &mem));
		handler = suite_handler(count_slowly, mem.base, flags);
		for (int round = 1; round <= 4; round++) {
			OK(nicam_send(port, next, handler, NULL, 0));
			if (round % 2)
				OK(nicam_barrier(world));
			else
				OK(nicam_barrier_start(world, &request) ?:
									  nicam_wait(port, &request));
			CHECK(suite_read(mem.base) >= (uint64_t)round);
		}
		OK(nicam_send(port, next, handler, NULL, 0));
		OK(nicam_free(port, &mem));
	}
}
