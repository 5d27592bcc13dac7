// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Tagged messages. */
#include <malloc.h>
#include <nicam/msg.h>
#include <pthread.h>
#include <sys/prctl.h>

#include "suite.h"

#define MIB ((size_t)1024 * 1024)
/* The least that always goes as an offer. */
#define LARGE (120 * 1024 + 1)

static struct nicam_mailbox *box;

static void open_box(void)
{
	OK(nicam_mailbox_open(port, suite_unused_handler(), &box));
}

static struct nicam_match from(int source, uint64_t tag)
{
	return (struct nicam_match){ source, tag, 0 };
}

static void start_send(int to, uint64_t tag, const void *data, size_t length,
		       struct nicam_msg_request *request)
{
	OK(nicam_msg_send_nb(box, &(struct nicam_envelope){ to, 0, tag, 77 }, data, length, request,
			     NULL));
}

static void pass_round(size_t length, bool posted_first)
{
	char *sent = malloc(length + 1), *got = calloc(1, length + 2);
	struct nicam_msg_request send, receive;

	suite_fill(sent, length, rank);
	if (posted_first) {
		OK(nicam_msg_receive_nb(box, from(previous, length), got, length + 1, &receive,
					NULL));
		OK(nicam_sync(world));
	}
	start_send(next, length, sent, length, &send);
	if (!posted_first) {
		OK(nicam_msg_probe(box, from(previous, length), NULL, NULL));
		OK(nicam_msg_receive_nb(box, from(previous, length), got, length + 1, &receive,
					NULL));
	}
	OK(nicam_msg_wait(box, &receive) ?: nicam_msg_wait(box, &send));
	CHECK(receive.status.source == previous && receive.status.tag == length &&
	      receive.status.note == 77);
	EQUAL(receive.status.length, length);
	CHECK(suite_matches(got, length, previous) && !got[length]);
	free(sent);
	free(got);
}

CASE(tagged_messages_of_any_size_arrive_whole_early_or_late)
{
	static const size_t lengths[] = {
		0,     1,	  1009,	 8177,	 NICAM_MSG_EAGER, NICAM_MSG_EAGER + 1,
		81920, LARGE - 1, LARGE, MIB + 3
	};

	open_box();
	for (size_t i = 0; i < 2 * sizeof(lengths) / sizeof(lengths[0]); i++)
		pass_round(lengths[i / 2], i % 2);
}

/* Neighbours share the copy only while few ranks send, and a backlog needs all to be busy. */
static bool sends_in(int round, int sender)
{
	return round % 3 == 2 || round % 3 == sender % 2;
}

CASE(a_source_may_be_reused_as_soon_as_its_send_ends)
{
	static const size_t lengths[] = { LARGE, 2 * MIB };
	char *sent = suite_buffer(2 * MIB), *got = suite_buffer(2 * MIB);
	struct nicam_msg_request receive;

	open_box();
	for (int i = 0; i < 6; i++) {
		size_t length = lengths[i / 3];

		suite_fill(sent, length, i);
		if (sends_in(i, previous))
			OK(nicam_msg_receive_nb(box, from(previous, 0), got, length, &receive,
						NULL));
		OK(nicam_sync(world));
		if (sends_in(i, rank))
			OK(nicam_msg_send(box, next, 0, sent, length));
		memset(sent + length - 64, 0, 64);
		if (sends_in(i, previous))
			CHECK(!nicam_msg_wait(box, &receive) && suite_matches(got, length, i));
	}
}

CASE(a_medium_send_needs_no_receive_once_it_has_credit)
{
	char *sent = suite_buffer(LARGE), *got = suite_buffer(LARGE);
	struct nicam_msg_request send;

	open_box();
	pass_round(1, true);
	OK(nicam_barrier(world) ?: nicam_barrier(world));
	suite_fill(sent, LARGE - 1, rank);
	start_send(next, 0, sent, LARGE - 1, &send);
	EQUAL(nicam_msg_test(box, &send), 1);
	OK(nicam_sync(world) ?: nicam_msg_receive(box, from(previous, 0), got, LARGE, NULL));
	CHECK(suite_matches(got, LARGE - 1, previous));
}

