// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The workload on nicam.h and its tagged messages. */
#include <nicam/msg.h>
#include <stdio.h>

#include "workload.h"

#define MAILBOX 0
#define COUNT_CALL 1
#define ADDS 8

struct shared {
	uint64_t counter;
	char block[3001];
};

static struct nicam_port *port;
static struct nicam_mailbox *box;
static struct nicam_mem mem;
static uint64_t calls_served;

static void count_call(struct nicam_message *message, void *context)
{
	calls_served++;
	OK(nicam_reply(message, message->data, message->length));
}

void interface_start(size_t longest)
{
	OK(nicam_init(&port));
	rank = nicam_rank(port);
	size = nicam_size(port);
	OK(nicam_handler_set(port, COUNT_CALL, count_call, NULL, 0));
	OK(nicam_mailbox_open(port, MAILBOX, &box));
	OK(nicam_alloc(port, sizeof(struct shared), &mem));
}

void interface_finish(void)
{
	const char *name;
	uint64_t value;

	for (int i = 0; !rank && (name = nicam_stat(port, i, &value)); i++)
		printf("counted %s=%llu\n", name, (unsigned long long)value);
	OK(nicam_finalize(port));
}

void interface_abort(int status)
{
	nicam_abort(port, status);
}

void interface_pass(int to, const void *out, int from, void *in, size_t length)
{
	struct nicam_msg_request receive;

	if (from != NOBODY)
		OK(nicam_msg_receive_nb(box, (struct nicam_match){ .source = from }, in, length,
					&receive, NULL));
	if (to != NOBODY)
		OK(nicam_msg_send(box, to, 0, out, length));
	if (from == NOBODY)
		return;
	OK(nicam_msg_wait(box, &receive));
	EQUAL(receive.status.length, length);
}

uint64_t interface_sum(uint64_t value)
{
	OK(nicam_allreduce(nicam_world(port), &value, &value, 1, NICAM_UINT64, NICAM_SUM));
	return value;
}

void interface_exercise(uint64_t round)
{
	struct nicam_addr block = nicam_at(&mem, offsetof(struct shared, block));
	struct shared *own = mem.base;
	char bytes[sizeof(own->block)];
	uint64_t echo, old;

	suite_fill(bytes, sizeof(bytes), round + rank);
	OK(nicam_put(port, next, block, bytes, sizeof(bytes)));
	memset(bytes, 0, sizeof(bytes));
	OK(nicam_get(port, next, bytes, block, sizeof(bytes)));
	CHECK(suite_matches(bytes, sizeof(bytes), round + rank));
	for (int i = 1; i <= ADDS; i++)
		OK(nicam_atomic64(port, 0, nicam_at(&mem, 0), NICAM_ATOMIC_ADD, 1,
				  i == ADDS ? &old : NULL));
	EQUAL(old / ADDS / size, round);
	EQUAL(nicam_call(port, 0, COUNT_CALL, &round, sizeof(round), &echo, sizeof(echo)),
	      sizeof(echo));
	EQUAL(echo, round);
	OK(nicam_barrier(nicam_world(port)));
	CHECK(suite_matches(own->block, sizeof(own->block), round + previous));
	EQUAL(own->counter, rank ? 0 : (round + 1) * ADDS * size);
	EQUAL(calls_served, rank ? 0 : (round + 1) * size);
}

void interface_await_any(void)
{
	struct nicam_msg_status status;

	OK(nicam_msg_probe(box, (struct nicam_match){ .source = NICAM_ANY_SOURCE }, &status, NULL));
}

void interface_poll_for(int from)
{
	struct nicam_msg_status status;
	int found;

	while (!(
		found = nicam_msg_peek(box, (struct nicam_match){ .source = from }, &status, NULL)))
		suite_nap();
	EQUAL(found, 1);
}

/* A name starts with its version, and what ranks tell each other starts with their names. */
static int gather_with_a_later_version(void *context, const void *mine, void *all, size_t length)
{
	memcpy(all, mine, length);
	memcpy((char *)all + length, mine, length);
	((char *)all)[length]++;
	return 0;
}

CASE(meets_a_later_version, ALONE)
{
	struct nicam_bootstrap pair = { 0, 2, gather_with_a_later_version, NULL };
	struct nicam_port *other;
	struct nicam_name name;

	EQUAL(nicam_init_with(&other, &pair), -EPROTO);
	OK(nicam_port_open(&other, 1));
	nicam_port_name(port, &name);
	name.bytes[0]++;
	EQUAL(nicam_peer_add(other, &name), -EPROTO);
	OK(nicam_port_close(other));
}
