// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each of these ends the program, and the script reads its last words. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "suite.h"

static struct nicam_channel channel;
static struct nicam_phase phase;

static void reader(void *unused)
{
	receive_int(&channel);
}

CASE(all_wait, ALONE)
{
	START(reader, NULL);
	nicam_sleep_until(nicam_time() + MILLISECOND);
	nicam_park("a miracle");
}

CASE(counts_differ, ALONE)
{
	START(reader, NULL);
	nicam_channel_send(&channel, "a", 1);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static int descend(long kib)
{
	char frame[1024];

	suite_fill(frame, sizeof(frame), kib);
	return (kib && descend(kib - 1)) + suite_matches(frame, sizeof(frame), kib);
}

static void diver(void *kib)
{
	descend((long)kib);
	nicam_yield();
	puts("the diver came back");
}

CASE(overflow_into_a_guard, ALONE)
{
	START(diver, 1L << 40);
}

static void hold_a_stack(void *unused)
{
	nicam_phase_sync(&phase);
	nicam_park_outside();
}

static void use_up_guards(void)
{
	FILE *file = fopen("/proc/sys/vm/max_map_count", "r");
	char text[32];
	long count;

	CHECK(file && fgets(text, sizeof(text), file) && !fclose(file));
	count = strtol(text, NULL, 10) / 4 + 100;
	nicam_phase_enrol(&phase, (int)count + 1);
	while (count--)
		START(hold_a_stack, NULL);
	nicam_phase_sync(&phase);
}

CASE(overflow_into_a_gap, ALONE)
{
	use_up_guards();
	START(diver, 200L);
}

CASE(endless_overflow_without_a_guard, ALONE)
{
	use_up_guards();
	START(diver, 1L << 40);
}

static void crash(void *unused)
{
	raise(SIGSEGV);
}

CASE(plain_crash, ALONE)
{
	START(crash, NULL);
}

CASE(barrier_without_enrolling, ALONE)
{
	nicam_phase_sync(&phase);
}

static void *intrude(void *unused)
{
	receive_int(&channel);
	return NULL;
}

CASE(another_thread_waits, ALONE)
{
	pthread_t thread;

	nicam_self();
	OK(pthread_create(&thread, NULL, intrude, NULL));
	pthread_join(thread, NULL);
}

static void leaper(void *unused)
{
	char frame[280000];

	nicam_yield();
	nicam_channel_send(&channel, frame + sizeof(frame) - 1, 0);
}

CASE(a_frame_leaps_the_guard, ALONE)
{
	START(leaper, NULL);
	for (int i = 0; i < 20; i++)
		START(reader, NULL);
}

CASE(main_overflows, ALONE)
{
	START(reader, NULL);
	descend(1L << 40);
}

CASE(a_forked_child_waits, ALONE)
{
	int status;

	nicam_yield();
	if (!fork())
		reader(NULL);
	CHECK(wait(&status) > 0);
	exit(WEXITSTATUS(status));
}
