// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* NIC handlers. */
#include <nicam/nic_message.h>

#include "handlers.h"
#include "suite.h"

static int set_nic(const struct nicam_nic_handler *handler, const struct nicam_nic_options *options,
		   void *state)
{
	int index = suite_unused_handler();

	OK(nicam_nic_handler_set(port, index, handler, options, state));
	EQUAL(nicam_nic_handler_place(port, index),
	      suite_may_load_bpf() ? NICAM_IN_KERNEL : NICAM_IN_LIBRARY);
	return index;
}

CASE(a_nic_handler_runs_once_for_each_message_and_alone)
{
	enum {
		COUNT = 1500
	};
	struct nicam_mem counter = suite_alloc(sizeof(uint64_t));
	struct ledger_request *sent = suite_buffer(COUNT * sizeof(*sent));
	struct nicam_request *requests = suite_buffer(COUNT * sizeof(*requests));
	uint64_t *totals = suite_buffer(COUNT * sizeof(*totals)), runs = suite_stat("nic_runs");
	struct ledger *state;
	int index = set_nic(
		&ledger, &(struct nicam_nic_options){ .counter = nicam_at(&counter, 0) }, &state);
	uint64_t remote = 0;

	/* A long run of one-way messages, and then calls. */
	for (int i = 0; i < COUNT; i++) {
		sent[i].number = i;
		if (i < COUNT / 3)
			OK(nicam_send_nb(port, 0, index, &sent[i], sizeof(*sent), &requests[i]));
		else
			OK(nicam_call_nb(port, 0, index, &sent[i], sizeof(*sent), &totals[i],
					 sizeof(*totals), &requests[i]));
	}
	for (int i = 0; i < COUNT; i++) {
		OK(nicam_wait(port, &requests[i]));
		CHECK(i < COUNT / 3 || (requests[i].length == 8 && totals[i] > totals[i - 1]));
	}
	OK(nicam_barrier(world));
	if (rank)
		return;
	EQUAL(state->total, size * COUNT);
	EQUAL(state->out_of_order, 0);
	EQUAL(suite_read(counter.base), 2 * size * COUNT);
	for (int other = 0; other < size; other++)
		remote += nicam_node_of(port, other) != 0;
	if (suite_may_load_bpf())
		CHECK(suite_stat("nic_runs") - runs >= remote * COUNT * 9 / 10);
}

CASE(nic_messages_and_replies_of_any_size_are_exact)
{
	char sent[NICAM_NIC_DATA_MAX + 1], reply[NICAM_NIC_DATA_MAX];
	uint64_t *extra;
	int index = set_nic(&mirror, NULL, &extra);

	*extra = 3;
	OK(nicam_barrier(world));
	for (size_t length = NICAM_NIC_DATA_MAX; length <= NICAM_NIC_DATA_MAX;
	     length -= 1 + length / 9) {
		size_t wanted = length + 3 < NICAM_NIC_REPLY_MAX ? length + 3 : NICAM_NIC_REPLY_MAX;
		size_t echoed = length < wanted ? length : wanted;

		suite_fill(sent, length, length);
		memset(reply, 1, sizeof(reply));
		EQUAL(nicam_call(port, next, index, sent, length, reply, sizeof(reply)), wanted);
		CHECK(suite_matches(reply, echoed, length));
		CHECK(suite_is_zero(reply + echoed, wanted - echoed));
		EQUAL(reply[wanted], 1);
	}
	if (rank)
		return;
	memset(reply, 0, sizeof(reply));
	EQUAL(nicam_call(port, size - 1, index, "abcdefgh", 8, reply, 5), -EMSGSIZE);
	OK(strcmp(reply, "abcde"));
	EQUAL(nicam_send(port, size - 1, index, sent, sizeof(sent)), -EMSGSIZE);
}

struct gate {
	const uint64_t *open;
	uint64_t passed;
};

static void answer_on_host(struct nicam_message *message, void *context)
{
	const struct ledger_request *request = message->data;
	struct gate *gate = context;

	EVENTUALLY(suite_read(gate->open));
	EQUAL(message->length, sizeof(*request));
	if (request->number % 1000 == 999)
		OK(nicam_reply(message, "host", 4));
	gate->passed++;
}

