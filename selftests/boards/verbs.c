// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What only the verbs board does. Each rank has a node to itself. */
#include <time.h>
#include <unistd.h>

#include "suite.h"

#define COUNTED(name, before) (suite_stat(name) - (before))

/* The first operation on a segment also connects, and fetches the peer's listing. */
static struct nicam_mem warm_alloc(size_t bytes)
{
	struct nicam_mem mem = suite_alloc(bytes);

	OK(nicam_put(port, next, nicam_at(&mem, 0), "", 1) ?: nicam_barrier(world));
	return mem;
}

CASE(a_small_put_is_one_work_request, ALONE)
{
	struct nicam_mem mem = warm_alloc(sizeof(uint64_t));
	uint64_t requests, frames;

	if (rank)
		return;
	requests = suite_stat("work_requests");
	frames = suite_stat("frames_out");
	for (uint64_t i = 0; i < 1000; i++)
		OK(nicam_put(port, next, nicam_at(&mem, 0), &i, sizeof(i)) ?: nicam_quiet(port));
	/* The other rank is in a barrier, and asks ten times a second whether this one lives. */
	CHECK(COUNTED("work_requests", requests) < 1200);
	EQUAL(COUNTED("frames_out", frames), 0);
}

CASE(a_burst_shares_doorbells_and_completions, ALONE)
{
	struct nicam_mem mem = warm_alloc(4000 * sizeof(uint64_t));
	uint64_t doorbells = suite_stat("doorbells"), completions = suite_stat("completions");
	uint64_t writes = suite_stat("rdma_writes"), *words = mem.base;

	for (uint64_t i = 0; !rank && i < 4000; i++)
		OK(nicam_put_nb(port, next, nicam_at(&mem, i * sizeof(i)), &i, sizeof(i), NULL) ?:
			   i % 200 == 199 ? nicam_quiet(port) :
					    0);
	EQUAL(COUNTED("rdma_writes", writes), rank ? 0 : 4000);
	CHECK(COUNTED("doorbells", doorbells) < 2000);
	CHECK(COUNTED("completions", completions) < 1000);
	OK(nicam_barrier(world));
	for (uint64_t i = 0; rank == 1 && i < 4000; i++)
		EQUAL(words[i], i);
}

CASE(a_large_transfer_between_segments_is_one_work_request, ALONE)
{
	struct nicam_mem mem = warm_alloc(2000000);
	uint64_t writes = suite_stat("rdma_writes"), reads = suite_stat("rdma_reads");
	char *own = (char *)mem.base + 1000000;

	suite_fill(own, 1000000, rank);
	OK(nicam_put(port, next, nicam_at(&mem, 0), own, 1000000));
	memset(own, 0, 1000000);
	OK(nicam_get(port, next, own, nicam_at(&mem, 0), 1000000));
	CHECK(suite_matches(own, 1000000, rank));
	EQUAL(COUNTED("rdma_writes", writes), 1);
	EQUAL(COUNTED("rdma_reads", reads), 1);
}

/* A sleep's timeout would find the word as well, but leave the counter alone. */
CASE(a_plain_put_wakes_a_sleeper, ALONE)
{
	struct nicam_mem mem = warm_alloc(sizeof(uint64_t));
	uint64_t wake_ups = suite_stat("wake_ups");

	for (uint64_t round = 1; round <= 5; round++) {
		if (rank) {
			OK(nicam_wait_until(port, mem.base, NICAM_GE, round));
			continue;
		}
		nanosleep(&(struct timespec){ .tv_nsec = 200000000 }, NULL);
		OK(nicam_put(port, next, nicam_at(&mem, 0), &round, sizeof(round)));
	}
	OK(nicam_barrier(world));
	CHECK(!rank || COUNTED("wake_ups", wake_ups) >= 2);
}

CASE(queue_pairs_are_made_on_first_use, ALONE)
{
	struct nicam_mem mem = suite_alloc(1);

	if (rank != size - 1)
		return;
	CHECK(suite_stat("queue_pairs") < (uint64_t)size - 1);
	for (int target = 0; target < rank; target++)
		OK(nicam_put(port, target, nicam_at(&mem, 0), "", 1));
	EQUAL(suite_stat("queue_pairs"), size - 1);
}

static void count(struct nicam_message *message, void *counter)
{
	++*(uint64_t *)counter;
}

/* The script has the cable lose packets. */
CASE(only_the_card_repeats_what_is_lost, ALONE)
{
	static uint64_t arrived;
	int handler = suite_handler(count, &arrived, NICAM_BACKGROUND);
	char *bytes = suite_buffer(1000);

	for (int i = 0; i < 100; i++)
		OK(nicam_send(port, next, handler, bytes, 1000));
	OK(nicam_barrier(world));
	EQUAL(suite_read(&arrived), 100);
	EQUAL(suite_stat("retransmits") + suite_stat("duplicates") + suite_stat("reordered"), 0);
}

/* The launcher sees no end, and the card loses the process's queue pairs. */
static void end_unseen(void)
{
	execlp("sleep", "sleep", "60", NULL);
}

static void get_until_it_fails(const struct nicam_mem *mem)
{
	while (!nicam_get(port, next, mem->base, nicam_at(mem, 0), 1))
		;
	CHECK(nicam_barrier(world));
}

CASE(a_get_meets_a_process_that_has_ended, ALONE)
{
	struct nicam_mem mem = warm_alloc(1);

	if (rank)
		end_unseen();
	get_until_it_fails(&mem);
	exit(42);
}

CASE(a_barrier_meets_a_process_that_has_ended, ALONE)
{
	if (rank)
		end_unseen();
	EQUAL(nicam_barrier(world), -ETIMEDOUT);
	exit(42);
}

CASE(a_get_meets_a_port_that_is_down, ALONE)
{
	struct nicam_mem mem = warm_alloc(1);

	if (rank)
		pause();
	OK(system("ip link set eth0 down"));
	get_until_it_fails(&mem);
	OK(system("ip link set eth0 up"));
	exit(42);
}
