// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Deadlines, in one binary heap. */
#include <stdlib.h>
#include <time.h>

#include "idle.h"
#include "timer.h"

static struct {
	pthread_mutex_t lock;
	struct nicam_timer **at;
	size_t count, room;
} heap = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void put(struct nicam_timer *timer, size_t place)
{
	heap.at[place] = timer;
	timer->place = place;
}

/* Fills the hole at place with timer, moving it up or down as far as it belongs. */
static void settle(struct nicam_timer *timer, size_t place)
{
	for (; place > 1 && heap.at[place / 2]->deadline > timer->deadline; place /= 2)
		put(heap.at[place / 2], place);
	for (size_t child; (child = 2 * place) <= heap.count; place = child) {
		if (child < heap.count && heap.at[child + 1]->deadline < heap.at[child]->deadline)
			child++;
		if (heap.at[child]->deadline >= timer->deadline)
			break;
		put(heap.at[child], place);
	}
	put(timer, place);
}

static void take_out(struct nicam_timer *timer)
{
	struct nicam_timer *last = heap.at[heap.count--];

	if (last != timer)
		settle(last, timer->place);
	timer->place = 0;
}

static void publish_and_unlock(void)
{
	nicam_store(&nicam_runtime.next_timer, heap.count ? heap.at[1]->deadline : NICAM_FOREVER);
	pthread_mutex_unlock(&heap.lock);
}

void nicam_timer_set(struct nicam_timer *timer)
{
	pthread_mutex_lock(&heap.lock);
	if (++heap.count >= heap.room) {
		heap.room = 2 * heap.count;
		heap.at = reallocarray(heap.at, heap.room, sizeof(struct nicam_timer *));
		if (!heap.at)
			nicam_fail("no memory for %zu timers", heap.count);
	}
	settle(timer, heap.count);
	publish_and_unlock();
	/* This worker's next process may compute for long. */
	nicam_idle_keep_watch();
}

void nicam_timer_cancel(struct nicam_timer *timer)
{
	pthread_mutex_lock(&heap.lock);
	if (timer->place)
		take_out(timer);
	publish_and_unlock();
}

bool nicam_timers_are_late(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * NICAM_SECOND + now.tv_nsec >= nicam_load(&nicam_runtime.next_timer);
}

void nicam_timers_fire(u64 now)
{
	pthread_mutex_lock(&heap.lock);
	while (heap.count && heap.at[1]->deadline <= now) {
		struct nicam_timer *timer = heap.at[1];

		take_out(timer);
		nicam_alarm_ring(timer->alarm);
	}
	publish_and_unlock();
}

uint64_t nicam_time(void)
{
	return nicam_now();
}

void nicam_sleep_until(uint64_t deadline)
{
	nicam_alt(NULL, 0, NULL, deadline);
}
