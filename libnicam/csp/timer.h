/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_TIMER_H
#define NICAM_TIMER_H

#include "process.h"

/* Several causes may ring it, and the first one makes its process ready. */
struct nicam_alarm {
	struct nicam_process *process;
	u32 has_rung;
};

/* Returns whether this was the first. */
static inline bool nicam_alarm_trip(struct nicam_alarm *alarm)
{
	return !__atomic_exchange_n(&alarm->has_rung, 1, __ATOMIC_ACQ_REL);
}

static inline void nicam_alarm_ring(struct nicam_alarm *alarm)
{
	if (nicam_alarm_trip(alarm))
		nicam_ready(alarm->process);
}

struct nicam_timer {
	struct nicam_alarm *alarm;
	u64 deadline;
	size_t place; /* In the heap, from 1. */
};

/* Every timer that is set must be cancelled, even if it has fired. */
void nicam_timer_set(struct nicam_timer *timer);
void nicam_timer_cancel(struct nicam_timer *timer);

/* By a clock that is cheap enough for every switch, and a few milliseconds behind. */
NICAM_ASIDE bool nicam_timers_are_late(void);
void nicam_timers_fire(u64 now);

#endif