/* The host handler is held up until the ring has filled, so the firmware has to try again. */
CASE(a_nic_handler_passes_messages_up_and_still_runs_once)
{
	enum {
		COUNT = 3000
	};
	struct nicam_mem open = suite_alloc(sizeof(uint64_t));
	struct ledger_request *sent = suite_buffer(COUNT * sizeof(*sent));
	struct gate gate = { open.base, 0 };
	struct ledger *state;
	int index =
		set_nic(&ledger, &(struct nicam_nic_options){ answer_on_host, &gate, {} }, &state);
	uint64_t turned_away = suite_stat("not_ready");
	struct nicam_request last;
	char reply[8];

	OK(nicam_connect(port, rank ? 0 : size - 1));
	if (!rank) {
		OK(nicam_atomic64(port, size - 1, nicam_at(&open, 0), NICAM_ATOMIC_SET, 1, NULL));
		/*
		 * On the thread board, a handler that holds up the progress thread
		 * holds up the port.
		 */
		if (nicam_node_of(port, size - 1) && suite_may_load_bpf())
			EVENTUALLY(suite_stat("not_ready") > turned_away);
		__atomic_store_n((uint64_t *)open.base, 1, __ATOMIC_RELEASE);
	}
	/* Rank 0 must be out of the library first, or it would meet its own gate. */
	if (rank == size - 1)
		OK(nicam_wait_until(port, open.base, NICAM_EQ, 1));
	for (int i = 0; rank == size - 1 && i < COUNT; i++) {
		sent[i] = (struct ledger_request){ LEDGER_PASS_UP, i };
		if (i % 1000 != 999) {
			OK(nicam_send_nb(port, 0, index, &sent[i], sizeof(*sent), NULL));
			continue;
		}
		OK(nicam_call_nb(port, 0, index, &sent[i], sizeof(*sent), reply, sizeof(reply),
				 i == COUNT - 1 ? &last : suite_buffer(sizeof(last))));
	}
	if (rank == size - 1) {
		OK(nicam_wait(port, &last));
		EQUAL(last.length, 4);
		OK(memcmp(reply, "host", 4));
	}
	OK(nicam_barrier(world));
	EQUAL(state->total, rank ? 0 : COUNT);
	EQUAL(state->out_of_order, 0);
	EQUAL(gate.passed, rank ? 0 : COUNT);
}

CASE(a_message_passed_up_to_nobody_is_an_error)
{
	struct ledger_request request = { .op = LEDGER_PASS_UP };
	int index = set_nic(&ledger, NULL, NULL);

	if (rank == size - 1)
		EQUAL(nicam_call(port, 0, index, &request, sizeof(request), NULL, 0), -ENOENT);
	EQUAL(nicam_nic_handler_set(port, index, &ledger, NULL, NULL), -EEXIST);
}

CASE(the_verifier_rejects_a_reckless_handler, ALONE)
{
	int index = suite_unused_handler();

	EQUAL(nicam_nic_handler_set(port, index, &reckless, NULL, NULL), -ENOEXEC);
	OK(nicam_nic_handler_set(port, index, &ledger, NULL, NULL));
}

/* Rank 0 owns the ledger, and computes through the barrier. The askers include its neighbours. */
CASE(after_a_barrier_everybody_finds_one_way_messages_handled)
{
	enum {
		ROUNDS = 30,
		COUNT = 40
	};
	int index = set_nic(&ledger, NULL, NULL);
	struct ledger_request request = {};

	for (uint64_t round = 1; round <= ROUNDS; round++) {
		struct nicam_request barrier;
		uint64_t total;

		for (int i = 0; i < COUNT; i++)
			OK(nicam_send(port, 0, index, &request, sizeof(request)));
		OK(nicam_barrier_start(world, &barrier));
		if (!rank)
			suite_nap();
		OK(nicam_wait(port, &barrier));
		EQUAL(nicam_call(port, 0, index, &request, sizeof(request), &total, sizeof(total)),
		      8);
		CHECK(total >= size * (round * COUNT + round - 1));
		OK(nicam_sync(world));
	}
}

CASE(a_nic_handler_leaves_its_counter_alone_once_that_is_freed)
{
	struct ledger_request request = {};
	struct nicam_mem counter;
	uint64_t address;
	int index;

	OK(nicam_alloc(port, sizeof(uint64_t), &counter));
	index = set_nic(&ledger, &(struct nicam_nic_options){ .counter = nicam_at(&counter, 0) },
			NULL);
	address = counter.address;
	OK(nicam_free(port, &counter));
	counter = suite_alloc(sizeof(uint64_t));
	EQUAL(counter.address, address);
	OK(nicam_send(port, next, index, &request, sizeof(request)));
	OK(nicam_barrier(world));
	EQUAL(suite_read(counter.base), 0);
}
