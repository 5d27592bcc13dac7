// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "world.h"

struct event {
	u64 time;
	u64 order;
	void (*happen)(void *);
	void *argument;
};

static struct event *heap;
static size_t events, capacity;
static u64 events_ever;
static u64 generator;

/* As on a real machine, the monotonic clock is past zero. */
static u64 now = SECOND;

void sim_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "# %s:%d: at %llu ns, expected %s\n", file, line, now, condition);
	abort();
}

void *sim_allocate(size_t size)
{
	void *memory = calloc(1, size ?: 1);

	sim_check(memory);
	return memory;
}

/* The finalizer of SplitMix64. */
u64 sim_hash(u64 value)
{
	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
	value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
	return value ^ value >> 31;
}

void sim_restart(void)
{
	events = 0;
	now = SECOND;
}

void sim_seed(u64 seed)
{
	generator = sim_hash(seed);
}

u64 sim_random(void)
{
	generator += 0x9e3779b97f4a7c15ULL;
	return sim_hash(generator);
}

u64 sim_below(u64 limit)
{
	return limit ? sim_random() % limit : 0;
}

bool sim_chance(double probability)
{
	return probability > 0 && (sim_random() >> 11) * 0x1p-53 < probability;
}

void sim_randomize(void *bytes, size_t length)
{
	u8 *to = bytes;
	u64 word;

	for (; length >= sizeof(word); length -= sizeof(word), to += sizeof(word)) {
		word = sim_random();
		memcpy(to, &word, sizeof(word));
	}
	word = sim_random();
	memcpy(to, &word, length);
}

u64 sim_now(void)
{
	return now;
}

static bool earlier(const struct event *a, const struct event *b)
{
	return a->time != b->time ? a->time < b->time : a->order < b->order;
}

void sim_after(u64 delay, void (*happen)(void *), void *argument)
{
	struct event event = { now + delay, events_ever++, happen, argument };
	size_t place = events++;

	if (events > capacity) {
		capacity = 2 * events;
		heap = reallocarray(heap, capacity, sizeof(*heap));
		sim_check(heap);
	}
	for (; place && earlier(&event, &heap[(place - 1) / 2]); place = (place - 1) / 2)
		heap[place] = heap[(place - 1) / 2];
	heap[place] = event;
}

static struct event take_first(void)
{
	struct event first = heap[0], last = heap[--events];
	size_t place = 0;

	for (size_t child = 1; child < events; child = 2 * place + 1) {
		if (child + 1 < events && earlier(&heap[child + 1], &heap[child]))
			child++;
		if (!earlier(&heap[child], &last))
			break;
		heap[place] = heap[child];
		place = child;
	}
	heap[place] = last;
	return first;
}

bool sim_step(u64 deadline)
{
	struct event event;

	if (!events || heap[0].time > deadline) {
		now = deadline;
		return false;
	}
	event = take_first();
	now = event.time;
	event.happen(event.argument);
	return true;
}

void sim_run_for(u64 duration)
{
	u64 deadline = now + duration;

	while (sim_step(deadline))
		;
}
