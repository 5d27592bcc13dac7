/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Operations on a rank of this node, through shared memory. They need no lock. */
#ifndef NICAM_LOCAL_H
#define NICAM_LOCAL_H

#include "port.h"

/* The largest fragment of a message. Longer messages must be sent under the port's lock. */
#define NICAM_LOCAL_FRAGMENT 8192

/*
 * Returns 0, -EFAULT, or -EAGAIN if a ring is full or it takes a system message. An END is
 * done when the neighbour has run the background handlers of all that was there before it.
 */
int nicam_local_run(struct nicam_port *port, u32 neighbour, u32 lane,
		    struct nicam_transfer *transfer);

/* An aligned word moves whole, since a rank may be polling it. */
static inline void nicam_local_copy(void *to, const void *from, size_t length)
{
	uintptr_t both = (uintptr_t)to | (uintptr_t)from;

	if (length == sizeof(u64) && !(both % sizeof(u64)))
		nicam_release((u64 *)to, nicam_acquire((const u64 *)from));
	else if (length == sizeof(u32) && !(both % sizeof(u32)))
		nicam_release((u32 *)to, nicam_acquire((const u32 *)from));
	else
		memmove(to, from, length);
}

/* Queues one fragment in one of the neighbour's rings. False if there is no room. */
bool nicam_local_push(struct nicam_port *port, u32 neighbour, u32 ring, const struct nicam_op *op,
		      const void *payload);

#endif
