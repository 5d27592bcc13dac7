// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The workload on virtual channels. Rank K is node K + 1, and handle K + 2 leads to it. */
#include <nicam/vchan.h>

#include "workload.h"

#define RANKS_MAX 256

static struct nicam_channel *channels[RANKS_MAX];

struct message {
	int to;
	const void *data;
	size_t length;
};

void interface_start(size_t longest)
{
	const char *nodes = getenv("NICAM_TEST_NODES");

	CHECK(nodes);
	rank = nicam_node_number() - 1;
	size = (int)strtol(nodes, NULL, 10);
	CHECK(size <= RANKS_MAX);
	for (int other = 0; other < size; other++) {
		if (other != rank && (!rank || !other || abs(other - rank) == 1))
			channels[other] = nicam_vchan(other + 2);
	}
}

void interface_finish(void)
{
}

void interface_abort(int status)
{
	exit(status);
}

static void send_message(void *argument)
{
	const struct message *message = argument;

	nicam_channel_send(channels[message->to], message->data, message->length);
}

void interface_pass(int to, const void *out, int from, void *in, size_t length)
{
	struct message message = { to, out, length };
	struct nicam_group sender = {};

	if (to != NOBODY)
		nicam_spawn(&sender, &(struct nicam_task){ send_message, &message, 0, "sender" });
	if (from != NOBODY)
		nicam_channel_receive(channels[from], in, length);
	nicam_join(&sender);
}

uint64_t interface_sum(uint64_t value)
{
	if (rank) {
		nicam_channel_send(channels[0], &value, sizeof(value));
		nicam_channel_receive(channels[0], &value, sizeof(value));
		return value;
	}
	for (int from = 1; from < size; from++) {
		uint64_t part;

		nicam_channel_receive(channels[from], &part, sizeof(part));
		value += part;
	}
	for (int to = 1; to < size; to++)
		nicam_channel_send(channels[to], &value, sizeof(value));
	return value;
}

/* An ALT takes one word from each rank, as they come. */
void interface_exercise(uint64_t round)
{
	struct nicam_channel *unheard[RANKS_MAX];
	uint64_t word = round + rank;

	if (rank) {
		nicam_channel_send(channels[0], &word, sizeof(word));
		return;
	}
	memcpy(unheard, channels, sizeof(unheard));
	for (int left = size - 1; left; left--) {
		int from = nicam_alt(unheard, size, NULL, NICAM_FOREVER);

		nicam_channel_receive(unheard[from], &word, sizeof(word));
		EQUAL(word, round + from);
		unheard[from] = NULL;
	}
}

void interface_await_any(void)
{
	nicam_alt(channels, size, NULL, NICAM_FOREVER);
}

void interface_poll_for(int from)
{
	while (nicam_alt(&channels[from], 1, NULL, NICAM_SKIP) < 0)
		suite_nap();
}
