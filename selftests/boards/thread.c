// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Many threads on one port, and signals. */
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

#include "suite.h"

enum {
	THREADS = 4,
	ROUNDS = 60,
	BYTES = 12000
};

static struct nicam_mem slices, counter;
static int handler;

static void echo(struct nicam_message *message, void *context)
{
	OK(nicam_reply(message, message->data, message->length));
}

static void *work(void *argument)
{
	size_t thread = *(int *)argument;
	struct nicam_addr slice = nicam_at(&slices, thread * BYTES);
	char sent[BYTES], back[BYTES];

	for (int round = 0; round < ROUNDS; round++) {
		size_t length = 1 + (size_t)round * 199;
		uint64_t seed = thread * ROUNDS + round;

		suite_fill(sent, length, seed);
		OK(nicam_put(port, next, slice, sent, length));
		OK(nicam_get(port, next, back, slice, length));
		CHECK(suite_matches(back, length, seed));
		memset(back, 0, length);
		EQUAL(nicam_call(port, previous, handler, sent, length, back, BYTES), length);
		CHECK(suite_matches(back, length, seed));
		OK(nicam_atomic64(port, 0, nicam_at(&counter, 0), NICAM_ATOMIC_ADD, 1, NULL));
		if (round % 10 == (int)thread)
			OK(nicam_quiet(port));
		if (!thread && round % 6 == 0)
			OK(nicam_barrier(world));
	}
	return NULL;
}

static void ignore(int signal)
{
}

static void set_hail(bool on)
{
	struct itimerval timer = { .it_interval.tv_usec = on * 1000L,
				   .it_value.tv_usec = on * 1000L };

	OK(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL));
	OK(setitimer(ITIMER_REAL, &timer, NULL));
}

CASE(threads_share_a_port_under_a_hail_of_signals)
{
	pthread_t threads[THREADS];
	int numbers[THREADS];

	slices = suite_alloc((size_t)THREADS * BYTES);
	counter = suite_alloc(sizeof(uint64_t));
	handler = suite_handler(echo, NULL, NICAM_BACKGROUND);
	set_hail(true);
	for (int i = 0; i < THREADS; i++) {
		numbers[i] = i;
		OK(pthread_create(&threads[i], NULL, work, &numbers[i]));
	}
	for (int i = 0; i < THREADS; i++)
		OK(pthread_join(threads[i], NULL));
	suite_alloc(3000000);
	OK(nicam_barrier(world));
	set_hail(false);
	EQUAL(*(uint64_t *)counter.base, rank ? 0 : size * THREADS * ROUNDS);
}

static void *allocate_often(void *lone)
{
	for (int i = 0; i < 200; i++) {
		struct nicam_mem mem;

		OK(nicam_alloc(lone, 64 + 100UL * i, &mem));
		CHECK(suite_is_zero(mem.base, mem.size));
		memset(mem.base, 1, mem.size);
		OK(nicam_free(lone, &mem));
	}
	return NULL;
}

CASE(threads_allocate_at_once_on_a_port_without_a_job)
{
	pthread_t threads[THREADS];
	struct nicam_port *lone;

	if (rank)
		return;
	OK(nicam_port_open(&lone, 0));
	for (int i = 0; i < THREADS; i++)
		OK(pthread_create(&threads[i], NULL, allocate_often, lone));
	for (int i = 0; i < THREADS; i++)
		OK(pthread_join(threads[i], NULL));
	OK(nicam_port_close(lone));
}

/* The verifier gives up when a signal is pending. */
CASE(a_port_opens_under_a_hail_of_signals)
{
	struct nicam_port *lone;

	if (rank)
		return;
	set_hail(true);
	OK(nicam_port_open(&lone, 1));
	set_hail(false);
	OK(strcmp(nicam_board(lone), nicam_board(port)) && getenv("NICAM_BOARD"));
	OK(nicam_port_close(lone));
}
