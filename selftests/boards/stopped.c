// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the kernel and the card do for a rank that is not running at all. */
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "examples/hash_table.h"
#include "suite.h"

static const pid_t *gather_pids(void)
{
	struct nicam_mem mem = suite_alloc(size * sizeof(pid_t));
	pid_t own = getpid();

	for (int target = 0; target < size; target++)
		OK(nicam_put(port, target, nicam_at(&mem, rank * sizeof(own)), &own, sizeof(own)));
	OK(nicam_barrier(world));
	return mem.base;
}

/* Every thread, the progress thread included. */
static bool is_stopped(pid_t pid)
{
	bool stopped = true;
	char text[256];
	glob_t threads;

	snprintf(text, sizeof(text), "/proc/%d/task/*/stat", pid);
	OK(glob(text, 0, NULL, &threads));
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		FILE *file = fopen(threads.gl_pathv[i], "re");

		CHECK(file && fgets(text, sizeof(text), file));
		fclose(file);
		stopped = stopped && strstr(text, ") T ");
	}
	globfree(&threads);
	return stopped;
}

static void serve_while_stopped(int atomics)
{
	struct nicam_mem mem = suite_alloc(1500000), word = suite_alloc(sizeof(uint64_t));
	char *source = suite_buffer(mem.size), *fetched = suite_buffer(mem.size);
	const pid_t *pids = gather_pids();
	int target = size - 1;
	uint64_t old;

	if (rank == target) {
		raise(SIGSTOP);
		CHECK(suite_matches(mem.base, mem.size, 1));
		EQUAL(*(uint64_t *)word.base, atomics);
	} else if (!rank) {
		EVENTUALLY(is_stopped(pids[target]));
		suite_fill(source, mem.size, 1);
		OK(nicam_put(port, target, nicam_at(&mem, 0), source, mem.size));
		OK(nicam_quiet(port));
		OK(nicam_get(port, target, fetched, nicam_at(&mem, 0), mem.size));
		CHECK(suite_matches(fetched, mem.size, 1));
		for (int i = 0; i < atomics; i++) {
			OK(nicam_atomic64(port, target, nicam_at(&word, 0), NICAM_ATOMIC_ADD, 1,
					  &old));
			EQUAL(old, i);
		}
		CHECK(is_stopped(pids[target]));
		OK(kill(pids[target], SIGCONT));
	}
}

CASE(a_stopped_rank_serves_puts_gets_and_atomics, ALONE)
{
	serve_while_stopped(100);
}

CASE(a_stopped_rank_serves_puts_and_gets, ALONE)
{
	serve_while_stopped(0);
}

/* The stop outlasts NICAM_TIMEOUT, which is the situation under test. */
CASE(a_stopped_rank_is_not_lost_to_a_put_on_its_registered_memory, ALONE)
{
	const pid_t *pids = gather_pids();
	struct nicam_mem mem, theirs;
	uint64_t word = 0;

	OK(nicam_register(port, &word, sizeof(word), &mem));
	theirs = mem;
	OK(nicam_broadcast(world, 1, &theirs, sizeof(theirs)) ?: nicam_barrier(world));
	if (rank) {
		raise(SIGSTOP);
	} else {
		EVENTUALLY(is_stopped(pids[1]));
		OK(nicam_put(port, 1, nicam_at(&theirs, 0), &(uint64_t){ 1 }, sizeof(word)));
		sleep(3);
		OK(kill(pids[1], SIGCONT));
	}
	OK(nicam_barrier(world) ?: nicam_unregister(port, &mem));
	EQUAL(word, rank);
}

CASE(a_stopped_rank_serves_its_hash_table, ALONE)
{
	int index = suite_unused_handler(), owner = size - 1;
	const pid_t *pids = gather_pids();
	struct table *table;
	uint64_t value;

	OK(nicam_nic_handler_set(port, index, &hash_table, NULL, (void **)&table));
	if (rank == owner) {
		raise(SIGSTOP);
		EQUAL(table->slots[table_hash(1) % TABLE_SLOTS].value, 3);
	} else if (!rank) {
		EVENTUALLY(is_stopped(pids[owner]));
		for (uint64_t i = 0; i < 600; i++) {
			uint64_t key = 1 + i % 200 + (i >= 400) * 200UL;
			struct table_request request = { i < 200 ? TABLE_INSERT : TABLE_LOOKUP, key,
							 i < 200 ? 3 * key : 0 };

			EQUAL(nicam_call(port, owner, index, &request, sizeof(request), &value, 8),
			      i < 400 ? 8 : 0);
			CHECK(i >= 400 || value == 3 * key);
		}
		CHECK(is_stopped(pids[owner]));
		OK(kill(pids[owner], SIGCONT));
	}
}

/* Every other lap it is a sum of doubles, which the stopped rank's firmware has to add. */
CASE(a_barrier_completes_although_its_first_rank_is_stopped, ALONE)
{
	struct nicam_mem through = suite_alloc(sizeof(uint64_t));
	const pid_t *pids = gather_pids();

	for (int round = 0; round < 6 * size; round++) {
		int first = round % size, waker = (first + 1) % size;
		struct nicam_request request;
		double sum = 0.25;

		OK(nicam_barrier(world));
		if (rank == first) {
			OK(round / size % 2 ?
				   nicam_barrier_start(world, &request) :
				   nicam_allreduce_start(world, &sum, &sum, 1, NICAM_DOUBLE,
							 NICAM_SUM, &request));
			raise(SIGSTOP);
			OK(nicam_wait(port, &request));
			continue;
		}
		EVENTUALLY(is_stopped(pids[first]));
		OK(round / size % 2 ?
			   nicam_barrier(world) :
			   nicam_allreduce(world, &sum, &sum, 1, NICAM_DOUBLE, NICAM_SUM));
		CHECK(round / size % 2 || sum == 0.25 * size);
		OK(nicam_atomic64(port, waker, nicam_at(&through, 0), NICAM_ATOMIC_ADD, 1, NULL));
		if (rank == waker) {
			OK(nicam_wait_until(port, through.base, NICAM_EQ,
					    (uint64_t)(round / size + 1) * (size - 1)));
			CHECK(is_stopped(pids[first]));
			OK(kill(pids[first], SIGCONT));
		}
	}
}
