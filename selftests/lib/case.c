// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <netinet/in.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "case.h"

#define OWNED_MAX 64

int rank, size, next, previous;

static struct suite_case *cases, **last_case = &cases;
static void *buffers[OWNED_MAX];
static int buffer_count;

void suite_add(struct suite_case *added)
{
	*last_case = added;
	last_case = &added->next;
}

void suite_fail(const char *file, int line, const char *text, long long got, long long wanted)
{
	fprintf(stderr, "%s:%d: rank %d: %s is %lld, not %lld\n", file, line, rank, text, got,
		wanted);
	_exit(EXIT_FAILURE);
}

static double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double suite_now(void)
{
	return seconds_on(CLOCK_MONOTONIC);
}

double suite_cpu_seconds(void)
{
	return seconds_on(CLOCK_PROCESS_CPUTIME_ID);
}

void suite_nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 200000 }, NULL);
}

void *suite_buffer(size_t bytes)
{
	CHECK(buffer_count < OWNED_MAX);
	buffers[buffer_count] = calloc(1, bytes + 1);
	CHECK(buffers[buffer_count]);
	return buffers[buffer_count++];
}

/* Never zero, and without a short period that a misplaced fragment could hide in. */
static unsigned char pattern(size_t i, uint64_t seed)
{
	return ((i + seed * 0x10001) * 0x9e3779b97f4a7c15 >> 56) | 1;
}

void suite_fill(void *bytes, size_t length, uint64_t seed)
{
	for (size_t i = 0; i < length; i++)
		((unsigned char *)bytes)[i] = pattern(i, seed);
}

bool suite_matches(const void *bytes, size_t length, uint64_t seed)
{
	for (size_t i = 0; i < length; i++) {
		if (((const unsigned char *)bytes)[i] != pattern(i, seed))
			return false;
	}
	return true;
}

bool suite_is_zero(const void *bytes, size_t length)
{
	return !length ||
	       (!*(const char *)bytes && !memcmp(bytes, (const char *)bytes + 1, length - 1));
}

static const struct suite_case *find_case(const char *name)
{
	for (const struct suite_case *found = cases; found; found = found->next) {
		if (!strcmp(found->name, name))
			return found;
	}
	suite_fail(__FILE__, __LINE__, name, 0, 1);
}

void suite_list_if_asked(int argc, char **argv)
{
	setlinebuf(stdout);
	if (argc != 2 || strcmp(argv[1], "--list") != 0)
		return;
	for (const struct suite_case *listed = cases; listed; listed = listed->next) {
		if (!listed->alone)
			puts(listed->name);
	}
	exit(EXIT_SUCCESS);
}

static void run_case(const struct suite_case *chosen, void (*settle)(void))
{
	chosen->run();
	settle();
	while (buffer_count)
		free(buffers[--buffer_count]);
	if (!rank)
		printf("passed %s\n", chosen->name);
}

void suite_run(int argc, char **argv, int own_rank, int ranks, void (*settle)(void))
{
	rank = own_rank;
	size = ranks;
	next = (rank + 1) % size;
	previous = (rank + size - 1) % size;
	for (int i = 1; i < argc; i++)
		run_case(find_case(argv[i]), settle);
	for (const struct suite_case *each = cases; argc == 1 && each; each = each->next) {
		if (!each->alone)
			run_case(each, settle);
	}
}

static pid_t first_pid;

__attribute__((constructor)) static void note_pid(void)
{
	first_pid = getpid();
}

/* A child of fork() lacks the port's memory, so all that hangs from it would look leaked. */
int is_child(void) __asm__("__lsan_is_turned_off");
int is_child(void)
{
	return getpid() != first_pid;
}

int suite_senders(void)
{
	int count = 0;

	for (int fd = 0; fd < 1024; fd++) {
		struct sockaddr_in remote = {};
		socklen_t length = sizeof(remote), type_length = sizeof(int);
		int type = 0;

		getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &type_length);
		count += type == SOCK_DGRAM && !getpeername(fd, (void *)&remote, &length) &&
			 remote.sin_family == AF_INET;
	}
	return count;
}
