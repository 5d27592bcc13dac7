// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Ports without a job. Each rank opens its own, and uses the job only to pass names. */
#include <stdio.h>

#include "suite.h"

struct card {
	struct nicam_name name;
	struct nicam_addr place;
};

struct lone {
	struct nicam_port *port;
	struct nicam_mem mem;
	struct card *theirs; /* The previous rank's. */
};

static struct lone open_lone(int peers)
{
	struct nicam_mem cards = suite_alloc(sizeof(struct card));
	struct lone lone = { .theirs = cards.base };
	struct card own;

	OK(nicam_port_open(&lone.port, peers));
	OK(nicam_alloc(lone.port, 2 * 1024 * 1024UL, &lone.mem));
	nicam_port_name(lone.port, &own.name);
	own.place = nicam_at(&lone.mem, 0);
	OK(nicam_put(port, next, nicam_at(&cards, 0), &own, sizeof(own)));
	OK(nicam_barrier(world));
	return lone;
}

static void note_source(struct nicam_message *message, void *context)
{
	*(int *)context = message->source;
}

static int is_set(void *context)
{
	return *(int *)context >= 0;
}

CASE(a_port_without_a_job_serves_a_peer_that_introduces_itself)
{
	struct lone lone = open_lone(2);
	int source = -1, peer = nicam_peer_add(lone.port, &lone.theirs->name), back;

	CHECK(peer >= 0);
	EQUAL(nicam_peer_add(lone.port, &lone.theirs->name), peer);
	OK(nicam_handler_set(lone.port, 0, note_source, &source, 0));
	OK(nicam_connect(lone.port, peer));
	OK(nicam_put(lone.port, peer, lone.theirs->place, &rank, sizeof(rank)));
	OK(nicam_send(lone.port, peer, 0, NULL, 0));
	OK(nicam_wait_for(lone.port, is_set, &source));
	EQUAL(*(int *)lone.mem.base, next);
	OK(nicam_quiet(lone.port));
	OK(nicam_barrier(world));

	/* Every port's first allocation has the same address. */
	OK(nicam_get(lone.port, source, &back, nicam_at(&lone.mem, 0), sizeof(back)));
	EQUAL(back, (next + 1) % size);
	OK(nicam_barrier(world));
	OK(nicam_port_close(lone.port));
}

CASE(the_target_refuses_a_forged_address_and_all_after_it)
{
	struct lone lone = open_lone(2);
	struct nicam_notice notice = { lone.theirs->place, NICAM_ATOMIC_SET, 1 };
	struct nicam_addr forged = { notice.word.address + lone.mem.size - 4, 8 };
	int peer = nicam_peer_add(lone.port, &lone.theirs->name);

	if (!rank)
		EQUAL(nicam_put_notify(lone.port, peer, forged, "12345678", 8, &notice) ?:
			      nicam_quiet(lone.port),
		      -EFAULT);
	OK(nicam_barrier(world));
	CHECK(suite_is_zero(lone.mem.base, lone.mem.size));
	OK(nicam_port_close(lone.port));
}

CASE(a_put_that_has_landed_is_complete_although_its_target_closes, ALONE)
{
	struct lone lone = open_lone(2);
	int peer = nicam_peer_add(lone.port, &lone.theirs->name);

	for (uint64_t value = 1; !rank && value <= 3; value++)
		OK(nicam_put(lone.port, peer, lone.theirs->place, &value, sizeof(value)));
	if (rank)
		OK(nicam_wait_until(lone.port, lone.mem.base, NICAM_EQ, 3) ?:
			   nicam_port_close(lone.port));
	OK(nicam_barrier(world));
	if (!rank)
		OK(nicam_port_close(lone.port));
}

CASE(a_bad_name_and_a_peer_too_many_are_refused)
{
	struct nicam_name name = {};
	struct nicam_port *lone;

	if (rank)
		return;
	EQUAL(nicam_port_open(&lone, -1), -EINVAL);
	OK(nicam_port_open(&lone, 0));
	EQUAL(nicam_peer_add(lone, &name), -EINVAL);
	nicam_port_name(port, &name);
	EQUAL(nicam_peer_add(lone, &name), -ENOSPC);
	name.bytes[0]++;
	EQUAL(nicam_peer_add(lone, &name), -EPROTO);
	OK(nicam_port_close(lone));
}

static int allgather(void *context, const void *mine, void *all, size_t length)
{
	struct nicam_mem mem;

	OK(nicam_alloc(port, size * length, &mem));
	for (int target = 0; target < size; target++)
		OK(nicam_put(port, target, nicam_at(&mem, (size - 1 - rank) * length), mine,
			     length));
	OK(nicam_barrier(world));
	memcpy(all, mem.base, mem.size);
	return nicam_free(port, &mem);
}

CASE(a_job_starts_through_the_callers_allgather)
{
	struct nicam_bootstrap reversed = { size - 1 - rank, size, allgather, NULL };
	struct nicam_port *second;
	struct nicam_mem mem;

	OK(nicam_init_with(&second, &reversed));
	EQUAL(nicam_rank(second), reversed.rank);
	EQUAL(nicam_nodes(second), nicam_nodes(port));
	OK(nicam_alloc(second, sizeof(int), &mem));
	OK(nicam_put(second, (reversed.rank + 1) % size, nicam_at(&mem, 0), &rank, sizeof(rank)));
	OK(nicam_barrier(nicam_world(second)));
	EQUAL(*(int *)mem.base, next);
	OK(nicam_finalize(second));
}

CASE(busy_paths_have_no_strays, ALONE)
{
	const size_t part = 5000;
	char *out = suite_buffer(size * part), *in = suite_buffer(size * part);
	int senders;

	for (int i = 0; i < 100; i++) {
		suite_fill(out + next * part, part, i);
		OK(nicam_alltoall(world, out, in, part));
		CHECK(suite_matches(in + previous * part, part, i));
	}
	EQUAL(suite_stat("strays"), 0);
	senders = suite_senders();
	OK(nicam_allreduce(world, &senders, &senders, 1, NICAM_INT32, NICAM_SUM));
	if (!rank)
		printf("%d senders\n", senders);
}
