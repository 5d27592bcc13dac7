// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What a worker does when it has nothing to run. Moving a process to another core costs more than
 * many switches, so a thief takes only from a queue whose head has waited since its last look.
 * One idle worker keeps watch in this way, in naps, and the others sleep.
 */
#include <sched.h>
#include <time.h>

#include "failure.h"
#include "idle.h"
#include "timer.h"

#define PATIENCE (10 * NICAM_MICROSECOND)
#define SPIN (100 * NICAM_MICROSECOND)
#define NAP (100 * NICAM_MICROSECOND)
#define SHORT_NAP (20 * NICAM_MICROSECOND)
#define NAP_MAX NICAM_MILLISECOND

/* The watch ends when nothing has been made ready for so long. */
#define WATCH (10 * NICAM_MILLISECOND)
#define SLEEP (100 * NICAM_MILLISECOND)

/* For an answer from another node, giving way to other ranks after the first part. */
#define POLL_ALONE (30 * NICAM_MICROSECOND)
#define POLL (2 * NICAM_MILLISECOND)

static struct nicam_runtime *const runtime = &nicam_runtime;

static void ring(struct nicam_worker *worker)
{
	if (worker->rest == NICAM_ASLEEP) {
		nicam_fetch_add(&runtime->searching, 1);
		nicam_store(&runtime->asleep, runtime->asleep - 1);
	}
	if (worker->rest != NICAM_AWAKE)
		pthread_cond_signal(&worker->bell);
	worker->rest = NICAM_AWAKE;
}

static void ring_one(enum nicam_rest least)
{
	for (int i = 0; i < runtime->count; i++) {
		if (runtime->workers[i].rest >= least) {
			ring(&runtime->workers[i]);
			return;
		}
	}
}

void nicam_idle_rouse(void)
{
	pthread_mutex_lock(&runtime->lock);
	if (!nicam_load(&runtime->searching))
		ring_one(NICAM_ASLEEP);
	pthread_mutex_unlock(&runtime->lock);
}

void nicam_idle_ring_first(void)
{
	pthread_mutex_lock(&runtime->lock);
	ring(runtime->workers);
	pthread_mutex_unlock(&runtime->lock);
}

void nicam_idle_post(struct nicam_process *process)
{
	pthread_mutex_lock(&runtime->lock);
	nicam_line_add(&runtime->inbox, process);
	ring_one(NICAM_NAPPING);
	pthread_mutex_unlock(&runtime->lock);
}

static struct nicam_process *do_chores(struct nicam_worker *worker, u64 now)
{
	void (*poll)(void) = nicam_acquire(&runtime->poll);

	if (poll)
		poll();
	if (now >= nicam_load(&runtime->next_timer))
		nicam_timers_fire(now);
	if (nicam_load(&runtime->inbox.first)) {
		struct nicam_process *first;

		pthread_mutex_lock(&runtime->lock);
		first = runtime->inbox.first;
		nicam_store(&runtime->inbox.first, NULL);
		pthread_mutex_unlock(&runtime->lock);
		nicam_ready_all(first);
	}
	return nicam_worker_take(worker);
}

/* The kernel may wake a thread on its waker's CPU, and leave both there for a long time. */
static void step_aside(const struct nicam_worker *victim)
{
	int cpu = sched_getcpu();
	cpu_set_t allowed, others;

	if (cpu != nicam_load(&victim->cpu) || sched_getaffinity(0, sizeof(allowed), &allowed) ||
	    CPU_COUNT(&allowed) < runtime->count)
		return;
	others = allowed;
	CPU_CLR(cpu, &others);
	sched_setaffinity(0, sizeof(others), &others);
	sched_setaffinity(0, sizeof(allowed), &allowed);
}

/* Returns whether any other worker has made a process ready since the last look. */
static bool look_around(struct nicam_worker *worker, bool *stole)
{
	int count = nicam_load(&runtime->started), own = (int)(worker - runtime->workers);
	bool stirring = false;

	for (int step = 1; step < count && !*stole; step++) {
		int index = (own + step) % count;
		struct nicam_run_queue *victim = &runtime->workers[index].queue;
		u64 seen = worker->tails_seen[index];

		worker->tails_seen[index] = nicam_acquire(&victim->tail);
		stirring |= worker->tails_seen[index] != seen;
		*stole = nicam_run_queue_steal(&worker->queue, victim, seen);
		if (*stole)
			step_aside(&runtime->workers[index]);
	}
	return stirring;
}

