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

CASE(threads_share_a_port_under_a_hail_of_signals)
{
	struct itimerval often = { .it_interval.tv_usec = 1000, .it_value.tv_usec = 1000 };
	pthread_t threads[THREADS];
	int numbers[THREADS];

	slices = suite_alloc((size_t)THREADS * BYTES);
	counter = suite_alloc(sizeof(uint64_t));
	handler = suite_handler(echo, NULL, NICAM_BACKGROUND);
	OK(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL));
	OK(setitimer(ITIMER_REAL, &often, NULL));
	for (int i = 0; i < THREADS; i++) {
		numbers[i] = i;
		OK(pthread_create(&threads[i], NULL, work, &numbers[i]));
	}
	for (int i = 0; i < THREADS; i++)
		OK(pthread_join(threads[i], NULL));
	suite_alloc(3000000);
	OK(nicam_barrier(world));
	OK(setitimer(ITIMER_REAL, &(struct itimerval){}, NULL));
	EQUAL(*(uint64_t *)counter.base, rank ? 0 : size * THREADS * ROUNDS);
}
