// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Cases that end their job. The script checks how. */
#include <nicam/msg.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "suite.h"

CASE(the_last_rank_is_killed, ALONE)
{
	if (rank == size - 1)
		raise(SIGKILL);
}

CASE(the_last_rank_exits_without_finalizing, ALONE)
{
	if (rank == size - 1)
		exit(EXIT_SUCCESS);
}

CASE(the_last_rank_aborts, ALONE)
{
	if (rank == size - 1)
		nicam_abort(port, 42);
}

static void ignore(struct nicam_message *message, void *context)
{
}

/* Takes this rank's node off the network for good. */
static void vanish(void)
{
	execlp("sh", "sh", "-c", "ip link set eth0 down && exec sleep 60", NULL);
}

static void vanish_in_handler(struct nicam_message *message, void *context)
{
	vanish();
}

static void expect_timeout(int result)
{
	EQUAL(result, -ETIMEDOUT);
	EQUAL(nicam_barrier(world), -ETIMEDOUT);
	EQUAL(nicam_finalize(port), -ETIMEDOUT);
	exit(42);
}

CASE(a_get_meets_a_silent_node, ALONE)
{
	struct nicam_mem mem = suite_alloc(1);
	int result;

	if (rank)
		vanish();
	while (!(result = nicam_get(port, next, mem.base, nicam_at(&mem, 0), 1)))
		;
	expect_timeout(result);
}

CASE(a_barrier_meets_a_silent_node, ALONE)
{
	if (rank)
		vanish();
	expect_timeout(nicam_barrier(world));
}

CASE(a_broadcast_meets_a_silent_node, ALONE)
{
	if (rank)
		vanish();
	expect_timeout(nicam_broadcast(world, 1, suite_buffer(1000), 1000));
}

/* Rank 1 has no link to rank 2. Rank 0, which has, stays alive and keeps answering. */
CASE(a_barrier_meets_a_silent_node_from_afar, ALONE)
{
	if (rank == 2)
		vanish();
	EQUAL(nicam_barrier(world), rank ? -ECONNABORTED : -ETIMEDOUT);
	if (rank)
		_exit(42);
	pause();
}

CASE(a_call_meets_a_silent_node, ALONE)
{
	int handler = suite_handler(vanish_in_handler, NULL, 0);

	if (!rank)
		expect_timeout(nicam_call(port, next, handler, NULL, 0, NULL, 0));
}

/* The sleep is the situation under test: it is longer than the script's NICAM_TIMEOUT. */
CASE(a_slow_rank_is_not_taken_for_dead, ALONE)
{
	int handler = suite_handler(ignore, NULL, 0);
	char *flood = suite_buffer(1000000);

	if (!rank)
		sleep(3);
	else if (rank == 1)
		OK(nicam_call(port, 0, handler, NULL, 0, NULL, 0));
	else if (rank == 2)
		OK(nicam_send(port, 0, handler, flood, 1000000));
}

CASE(a_call_to_a_handler_that_is_never_set_fails, ALONE)
{
	if (!rank)
		EQUAL(nicam_call(port, next, suite_unused_handler(), "", 1, NULL, 0), -ENOENT);
}

/* The script asks nicam_info about it, and then ends it. */
CASE(each_rank_is_stuck_in_its_own_way, ALONE)
{
	int handler = suite_handler(ignore, NULL, 0), unset = suite_unused_handler();
	struct nicam_mem mem = suite_alloc(sizeof(uint64_t));
	struct nicam_mailbox *box;

	OK(nicam_mailbox_open(port, suite_unused_handler(), &box));
	if (rank == 0)
		nicam_barrier(world);
	else if (rank == 1)
		nicam_call(port, 0, unset, NULL, 0, NULL, 0);
	else if (rank == 2)
		nicam_wait_until(port, mem.base, NICAM_GE, 7);
	else if (rank == 3)
		nicam_msg_receive(box, (struct nicam_match){ 1, 0x2a, 0 }, NULL, 0, NULL);
	else if (rank == 4)
		nicam_send(port, 5, handler, suite_buffer(5000000), 5000000);
	else if (rank == 6)
		nicam_broadcast(world, 4, suite_buffer(1000), 1000);
	else if (rank == 7)
		raise(SIGSTOP);
	pause();
}
