// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * One verifying program for every interface. It meets its script through files: each rank writes
 * its process id to ready.RANK, and the script makes "enough".
 */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "holdings.h"
#include "workload.h"

#define LAST (size - 1)
#define MIB ((size_t)1024 * 1024)

static size_t longest;
static uint64_t rounds_done;
static char *out, *in;
static volatile sig_atomic_t ticks;

static size_t setting(const char *name, size_t otherwise)
{
	const char *text = getenv(name);

	return text ? strtoull(text, NULL, 10) : otherwise;
}

/* The contents name the sender and the round, so a repeat or a swap shows. Addresses are odd. */
static void pass_checked(int to, int from, size_t length, uint64_t seed)
{
	if (to != NOBODY)
		suite_fill(out + 1, length, seed * size + rank);
	in[1 + length] = 0;
	interface_pass(to, out + 1, from, in + 1, length);
	CHECK(from == NOBODY || suite_matches(in + 1, length, seed * size + from));
	EQUAL(in[0] | in[1 + length], 0);
}

static void send_to_first(size_t length, uint64_t seed)
{
	if (rank)
		pass_checked(0, NOBODY, length, seed);
	for (int from = 1; !rank && from < size; from++)
		pass_checked(NOBODY, from, length, seed);
}

static void run_round(void)
{
	static const size_t lengths[] = { 1, 130001, 0, 1441, 8, 9001, 200 };
	uint64_t round = rounds_done++;
	size_t length = lengths[round % (sizeof(lengths) / sizeof(*lengths))];

	length = length < longest ? length : longest;
	pass_checked(next, previous, length, 3 * round);
	send_to_first(length, 3 * round + 1);
	send_to_first(length, 3 * round + 2);
	interface_exercise(round);
	EQUAL(interface_sum(round + rank), round * size + size * LAST / 2);
}

static void say_ready(void)
{
	char name[32];
	FILE *file;

	snprintf(name, sizeof(name), "ready.%d", rank);
	file = fopen(name, "w");
	CHECK(file);
	fprintf(file, "%d\n", getpid());
	OK(fclose(file));
}

static void sleep_for(double seconds)
{
	for (double until = suite_now() + seconds; suite_now() < until;)
		usleep(100000);
}

CASE(rounds)
{
	for (size_t left = setting("NICAM_TEST_ROUNDS", 14); left; left--)
		run_round();
}

CASE(rounds_until_enough, ALONE)
{
	run_round();
	say_ready();
	do
		run_round();
	while (!interface_sum(!access("enough", F_OK)));
}

CASE(last_crashes, ALONE)
{
	say_ready();
	if (rank == LAST)
		raise(SIGSEGV);
}

CASE(last_is_killed, ALONE)
{
	say_ready();
	if (rank == LAST)
		raise(SIGKILL);
}

CASE(last_aborts, ALONE)
{
	say_ready();
	if (rank == LAST)
		interface_abort(42);
}

CASE(last_exits_without_finalizing, ALONE)
{
	say_ready();
	if (rank == LAST)
		_exit(EXIT_SUCCESS);
}

/* A rank with a frame in flight would miss the node through that, and not through its wait. */
static void let_last_fall_silent(void)
{
	run_round();
	if (rank != LAST)
		return;
	sleep_for(0.3);
	say_ready();
	for (;;)
		pause();
}

CASE(receive_from_silence, ALONE)
{
	let_last_fall_silent();
	pass_checked(NOBODY, LAST, 8, 0);
}

CASE(await_any_in_silence, ALONE)
{
	let_last_fall_silent();
	interface_await_any();
}

CASE(poll_in_silence, ALONE)
{
	let_last_fall_silent();
	interface_poll_for(LAST);
}

CASE(sum_in_silence, ALONE)
{
	let_last_fall_silent();
	interface_sum(0);
}

/* Rank 0 waits in a receive, and the others in a collective. */
CASE(last_sleeps, ALONE)
{
	double used = suite_cpu_seconds(), start = suite_now();

	if (rank == LAST) {
		sleep_for((double)setting("NICAM_TEST_SLEEP", 3));
		pass_checked(0, NOBODY, 8, 0);
	} else if (!rank) {
		pass_checked(NOBODY, LAST, 8, 0);
	}
	interface_sum(0);
	printf("rank %d used %.2f %% of a core\n", rank,
	       100 * (suite_cpu_seconds() - used) / (suite_now() - start));
}

static size_t peak_bytes(void)
{
	struct rusage usage;

	OK(getrusage(RUSAGE_SELF, &usage));
	return (size_t)usage.ru_maxrss * 1024;
}

/* The messages are small enough to go unasked, and add up to twice the 64 MiB that may be kept. */
CASE(first_stops_reading, ALONE)
{
	const size_t length = 16384, total = 128 * MIB, bound = 96 * MIB;
	size_t before = peak_bytes();

	if (!rank)
		sleep_for(2);
	for (size_t i = 0; i < total / length / LAST; i++)
		send_to_first(length, i);
	CHECK(peak_bytes() - before < bound);
}

CASE(longest_message, ALONE)
{
	if (rank == LAST)
		pass_checked(0, NOBODY, longest, 0);
	else if (!rank)
		pass_checked(NOBODY, LAST, longest, 0);
}

/* The child leaves by exit(), so that the handlers that it inherits run. */
CASE(forks, ALONE)
{
	for (int i = 0; i < 5; i++) {
		uint64_t before = rounds_done;
		pid_t child = fork();
		int status;

		CHECK(child >= 0);
		if (!child) {
			EQUAL(rounds_done, before);
			rounds_done = UINT64_MAX;
			memset(in, 0xff, longest);
			exit(EXIT_SUCCESS);
		}
		EQUAL(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
		OK(status);
		EQUAL(rounds_done, before);
		/* NOLINTNEXTLINE(cert-env33-c): it is the call under test. */
		OK(system("true"));
		run_round();
	}
	CHECK(ticks || !getenv("NICAM_TEST_TICKS"));
}

static void tick(int signal)
{
	ticks = 1;
}

/* Without SA_RESTART, and from before the interface starts until after it has finished. */
static void start_ticking(void)
{
	OK(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = tick }, NULL));
	OK(setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, NULL));
}

static void settle(void)
{
	interface_sum(0);
}

int main(int argc, char **argv)
{
	suite_list_if_asked(argc, argv);
	longest = setting("NICAM_TEST_LONGEST", 130001);
	CHECK(longest < 8192 * MIB);
	out = calloc(1, longest + 2);
	in = calloc(1, longest + 2);
	CHECK(out && in);
	if (getenv("NICAM_TEST_TICKS"))
		start_ticking();
	interface_start(longest);
	suite_run(argc, argv, rank, size, settle);
	holdings_print();
	interface_finish();
	return EXIT_SUCCESS;
}
