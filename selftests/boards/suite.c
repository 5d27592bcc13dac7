// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * suite [--list | CASE...]: runs the named cases, or all that can share a job.
 * Rank 0 prints "passed CASE" once every rank has.
 */
#include <stdio.h>
#include <time.h>

#include "suite.h"

#define OWNED_MAX 64

struct nicam_port *port;
struct nicam_team *world;
int rank, size, next, previous;

static struct suite_case *cases, **last_case = &cases;
static struct nicam_mem mems[OWNED_MAX];
static void *buffers[OWNED_MAX];
static int mem_count, buffer_count, handler_count;

void suite_add(struct suite_case *added)
{
	*last_case = added;
	last_case = &added->next;
}

void suite_fail(const char *file, int line, const char *text, long long got, long long wanted)
{
	fprintf(stderr, "%s:%d: rank %d: %s is %lld, not %lld\n", file, line, rank, text, got,
		wanted);
	nicam_abort(port, EXIT_FAILURE);
}

double suite_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void suite_nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 200000 }, NULL);
}

struct nicam_mem suite_alloc(size_t bytes)
{
	CHECK(mem_count < OWNED_MAX);
	OK(nicam_alloc(port, bytes, &mems[mem_count]));
	return mems[mem_count++];
}

void *suite_buffer(size_t bytes)
{
	CHECK(buffer_count < OWNED_MAX);
	buffers[buffer_count] = calloc(1, bytes + 1);
	CHECK(buffers[buffer_count]);
	return buffers[buffer_count++];
}

int suite_unused_handler(void)
{
	return handler_count++;
}

int suite_handler(nicam_handler handler, void *context, unsigned int flags)
{
	int index = suite_unused_handler();

	OK(nicam_handler_set(port, index, handler, context, flags));
	OK(nicam_barrier(world));
	return index;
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

uint64_t suite_stat(const char *name)
{
	const char *found;
	uint64_t value;

	for (int i = 0; (found = nicam_stat(port, i, &value)); i++) {
		if (!strcmp(found, name))
			return value;
	}
	suite_fail(__FILE__, __LINE__, name, 0, 1);
}

bool suite_may_load_bpf(void)
{
	return strcmp(nicam_board(port), "thread") != 0 && !getenv("NICAM_TEST_NO_BPF") &&
	       !getenv("NICAM_TEST_UNPINNED");
}

static void run_case(const struct suite_case *chosen)
{
	chosen->run();
	OK(nicam_barrier(world));
	while (mem_count)
		OK(nicam_free(port, &mems[--mem_count]));
	while (buffer_count)
		free(buffers[--buffer_count]);
	if (!rank)
		printf("passed %s\n", chosen->name);
}

static const struct suite_case *find_case(const char *name)
{
	for (const struct suite_case *found = cases; found; found = found->next) {
		if (!strcmp(found->name, name))
			return found;
	}
	suite_fail(__FILE__, __LINE__, name, 0, 1);
}

/* A pass counts only if the board that was asked for did the work. */
static void check_board(void)
{
	const char *wanted = getenv("NICAM_BOARD");
	bool in_kernel = strcmp(nicam_board(port), "thread") != 0;
	bool leads = !rank || nicam_node_of(port, rank - 1) != nicam_node_of(port, rank);

	if (wanted)
		OK(strcmp(nicam_board(port), wanted));
	if (nicam_nodes(port) == 1 || !leads)
		return;
	CHECK(suite_stat("frames_in"));
	if (getenv("NICAM_TEST_UNPINNED"))
		CHECK(suite_stat("frames_offloaded") && suite_stat("system_messages"));
	else if (in_kernel)
		CHECK(suite_stat("frames_offloaded") > suite_stat("frames_in") / 2);
	else
		EQUAL(suite_stat("frames_offloaded"), 0);
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	if (argc == 2 && !strcmp(argv[1], "--list")) {
		for (const struct suite_case *listed = cases; listed; listed = listed->next) {
			if (!listed->alone)
				puts(listed->name);
		}
		return EXIT_SUCCESS;
	}
	if (nicam_init(&port))
		return EXIT_FAILURE;
	world = nicam_world(port);
	rank = nicam_rank(port);
	size = nicam_size(port);
	next = (rank + 1) % size;
	previous = (rank + size - 1) % size;

	for (int i = 1; i < argc; i++)
		run_case(find_case(argv[i]));
	for (const struct suite_case *each = cases; argc == 1 && each; each = each->next) {
		if (!each->alone)
			run_case(each);
	}
	check_board();
	return nicam_finalize(port) ? EXIT_FAILURE : EXIT_SUCCESS;
}