static void hold_handlers(struct nicam_message *message, void *context)
{
	uint64_t *words = context;

	__atomic_store_n(&words[0], 1, __ATOMIC_RELEASE);
	EVENTUALLY(suite_read(&words[1]));
}

/* Rank 1 accepts both offers while its handlers are held, so it can say no more than that. */
CASE(only_a_delivered_send_waits_for_its_receivers_word, ALONE)
{
	struct nicam_mem mem = suite_alloc(2 * sizeof(uint64_t));
	uint64_t *words = mem.base;
	int hold = suite_handler(hold_handlers, words, NICAM_BACKGROUND);
	struct nicam_msg_request requests[2];
	char *bytes = suite_buffer(2 * LARGE);

	open_box();
	for (int i = 0; i < 2 && !rank; i++)
		OK(nicam_msg_send_nb(
			box, &(struct nicam_envelope){ 1, i ? 0 : NICAM_MSG_DELIVERED, 0, 0 },
			bytes, LARGE, &requests[i], NULL));
	OK(nicam_barrier(world));
	if (!rank) {
		OK(nicam_msg_wait(box, &requests[1]) ?: nicam_quiet(port));
		EQUAL(nicam_msg_test(box, &requests[0]), 0);
		OK(nicam_put(port, 1, nicam_at(&mem, sizeof(*words)), &(uint64_t){ 1 },
			     sizeof(*words)));
		OK(nicam_msg_wait(box, &requests[0]));
		return;
	}
	OK(nicam_send(port, 1, hold, NULL, 0));
	EVENTUALLY(suite_read(&words[0]));
	for (int i = 0; i < 2; i++)
		OK(nicam_msg_receive_nb(box, from(0, 0), bytes + i * LARGE, LARGE, &requests[i],
					NULL));
	OK(nicam_msg_wait(box, &requests[0]) ?: nicam_msg_wait(box, &requests[1]));
}

CASE(a_message_goes_to_the_oldest_receive_that_matches)
{
	const struct nicam_match matches[] = {
		{ previous, 0x31, 0 },		{ NICAM_ANY_SOURCE, 0, NICAM_ANY_TAG },
		{ previous, 0x20, 0x0f },	{ NICAM_ANY_SOURCE, 0x21, 0 },
		{ previous, 0, NICAM_ANY_TAG },
	};
	struct nicam_msg_request receives[5];
	int got[5];

	open_box();
	for (int i = 0; i < 5; i++)
		OK(nicam_msg_receive_nb(box, matches[i], &got[i], sizeof(int), &receives[i], NULL));
	OK(nicam_sync(world));
	for (int i = 1; i <= 5; i++)
		OK(nicam_msg_send(box, next, i < 5 ? 0x21 : 0x31, &i, sizeof(i)));
	for (int i = 0; i < 5; i++) {
		OK(nicam_msg_wait(box, &receives[i]));
		EQUAL(got[i], i ?: 5);
	}
}

/* A small message does not pass a large one, and there are more patterns than views. */
CASE(a_receive_takes_the_oldest_message_that_matches)
{
	enum {
		COUNT = 20
	};
	int *large = suite_buffer(LARGE + 3), *got = suite_buffer(LARGE);
	struct nicam_msg_request send;

	open_box();
	OK(nicam_msg_send(box, next, 0, NULL, 0));
	start_send(next, 1ULL << 63, large, LARGE, &send);
	for (int i = 1; i < COUNT; i++)
		OK(nicam_msg_send(box, next, 1ULL << 63 | i, &i, sizeof(i)));
	OK(nicam_barrier(world));
	for (int i = 0; i < COUNT; i++) {
		OK(nicam_msg_receive(box,
				     (struct nicam_match){ previous, 1ULL << 63, 0xff | 256 << i },
				     got, LARGE, NULL));
		EQUAL(*got, i);
	}
	OK(nicam_msg_receive(box, from(NICAM_ANY_SOURCE, 0), NULL, 0, NULL) ?:
		   nicam_msg_wait(box, &send));
}

