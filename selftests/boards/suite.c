// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "suite.h"

#define OWNED_MAX 64

struct nicam_port *port;
struct nicam_team *world;

static struct nicam_mem mems[OWNED_MAX];
static int mem_count, handler_count;

struct nicam_mem suite_alloc(size_t bytes)
{
	CHECK(mem_count < OWNED_MAX);
	OK(nicam_alloc(port, bytes, &mems[mem_count]));
	return mems[mem_count++];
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

static bool is_in_kernel(void)
{
	return !strcmp(nicam_board(port), "module") || !strcmp(nicam_board(port), "bpf");
}

bool suite_may_load_bpf(void)
{
	return is_in_kernel() && !getenv("NICAM_TEST_NO_BPF") && !getenv("NICAM_TEST_UNPINNED");
}

static void settle(void)
{
	OK(nicam_barrier(world));
	while (mem_count)
		OK(nicam_free(port, &mems[--mem_count]));
}

/* A pass counts only if the board that was asked for did the work. */
static void check_board(void)
{
	const char *wanted = getenv("NICAM_BOARD");
	bool leads = !rank || nicam_node_of(port, rank - 1) != nicam_node_of(port, rank);

	if (wanted)
		OK(strcmp(nicam_board(port), wanted));
	if (nicam_nodes(port) == 1 || !leads)
		return;
	CHECK(suite_stat("frames_in"));
	if (getenv("NICAM_TEST_UNPINNED"))
		CHECK(suite_stat("system_messages"));
	if (!strcmp(nicam_board(port), "verbs"))
		CHECK(suite_stat("work_requests"));
	if (is_in_kernel())
		CHECK(suite_stat("frames_offloaded"));
	else
		EQUAL(suite_stat("frames_offloaded"), 0);
}

int main(int argc, char **argv)
{
	suite_list_if_asked(argc, argv);
	if (nicam_init(&port))
		return EXIT_FAILURE;
	world = nicam_world(port);
	suite_run(argc, argv, nicam_rank(port), nicam_size(port), settle);
	check_board();
	return nicam_finalize(port) ? EXIT_FAILURE : EXIT_SUCCESS;
}
