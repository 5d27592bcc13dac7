/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Who keeps a port moving: a caller that waits, or else the progress thread. */
#ifndef NICAM_PROGRESS_H
#define NICAM_PROGRESS_H

#include "../port/port.h"

struct nicam_core;

/* Under the port's lock. */
struct nicam_progress {
	pthread_t thread;
	bool running, stopping;
	int epoll, timer;
	bool watching; /* The thread will wake for the socket. */
	u64 alarm_span; /* How far off the thread's timer was set, or NICAM_NEVER. */
	u64 tick, short_span;
	u32 activity_seen;
	u64 active_at;
	u32 data_frames_seen;
	u32 idle_wakes; /* By frames, since the last that carried data. */

	/* Hints, which need no lock: when a caller was last in a wait, and in a single look. */
	u64 attended_at __attribute__((aligned(64)));
	u64 looked_at;
	u32 polls;
	u32 waits_seen; /* The outbox's count, when the timer was set. */
	u32 waiters; /* Callers in a wait, and not asleep. */
};

int nicam_progress_start(struct nicam_core *core);
int nicam_progress_watch_node(struct nicam_core *core);
void nicam_progress_stop(struct nicam_core *core);

/*
 * Under the lock: one pass over the port, its collectives and its calls. True if
 * there may be more.
 */
bool nicam_progress_advance(struct nicam_core *core, u64 now);

/* Unlocks the port, having made sure that the thread will see to what is left under way. */
void nicam_leave(struct nicam_core *core);

/* Unlocks the port for a caller that goes on to wait, and so needs no timer until it departs. */
void nicam_step_aside(struct nicam_core *core);
void nicam_depart(struct nicam_core *core);

/* What a burst has held back leaves now, and the next operation is not part of it. */
void nicam_end_burst(struct nicam_core *core);

/* Under the lock: the caller is going away, and frames must not wait for the thread to notice. */
void nicam_progress_hand_over(struct nicam_core *core);

/* Under the lock: hands over, and has the thread woken from now on for what it waits for. */
void nicam_progress_listen(struct nicam_core *core);

#endif
