/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_END_H
#define NICAM_END_H

#include "../csp/channel.h"
#include "wiring.h"

/* One direction's meeting with the other node. */
struct nicam_meeting {
	struct nicam_turn turn;
	struct nicam_party *party; /* Ours, if it came first. */
	bool has_come; /* Theirs, if that did. */
	size_t length;
	void *data;
};

/* This node's end of a virtual channel. The channel's lock covers it. */
struct nicam_vchan_end {
	struct channel channel; /* What comes in. */
	struct nicam_wire wire;
	bool is_open;
	struct nicam_vchan_end *other; /* If that is on this node too. */
	struct nicam_meeting meetings[2]; /* By enum nicam_end. */
};

struct nicam_ends {
	struct nicam_vchan_end *all; /* In order of handles. */
	size_t count;
};

static inline struct nicam_vchan_end *nicam_end_of(const struct channel *channel)
{
	return (struct nicam_vchan_end *)channel;
}

/* NULL if the handle is not wired. */
struct nicam_vchan_end *nicam_end_find(const struct nicam_ends *ends, int handle);

/* Takes the wires. remote is the kind of those that lead to other nodes. */
void nicam_ends_make(struct nicam_ends *ends, const struct nicam_wiring *wiring,
		     const struct nicam_channel_kind *remote);

void nicam_end_describe(const struct channel *channel, char *text, size_t size);

#endif
