/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The threads that run processes. */
#ifndef NICAM_WORKER_H
#define NICAM_WORKER_H

#include <pthread.h>

#include "queue.h"
#include "stack.h"

enum nicam_rest {
	NICAM_AWAKE,
	NICAM_NAPPING, /* It will look at the others' queues again soon. */
	NICAM_ASLEEP, /* It must be roused for that. */
};

struct nicam_worker {
	struct nicam_run_queue queue;

	/* The worker's own. */
	struct nicam_process *running __attribute__((aligned(128)));
	void *idle_context, *idle_fiber;
	struct nicam_process *handed; /* For the idle context to run. */
	struct nicam_stack *vacated; /* For it to free. */
	u32 switches;
	int cpu; /* Where it ran lately. */
	struct nicam_stack_cache stacks;
	u64 *tails_seen; /* Of each worker's queue, at this one's last look. */

	/* Under the runtime's lock. */
	enum nicam_rest rest __attribute__((aligned(128)));
	pthread_cond_t bell;
};

struct nicam_runtime {
	/* Read at every switch, and seldom written. */
	struct nicam_worker *workers;
	int count, started;
	u32 asleep;
	u64 next_timer;
	struct nicam_line inbox; /* Made ready by other threads. Under the lock. */
	void (*poll)(void); /* Of a layer that makes processes ready from outside. */

	u32 searching __attribute__((aligned(128))); /* Workers that are idle, and not asleep. */
	u32 outside; /* Processes that wait for another thread or node. */
	pthread_mutex_t lock;

	/* Only worker 0 may run it, so it is in no queue. It is due when that head gets here. */
	u64 first_due __attribute__((aligned(128)));
	struct nicam_process first;
	void *first_fiber;
	bool first_has_stopped;
};

extern struct nicam_runtime nicam_runtime;

/* The caller's, starting the runtime if need be. After a switch it may be another. */
struct nicam_worker *nicam_worker(void);

/* NULL on other threads. */
struct nicam_worker *nicam_worker_if_any(void);

/* Until there is a second process, the first needs no other thread. */
void nicam_workers_start(void);

/* Keeps poll() called while workers switch or idle. */
void nicam_workers_poll(void (*poll)(void));

/* What a worker runs on its idle stack. */
void nicam_worker_idle(void) __attribute__((noreturn));

/* Returns NULL if the worker has nothing to run, or should do its chores first. */
struct nicam_process *nicam_worker_next(struct nicam_worker *worker);
struct nicam_process *nicam_worker_take(struct nicam_worker *worker);

/* Leaves the running process, which may be NULL if it has ended, for next or the idle context. */
void nicam_worker_switch(struct nicam_worker *worker, struct nicam_process *self,
			 struct nicam_process *next);

#endif
