// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "suite.h"

static struct nicam_phase phase;
static uint64_t counter;

struct sum {
	int depth;
	long leaves;
};

static void split(void *argument)
{
	struct sum *sum = argument, halves[2] = { { sum->depth - 1, 1 }, { sum->depth - 1, 1 } };

	if (!sum->depth)
		return;
	nicam_par((struct nicam_task[]){ { .function = split, .argument = &halves[0] },
					 { .function = split, .argument = &halves[1] } },
		  2);
	sum->leaves = halves[0].leaves + halves[1].leaves;
}

CASE(par_nests_and_main_keeps_its_thread)
{
	for (int i = 0; i < 20; i++) {
		struct sum sum = { 10, 0 };

		split(&sum);
		EQUAL(sum.leaves, 1024);
		EQUAL(gettid(), getpid());
	}
}

static void meet_without_switching(void *unused)
{
	COUNT(&counter);
	EVENTUALLY(suite_read(&counter) == (uint64_t)nicam_workers());
}

CASE(sleeping_workers_take_work_from_a_busy_one)
{
	counter = 0;
	nicam_sleep_until(nicam_time() + 30 * MILLISECOND);
	for (int i = 1; i < nicam_workers(); i++)
		START(meet_without_switching, NULL);
	meet_without_switching(NULL);
}

static void mark(void *marks, size_t from, size_t to)
{
	while (from < to)
		((char *)marks)[from++]++;
}

CASE(parallel_for_visits_each_index_once)
{
	static const size_t counts[] = { 0, 1, 33, 1000003 }, grains[] = { 0, 7, SIZE_MAX };

	for (int i = 0; i < 12; i++) {
		char *marks = suite_buffer(counts[i % 4]);

		nicam_parallel_for(counts[i % 4], grains[i / 4], mark, marks);
		EQUAL(strspn(marks, "\1"), counts[i % 4]);
	}
}

static uint64_t arrived[50];

static void step_then_resign(void *steps)
{
	for (intptr_t step = 0; step < (intptr_t)steps; step++) {
		COUNT(&arrived[step]);
		nicam_phase_sync(&phase);
		EQUAL(suite_read(&arrived[step]), 50 - step);
	}
	nicam_phase_resign(&phase);
}

CASE(a_barrier_waits_for_all_that_have_not_resigned)
{
	nicam_phase_enrol(&phase, 50);
	for (intptr_t i = 1; i <= 50; i++)
		START(step_then_resign, i);
}

static void sleep_until(void *deadline)
{
	nicam_sleep_until((uintptr_t)deadline);
	CHECK(nicam_time() >= (uintptr_t)deadline);
	COUNT(&counter);
}

CASE(timers_fire_among_busy_processes_and_never_early)
{
	counter = 0;
	for (int i = 0; i < 2000; i++)
		START(sleep_until, nicam_time() + random() % (20 * MILLISECOND));
	for (double deadline = suite_now() + 60; suite_read(&counter) < 2000; nicam_yield())
		CHECK(suite_now() < deadline);
}

static void *wake_often(void *process)
{
	for (int i = 0; i < 200; i++) {
		if (i % 4 == 0)
			suite_nap();
		nicam_wake(process);
	}
	return NULL;
}

static void wait_for_a_thread(void *unused)
{
	pthread_t thread;

	OK(pthread_create(&thread, NULL, wake_often, nicam_self()));
	for (int i = 0; i < 200; i++)
		nicam_park_outside();
	OK(pthread_join(thread, NULL));
}

CASE(another_thread_wakes_a_process)
{
	wait_for_a_thread(NULL);
	START(wait_for_a_thread, NULL);
}

static void use_stack(void *bytes)
{
	char frame[(size_t)bytes];

	suite_fill(frame, sizeof(frame), 1);
	nicam_yield();
	CHECK(suite_matches(frame, sizeof(frame), 1));
}

CASE(a_process_has_the_stack_that_it_asks_for)
{
	for (size_t bytes = 1000; bytes < 30000000; bytes *= 3)
		nicam_spawn(&children,
			    &(struct nicam_task){ use_stack, (void *)bytes, bytes, NULL });
}

static void use_much_stack(void *unused, size_t from, size_t to)
{
	use_stack((void *)1000000);
}

CASE(the_helpers_of_main_have_room_like_it)
{
	nicam_parallel_for(50, 1, use_much_stack, NULL);
}

static struct nicam_group open_group;

static void count_later(void *unused)
{
	nicam_yield();
	COUNT(&counter);
}

static void add_members(void *done)
{
	for (int i = 0; i < 20000; i++) {
		nicam_spawn(&open_group, &(struct nicam_task){ .function = count_later });
		for (int turns = i % 4; turns; turns--)
			nicam_yield();
	}
	COUNT((uint64_t *)done);
}

CASE(an_outsider_adds_to_a_group_during_joins)
{
	uint64_t done = 0;

	counter = 0;
	START(add_members, &done);
	for (; !suite_read(&done); nicam_yield())
		nicam_join(&open_group);
	nicam_join(&open_group);
	EQUAL(suite_read(&counter), 20000);
}

static void fail_after_waits(void *unused)
{
	for (int i = 0; i < 100; i++) {
		errno = 0;
		nicam_sleep_until(nicam_time() + 20000);
		EQUAL(close(-1) ? errno : 0, EBADF);
	}
}

CASE(errno_follows_a_process_between_workers)
{
	for (int i = 0; i < 10; i++)
		START(fail_after_waits, NULL);
}

static void meet_all(void *unused)
{
	COUNT(&counter);
	nicam_phase_sync(&phase);
	EQUAL(suite_read(&counter), 100000);
}

static long status_kib(const char *field)
{
	FILE *file = fopen("/proc/self/status", "r");
	char text[4096] = "";

	CHECK(file && fread(text, 1, sizeof(text) - 1, file) && !fclose(file));
	return strtol(strstr(text, field) + strlen(field), NULL, 10);
}

CASE(a_hundred_thousand_run_at_once_in_under_a_gibibyte, ALONE)
{
	long kib;

	nicam_phase_enrol(&phase, 100000);
	for (int i = 0; i < 100000; i++)
		START(meet_all, NULL);
	nicam_join(&children);
	kib = status_kib("VmHWM:") + status_kib("VmPTE:");
	printf("%ld MiB, with page tables\n", kib / 1024);
	CHECK(kib < 1024L * 1024);
}

static void say_goodbye(void *unused)
{
	nicam_sleep_until(nicam_time() + MILLISECOND);
	puts("goodbye");
	nicam_stop();
}

CASE(main_stops_first, ALONE)
{
	START(say_goodbye, NULL);
	nicam_stop();
}
