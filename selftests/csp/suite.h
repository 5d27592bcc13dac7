/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_CSP_SUITE_H
#define NICAM_CSP_SUITE_H

#include <nicam/csp.h>

#include "../lib/case.h"

#define MILLISECOND 1000000ULL
#define COUNT(counter) __atomic_add_fetch(counter, 1, __ATOMIC_SEQ_CST)

/* The case's processes, which are joined when it ends. */
extern struct nicam_group children;

#define START(function, argument) \
	nicam_spawn(&children, &(struct nicam_task){ function, (void *)(argument), 0, #function })

static inline void send_int(struct nicam_channel *channel, int value)
{
	nicam_channel_send(channel, &value, sizeof(value));
}

static inline int receive_int(struct nicam_channel *channel)
{
	int value;

	nicam_channel_receive(channel, &value, sizeof(value));
	return value;
}

static inline void await_sender(struct nicam_channel *channel)
{
	EQUAL(nicam_alt(&channel, 1, NULL, NICAM_FOREVER), 0);
}

#endif
