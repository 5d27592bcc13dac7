/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Triggered operations: transfers that wait for a counter or a team. Under the port's lock. */
#ifndef NICAM_WHEN_H
#define NICAM_WHEN_H

#include "../port/port.h"

struct nicam_core;

struct nicam_whens {
	LIST_HEAD(, nicam_watch) watches;
	u32 count; /* Of watches. Peeked at without the lock. */
};

/* Takes the lock itself, and copies at most two transfers. */
int nicam_when_add(struct nicam_core *core, const struct nicam_when *when, int rank,
		   const struct nicam_transfer *transfers, u32 count);

void nicam_whens_fire(struct nicam_core *core);

/* Ends the operations whose counters lie in this memory, which is about to go. */
void nicam_whens_cancel(struct nicam_core *core, const void *start, size_t length);
void nicam_whens_stop(struct nicam_core *core);

#endif
