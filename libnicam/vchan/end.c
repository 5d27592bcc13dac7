// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The table of a node's ends, and the channels that have both ends in it. */
#include <stdio.h>
#include <stdlib.h>

#include "end.h"

static int by_handle(const void *left, const void *right)
{
	return ((const struct nicam_vchan_end *)left)->wire.handle -
	       ((const struct nicam_vchan_end *)right)->wire.handle;
}

struct nicam_vchan_end *nicam_end_find(const struct nicam_ends *ends, int handle)
{
	struct nicam_vchan_end key;

	key.wire.handle = handle;
	return ends->count ? bsearch(&key, ends->all, ends->count, sizeof(key), by_handle) : NULL;
}

void nicam_end_describe(const struct channel *channel, char *text, size_t size)
{
	const struct nicam_wire *wire = &nicam_end_of(channel)->wire;

	snprintf(text, size, "handle %d, wired to node %d, handle %d", wire->handle,
		 wire->node_there, wire->handle_there);
}

static void send_within(struct channel *channel, const void *data, size_t length)
{
	nicam_soft_send(&nicam_end_of(channel)->other->channel, data, length);
}

static const struct nicam_channel_kind within = { send_within, nicam_soft_receive,
						  nicam_end_describe };

void nicam_ends_make(struct nicam_ends *ends, const struct nicam_wiring *wiring,
		     const struct nicam_channel_kind *remote)
{
	ends->all = calloc(wiring->count + 1, sizeof(*ends->all));
	if (!ends->all)
		nicam_fail("no memory for %u virtual channels", wiring->count);
	ends->count = wiring->count;
	for (size_t i = 0; i < ends->count; i++)
		ends->all[i].wire = wiring->wires[i];
	qsort(ends->all, ends->count, sizeof(*ends->all), by_handle);
	for (struct nicam_vchan_end *end = ends->all; end < ends->all + ends->count; end++) {
		if (end->wire.node_there == wiring->node)
			end->other = nicam_end_find(ends, end->wire.handle_there);
		end->channel.kind = end->other ? &within : remote;
		end->channel.is_outside = !end->other;
	}
}