CASE(ten_thousand_messages_and_receives_match_in_reverse)
{
	enum {
		COUNT = 10000
	};
	struct nicam_msg_request *receives = suite_buffer(COUNT * sizeof(*receives));
	int *got = suite_buffer(COUNT * sizeof(int));

	open_box();
	for (int i = 0; i < COUNT; i++)
		OK(nicam_msg_receive_nb(box, from(previous, COUNT + i), &got[i], sizeof(int),
					&receives[i], NULL));
	OK(nicam_sync(world));
	for (int i = 2 * COUNT; i--;)
		OK(nicam_msg_send(box, next, i, &i, sizeof(i)));
	for (int i = 0; i < COUNT; i++) {
		OK(nicam_msg_wait(box, &receives[i]));
		EQUAL(got[i], COUNT + i);
		OK(nicam_msg_receive(box, from(previous, i), &got[i], sizeof(int), NULL));
		EQUAL(got[i], i);
	}
}

CASE(a_short_receive_is_an_error_and_no_overrun)
{
	char *sent = suite_buffer(2 * LARGE), *got = suite_buffer(2 * LARGE);
	const size_t lengths[][2] = {
		{ 10, 9 }, { 2 * LARGE, 0 }, { 2 * LARGE, 100 }, { 2 * LARGE, LARGE }
	};
	struct nicam_msg_request send;
	struct nicam_msg_status status;

	open_box();
	suite_fill(sent, 2 * LARGE, 1);
	for (int i = 0; i < 4; i++) {
		memset(got, 0, 2 * LARGE);
		start_send(next, 0, sent, lengths[i][0], &send);
		EQUAL(nicam_msg_receive(box, from(previous, 0), got, lengths[i][1], &status),
		      -EMSGSIZE);
		EQUAL(status.length, lengths[i][0]);
		CHECK(suite_matches(got, lengths[i][1], 1) &&
		      suite_is_zero(got + lengths[i][1], LARGE));
		OK(nicam_msg_wait(box, &send));
	}
	EQUAL(nicam_msg_send(box, size, 0, NULL, 0), -EINVAL);
	EQUAL(nicam_msg_send(box, next, 0, NULL, 1), -EINVAL);
	EQUAL(nicam_msg_receive(box, from(size, 0), NULL, 0, NULL), -EINVAL);
}

CASE(probes_claims_and_cancels_leave_other_messages_alone)
{
	struct nicam_msg_request receive, send;
	struct nicam_msg_status status;
	struct nicam_claim *claim;
	int got;

	open_box();
	EQUAL(nicam_msg_peek(box, from(previous, 5), &status, NULL), 0);
	OK(nicam_msg_receive_nb(box, from(previous, 5), &got, sizeof(got), &receive, NULL));
	EQUAL(nicam_msg_cancel(box, &receive), 1);
	EQUAL(nicam_msg_test(box, &receive), -ECANCELED);
	OK(nicam_sync(world));

	OK(nicam_msg_send_nb(box, &(struct nicam_envelope){ next, NICAM_MSG_SYNC, 5, 0 },
			     &(int){ 1 }, sizeof(int), &send, NULL));
	OK(nicam_msg_send(box, next, 5, &(int){ 2 }, sizeof(int)));
	OK(nicam_msg_probe(box, from(NICAM_ANY_SOURCE, 5), &status, &claim));
	CHECK(status.source == previous && status.length == sizeof(int));
	OK(nicam_msg_receive(box, from(previous, 5), &got, sizeof(got), NULL));
	EQUAL(got, 2);
	OK(nicam_barrier(world) ?: nicam_barrier(world));
	EQUAL(nicam_msg_test(box, &send) | nicam_msg_cancel(box, &send), 0);
	OK(nicam_sync(world));
	OK(nicam_msg_receive_claim(box, claim, &got, sizeof(got), &receive, NULL));
	OK(nicam_msg_wait(box, &receive) ?: nicam_msg_wait(box, &send));
	EQUAL(got, 1);
}

CASE(a_delivered_send_needs_no_receive_and_a_discard_ends_any_send)
{
	char *sent = suite_buffer(LARGE);
	struct nicam_msg_request send;
	struct nicam_claim *claim;

	open_box();
	OK(nicam_msg_send_nb(box, &(struct nicam_envelope){ next, NICAM_MSG_DELIVERED, 1, 0 }, sent,
			     8, &send, NULL));
	OK(nicam_msg_wait(box, &send) ?: nicam_sync(world));
	EQUAL(nicam_msg_peek(box, from(previous, 1), NULL, &claim), 1);
	OK(nicam_msg_discard(box, claim));

	start_send(next, 2, sent, LARGE, &send);
	OK(nicam_msg_probe(box, from(previous, 2), NULL, &claim));
	OK(nicam_msg_discard(box, claim) ?: nicam_msg_wait(box, &send));
	EQUAL(nicam_msg_peek(box, (struct nicam_match){ previous, 0, NICAM_ANY_TAG }, NULL, NULL),
	      0);
}

