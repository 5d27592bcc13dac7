/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_IDLE_H
#define NICAM_IDLE_H

#include "worker.h"

/* Does the chores, then steals or sleeps until there is a process to run. */
struct nicam_process *nicam_idle_search(struct nicam_worker *worker);

NICAM_ASIDE void nicam_idle_rouse(void);
NICAM_ASIDE void nicam_idle_ring_first(void);

/* Makes a process ready from a thread that is no worker. */
NICAM_ASIDE void nicam_idle_post(struct nicam_process *process);

/*
 * For whoever has work to spare. It needs no fence: a worker that falls asleep looks once more,
 * a nap later, and never sleeps for good.
 */
static inline void nicam_idle_keep_watch(void)
{
	if (unlikely(nicam_load(&nicam_runtime.asleep)) && !nicam_load(&nicam_runtime.searching))
		nicam_idle_rouse();
}

#endif
