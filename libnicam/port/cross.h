/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Puts and gets on a neighbour's registered memory, which the kernel copies from
 * process to process. Where it refuses to, they go by system messages. No lock is needed.
 */
#ifndef NICAM_CROSS_H
#define NICAM_CROSS_H

#include "segment.h"
#include "transfer.h"

/* In a station: what its rank has registered. */
struct nicam_exposed {
	int pid; /* As the rank sees it, which may be in another namespace. */
	const u64 *key; /* Where its port's key is, which proves that the pid is right. */
	u32 copying; /* Its threads that are in a neighbour's window. */
	struct nicam_window {
		u8 *base; /* Published last. NULL while the number is free. */
		size_t size;
		u32 users; /* Neighbours that are copying. */
	} windows[NICAM_SEGMENTS - NICAM_SHARED_SEGMENTS];
};

void nicam_cross_start(struct nicam_port *port);
void nicam_cross_expose(struct nicam_port *port, const struct nicam_segment *segment);
/* Returns when no neighbour is copying. */
void nicam_cross_withdraw(struct nicam_port *port, u32 id);

/* What the kernel said when it was last asked. */
bool nicam_cross_is_allowed(struct nicam_port *port, u32 neighbour);

/* False unless all has been read, and from the right process. */
bool nicam_cross_read(struct nicam_port *port, u32 neighbour, const struct nicam_piece *pieces,
		      u32 count);

bool nicam_cross_takes(struct nicam_port *port, u32 neighbour,
		       const struct nicam_transfer *transfer);
/* False if the neighbour has no such memory, or the kernel has begun to refuse. */
bool nicam_cross_run(struct nicam_port *port, u32 neighbour, const struct nicam_transfer *transfer);

#endif