static void misuse(struct nicam_message *message, void *context)
{
	EQUAL(nicam_msg_poll(box), -EDEADLK);
	EQUAL(nicam_msg_wait(box, context), -EDEADLK);
	EQUAL(nicam_msg_receive(box, from(rank, 0), NULL, 0, NULL), -EDEADLK);
}

CASE(a_wait_in_a_handler_is_refused_and_fails_no_request)
{
	struct nicam_msg_request receive;

	open_box();
	OK(nicam_msg_receive_nb(box, from(rank, 0), NULL, 0, &receive, NULL));
	OK(nicam_call(port, rank, suite_handler(misuse, &receive, 0), NULL, 0, NULL, 0));
	OK(nicam_msg_send(box, rank, 0, NULL, 0) ?: nicam_msg_wait(box, &receive));
}

static uint64_t completions;

static void count_completion(struct nicam_msg_request *request)
{
	OK(request->status.error);
	__atomic_fetch_add(&completions, 1, __ATOMIC_RELEASE);
}

CASE(a_large_message_moves_while_both_sides_compute)
{
	char *sent = suite_buffer(2 * MIB), *got = suite_buffer(2 * MIB);
	struct nicam_msg_request send, receive;

	open_box();
	completions = 0;
	suite_fill(sent, 2 * MIB, rank);
	OK(nicam_msg_receive_nb(box, from(previous, 0), got, 2 * MIB, &receive, count_completion));
	OK(nicam_msg_send_nb(box, &(struct nicam_envelope){ .rank = next }, sent, 2 * MIB, &send,
			     count_completion));
	EVENTUALLY(suite_read(&completions) == 2);
	CHECK(suite_matches(got, 2 * MIB, previous));
}

/* A sanitizer has an allocator of its own. */
size_t sanitizers_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes")
	__attribute__((weak));

static size_t allocated(void)
{
	return sanitizers_bytes ? sanitizers_bytes() : mallinfo2().uordblks;
}

/* Past the bound the data waits at the sender, and then wants too many registered buffers. */
CASE(unexpected_messages_take_bounded_memory, ALONE)
{
	enum {
		COUNT = 6000
	};
	struct nicam_msg_request *requests = suite_buffer(COUNT * sizeof(*requests));
	char *data = suite_buffer(NICAM_MSG_EAGER + COUNT);
	size_t before = allocated();

	open_box();
	for (int i = 0; i < COUNT && !rank; i++)
		start_send(1, i, data, NICAM_MSG_EAGER, &requests[i]);
	OK(nicam_barrier(world));
	CHECK(!rank || (allocated() > before + NICAM_MSG_KEPT_MAX &&
			allocated() < before + NICAM_MSG_KEPT_MAX + 8 * MIB));
	for (int i = 0; i < COUNT && rank; i++)
		OK(nicam_msg_receive_nb(box, from(0, i), data + i, NICAM_MSG_EAGER, &requests[i],
					NULL));
	for (int i = 0; i < COUNT; i++)
		OK(nicam_msg_wait(box, &requests[i]));
}

static void *exchange_on_own_tag(void *argument)
{
	for (int i = 0; i < 20; i++) {
		char *data = argument, *got = data + LARGE;
		struct nicam_msg_request send;

		suite_fill(data, LARGE, i);
		start_send(next, data[2 * LARGE], data, i % 2 ? LARGE : 9, &send);
		OK(nicam_msg_receive(box, from(previous, data[2 * LARGE]), got, LARGE, NULL) ?:
			   nicam_msg_wait(box, &send));
		CHECK(suite_matches(got, i % 2 ? LARGE : 9, i));
	}
	return NULL;
}

