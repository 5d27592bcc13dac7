// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The polling thread. These tests change poll_us, and the caller restores it. */
#include <glob.h>
#include <kselftest_harness.h>

#include "process.h"

#define PEER 1
#define SPIN_FOR_GOOD "60000000"

FIXTURE(polled)
{
	struct raw_port a, b;
};

static void open_pair(struct raw_port *a, struct raw_port *b)
{
	port_open(a, AF_INET6);
	port_open(b, AF_INET6);
	port_start(a);
	port_start(b);
	introduce(a, b, PEER, LOOPBACK4);
}

FIXTURE_SETUP(polled)
{
	write_text(PARAMETER("poll_us"), SPIN_FOR_GOOD);
	open_pair(&self->a, &self->b);
}

FIXTURE_TEARDOWN(polled)
{
}

/* Counts the polling threads that are in one of these states of /proc/PID/stat. */
static int count_threads(const char *states)
{
	glob_t paths;
	int count = 0;

	MUST(!glob("/proc/[0-9]*/stat", 0, NULL, &paths));
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		FILE *file = fopen(paths.gl_pathv[i], "r");
		char state;

		if (!file)
			continue;
		count +=
			fscanf(file, "%*d (nicam/%*[^)]) %c", &state) == 1 && strchr(states, state);
		fclose(file);
	}
	globfree(&paths);
	return count;
}

#define THREADS count_threads("RSDI")

static void wake_thread(struct raw_port *port)
{
	MUST(!ring(port));
	AWAIT(!needs_doorbell(port));
}

/* Sends as the header says to, and waits without a system call on the port. */
static void put_by_the_rules(struct raw_port *from, struct raw_port *to, u64 word)
{
	pack_put(from, 0, AT(0), &word, sizeof(word));
	queue_slot(from, PEER, 0, 0);
	if (needs_doorbell(from))
		MUST(!ring(from));
	AWAIT(has_completion(from));
	MUST(!next_completion(from).status && word_at(to, 0) == word);
}

static bool is_offered(struct raw_port *port)
{
	struct nicam_ioc_query query;

	MUST(!call(port->fd, NICAM_IOC_QUERY, &query));
	return query.features & NICAM_FEATURE_POLLER;
}

TEST(without_the_parameter_every_send_needs_the_doorbell)
{
	struct raw_port a, b;

	write_text(PARAMETER("poll_us"), "0");
	open_pair(&a, &b);
	for (u64 word = 1; word <= 10; word++)
		put_by_the_rules(&a, &b, word);
	EXPECT_EQ(10ULL, STAT(&a, doorbells));
	EXPECT_FALSE(is_offered(&a));
	EXPECT_EQ(0, port_info(&a, "polled"));
	EXPECT_EQ(0, THREADS);
}

TEST_F(polled, send_is_a_store)
{
	EXPECT_TRUE(is_offered(&self->a));
	EXPECT_EQ(1, port_info(&self->a, "polled"));
	wake_thread(&self->a);
	for (u64 word = 1; word <= 20; word++) {
		put_by_the_rules(&self->a, &self->b, word);
		put_by_the_rules(&self->b, &self->a, word);
	}
	EXPECT_EQ(1ULL, STAT(&self->a, doorbells) + STAT(&self->b, doorbells));
}

TEST_F(polled, idle_thread_sleeps_until_the_doorbell)
{
	wake_thread(&self->a);
	write_text(PARAMETER("poll_us"), "1000");
	AWAIT(count_threads("SI") == 1);
	EXPECT_TRUE(needs_doorbell(&self->a) && needs_doorbell(&self->b));
	write_text(PARAMETER("poll_us"), SPIN_FOR_GOOD);
	wake_thread(&self->b);
	AWAIT(!needs_doorbell(&self->a));
}

/* The pauses sweep across the moment at which the thread gives up. */
TEST_F(polled, no_command_is_lost_as_the_thread_falls_asleep)
{
	write_text(PARAMETER("poll_us"), "200");
	for (u64 word = 1; word <= 500; word++) {
		put_by_the_rules(&self->a, &self->b, word);
		for (u64 looks = word % 50; looks && !needs_doorbell(&self->a); looks--)
			sched_yield();
		if (word % 50 == 0)
			AWAIT(needs_doorbell(&self->a));
	}
	EXPECT_GE(STAT(&self->a, doorbells), 9ULL);
}

TEST_F(polled, namespace_has_one_thread_until_its_last_port_closes)
{
	struct raw_port c, d;

	write_text(PARAMETER("poll_us"), "1000");
	EXPECT_EQ(1, THREADS);
	enter_new_namespace();
	open_pair(&c, &d);
	EXPECT_EQ(2, THREADS);

	port_close(&self->a);
	port_close(&c);
	EXPECT_EQ(2, THREADS);
	port_close(&self->b);
	AWAIT(THREADS == 1);
	write_text(PARAMETER("poll_us"), SPIN_FOR_GOOD);
	wake_thread(&d);
	port_close(&d);
	AWAIT(THREADS == 0);
}

TEST_F(polled, port_that_is_never_empty_starves_no_other)
{
	struct raw_port busy;
	pid_t child;

	port_open(&busy, AF_INET6);
	port_start(&busy);
	wake_thread(&self->a);
	child = fork_child();
	while (!child)
		nicam_release(&busy.map->command_tail,
			      nicam_load(&busy.map->command_head) + NICAM_QUEUE_ENTRIES);
	AWAIT(nicam_load(&busy.map->command_head) != NICAM_QUEUE_START);
	for (u64 word = 1; word <= 10; word++)
		put_by_the_rules(&self->a, &self->b, word);
	EXPECT_EQ(1ULL, STAT(&self->a, doorbells));
	end_child(child);
}

TEST_HARNESS_MAIN