/* A worker rests only with an empty queue, and leaves its rest only under the lock. */
static bool is_deadlocked(const struct nicam_worker *worker)
{
	for (int i = 0; i < runtime->started; i++) {
		if (&runtime->workers[i] != worker && runtime->workers[i].rest == NICAM_AWAKE)
			return false;
	}
	return !nicam_load(&runtime->outside) &&
	       nicam_load(&runtime->next_timer) == NICAM_FOREVER &&
	       nicam_load(&runtime->first_due) == NICAM_FOREVER;
}

static void wait_for_bell(struct nicam_worker *worker, u64 until)
{
	struct timespec deadline =
		nicam_timespec(nicam_min(until, nicam_load(&runtime->next_timer)));

	pthread_cond_clockwait(&worker->bell, &runtime->lock, CLOCK_MONOTONIC, &deadline);
}

static bool sees_work(void)
{
	for (int i = 0; i < runtime->started; i++) {
		const struct nicam_run_queue *queue = &runtime->workers[i].queue;

		if (nicam_load(&queue->head) != nicam_load(&queue->tail))
			return true;
	}
	return false;
}

/* Returns whether another thread ended it. */
static bool rest(struct nicam_worker *worker, u64 now, u64 nap, bool watching)
{
	bool rung;

	pthread_mutex_lock(&runtime->lock);
	if (runtime->inbox.first ||
	    (worker == runtime->workers && nicam_load(&runtime->first_due) != NICAM_FOREVER)) {
		pthread_mutex_unlock(&runtime->lock);
		return true;
	}
	if (is_deadlocked(worker)) {
		pthread_mutex_unlock(&runtime->lock);
		nicam_failure_deadlock();
	}
	if (watching && nicam_load(&runtime->searching) == 1) {
		worker->rest = NICAM_NAPPING;
		wait_for_bell(worker, now + nap);
	} else {
		worker->rest = NICAM_ASLEEP;
		nicam_store(&runtime->asleep, runtime->asleep + 1);
		nicam_fetch_add(&runtime->searching, -1);
		wait_for_bell(worker, now + NAP_MAX);
		if (worker->rest == NICAM_ASLEEP &&
		    (nicam_load(&runtime->searching) || !sees_work()))
			wait_for_bell(worker, now + SLEEP);
	}
	rung = worker->rest == NICAM_AWAKE;
	ring(worker);
	pthread_mutex_unlock(&runtime->lock);
	return rung;
}

struct nicam_process *nicam_idle_search(struct nicam_worker *worker)
{
	u64 now = nicam_now(), began = now, looked = now, stirred = now;
	struct nicam_process *process = do_chores(worker, now);
	bool stole = false, polls;
	u64 nap = NAP;

	if (process)
		return process;
	polls = !nicam_fetch_add(&runtime->searching, 1) && nicam_load(&runtime->poll);
	do {
		if (now - began >= (polls && nicam_load(&runtime->outside) ? POLL : SPIN)) {
			/* Any queue may turn over in a long nap, so a short one follows. */
			nap = nap > NAP && stirred == looked ?
				      SHORT_NAP :
				      nicam_min(nicam_max((now - began) / 8, NAP), NAP_MAX);
			if (rest(worker, now, nap, now - stirred < WATCH))
				began = stirred = nicam_now();
		} else if (now - began >= POLL_ALONE) {
			sched_yield();
		} else {
			nicam_relax();
		}
		now = nicam_now();
		if (now - looked >= PATIENCE) {
			stole = false;
			stirred = look_around(worker, &stole) ? now : stirred;
			looked = now;
		}
	} while (!(process = do_chores(worker, now)));
	nicam_fetch_add(&runtime->searching, -1);
	if (stole || nicam_load(&runtime->next_timer) != NICAM_FOREVER ||
	    worker->queue.tail != nicam_load(&worker->queue.head))
		nicam_idle_keep_watch();
	return process;
}
