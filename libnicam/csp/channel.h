/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_CHANNEL_H
#define NICAM_CHANNEL_H

#include <sys/queue.h>

#include "timer.h"
#include "turn.h"

/* A process in a send or a receive. It lies on that one's stack. */
struct nicam_party {
	struct nicam_process *process;
	void *data;
	size_t length;
	struct nicam_party *next;
};

/* One channel's part in an ALT. */
struct nicam_guard {
	struct nicam_alarm *alarm;
	LIST_ENTRY(nicam_guard) link;
};

struct channel;

/* What a layer puts in place of a channel's own two calls. */
struct nicam_channel_kind {
	void (*send)(struct channel *channel, const void *data, size_t length);
	void (*receive)(struct channel *channel, void *buffer, size_t length);
	/* Writes the words that tell a user which channel this is. */
	void (*describe)(const struct channel *channel, char *text, size_t size);
};

struct channel {
	u32 lock; /* Of all but kind. */
	bool is_offered; /* A sender waits. If not, the parties are receivers. */
	bool is_outside; /* A sender may come from another node. */
	const struct nicam_channel_kind *kind;
	struct nicam_party *first, *last;
	LIST_HEAD(, nicam_guard) guards;
	struct nicam_turn claims[2];
};

_Static_assert(sizeof(struct channel) <= sizeof(struct nicam_channel), "a channel must fit");

/* The two calls of a channel within the node, whatever its kind. */
void nicam_soft_send(struct channel *channel, const void *data, size_t length);
void nicam_soft_receive(struct channel *channel, void *buffer, size_t length);

void nicam_channel_mismatch(const struct channel *channel, size_t sent, size_t wanted)
	__attribute__((noreturn, cold));

/* Under the lock: makes each ALT that waits for the channel look again. */
static inline void nicam_channel_alert(const struct channel *channel)
{
	struct nicam_guard *guard;

	LIST_FOREACH(guard, &channel->guards, link)
		nicam_alarm_ring(guard->alarm);
}

#endif
