/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_DRIVER_QUEUE_H
#define NICAM_DRIVER_QUEUE_H

#include <linux/hrtimer.h>
#include <linux/spinlock.h>
#include <uapi/nicam_driver.h>

#include "firmware/transmit.h"

struct nicam_queue {
	spinlock_t lock; /* Guards the rest, and each peer's transmit half. Softirqs take it. */
	struct nicam_tx tx;
	struct hrtimer timer;
	u64 timer_due; /* NICAM_NEVER unless the timer is started. */

	/* The mapped port shows copies of these, which are never read back. */
	u32 command_head; /* The polling thread peeks at it without the lock. */
	u32 completion_tail;

	bool completed; /* There are completions that no sleeper has been told of. */
};

int nicam_queue_init(struct nicam_port *port, const struct nicam_ioc_start *request);
void nicam_queue_destroy(struct nicam_port *port);
int nicam_queue_doorbell(struct nicam_port *port);
/* Takes one share of the commands. False if there were none. */
bool nicam_queue_poll(struct nicam_port *port);

/* Both need softirqs to be off. A run is due after feedback. */
void nicam_queue_feedback(struct nicam_port *port, u32 index, const struct nicam_header *header,
			  u32 length);
void nicam_queue_run(struct nicam_port *port);

#endif