CASE(threads_share_a_mailbox)
{
	pthread_t threads[3];

	open_box();
	for (int i = 0; i < 3; i++) {
		char *data = suite_buffer(2 * LARGE + 1);

		data[2 * LARGE] = (char)i;
		OK(pthread_create(&threads[i], NULL, exchange_on_own_tag, data));
	}
	for (int i = 0; i < 3; i++)
		OK(pthread_join(threads[i], NULL));
}

static struct nicam_port *meet_everybody(int *peers)
{
	struct nicam_name own, *names = suite_buffer(size * sizeof(own));
	struct nicam_port *lone;

	OK(nicam_port_open(&lone, size) ?: nicam_port_meet_neighbours(lone));
	OK(nicam_mailbox_open(lone, 0, &box));
	nicam_port_name(lone, &own);
	OK(nicam_allgather(world, &own, names, sizeof(own)));
	for (int i = 0; i < size; i++)
		peers[i] = nicam_peer_add(lone, &names[i]);
	EQUAL(nicam_port_meet_neighbours(port), -EINVAL);
	return lone;
}

CASE(ports_without_a_job_meet_their_neighbours_in_memory)
{
	int *peers = suite_buffer(size * sizeof(int));
	char *sent = suite_buffer(MIB), *got = suite_buffer(MIB);
	struct nicam_port *lone = meet_everybody(peers);
	struct nicam_msg_request send;
	uint64_t frames;

	suite_fill(sent, MIB, rank);
	for (size_t length = 16; length <= MIB; length *= 256) {
		start_send(peers[next], 0, sent, length, &send);
		OK(nicam_msg_receive(box, from(peers[previous], 0), got, MIB, NULL) ?:
			   nicam_msg_wait(box, &send));
		CHECK(suite_matches(got, length, previous));
	}
	OK(nicam_quiet(lone) ?: nicam_barrier(world));
	OK(strcmp(nicam_stat(lone, 0, &frames), "frames_in"));
	EQUAL(!frames, nicam_node_of(port, next) == nicam_node_of(port, rank) &&
			       nicam_node_of(port, previous) == nicam_node_of(port, rank));
	OK(nicam_port_close(lone));
}

CASE(a_receive_from_a_port_that_has_closed_fails, ALONE)
{
	int peers[2] = {};
	struct nicam_port *lone = meet_everybody(peers);

	OK(nicam_connect(lone, peers[!rank]) ?: nicam_quiet(lone) ?: nicam_barrier(world));
	if (!rank) {
		struct nicam_msg_request other;

		OK(nicam_msg_receive_nb(box, from(0, 0), NULL, 0, &other, NULL));
		CHECK(nicam_msg_receive(box, from(peers[1], 0), NULL, 0, NULL) < 0);
		OK(nicam_msg_send(box, 0, 0, NULL, 0) ?: nicam_msg_wait(box, &other));
	}
	nicam_port_close(lone);
}

CASE(large_messages_go_on_when_the_kernel_closes_a_neighbour, ALONE)
{
	open_box();
	pass_round(MIB, true);
	EQUAL(suite_stat("system_messages"), 0);
	OK(prctl(PR_SET_DUMPABLE, 0) ?: nicam_sync(world));
	pass_round(MIB, true);
	pass_round(LARGE, false);
	CHECK(suite_stat("system_messages"));
}

/* A message to a handler that is never set fails the sender's port, and no other. */
CASE(a_send_that_has_failed_is_not_read_afterwards, ALONE)
{
	struct nicam_mem mem = suite_alloc(sizeof(uint64_t));
	uint64_t *reused = nicam_pointer(port, 0, nicam_at(&mem, 0));
	char *bytes = suite_buffer(LARGE);
	int unset = suite_unused_handler();

	open_box();
	if (!rank) {
		EQUAL(nicam_msg_send(box, 1, 0, bytes, LARGE), -ENOENT);
		memset(bytes, 1, LARGE);
		__atomic_store_n(reused, 1, __ATOMIC_RELEASE);
		EVENTUALLY(false);
	}
	OK(nicam_msg_probe(box, from(0, 0), NULL, NULL) ?: nicam_send(port, 0, unset, NULL, 0));
	EVENTUALLY(suite_read(reused));
	EQUAL(nicam_msg_receive(box, from(0, 0), bytes, LARGE, NULL), -EIO);
	nicam_abort(port, 42);
}
