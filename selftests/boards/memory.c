// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Symmetric allocation. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bench/footprint.h"
#include "suite.h"

#define MIB ((size_t)1024 * 1024)

CASE(allocations_are_zeroed_apart_and_symmetric)
{
	static const size_t sizes[] = { 0, 1, 64, 65, 5000, 700000, 700000, 3 * MIB + 1, 100 };
	enum {
		COUNT = sizeof(sizes) / sizeof(sizes[0])
	};
	char *source = suite_buffer(4 * MIB);
	struct nicam_mem mems[COUNT];

	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < COUNT; i++) {
			OK(nicam_alloc(port, sizes[i], &mems[i]));
			EQUAL((uintptr_t)mems[i].base % 64, 0);
			CHECK(suite_is_zero(mems[i].base, sizes[i]));
		}
		OK(nicam_barrier(world));
		for (int i = 0; i < COUNT; i++) {
			suite_fill(source, sizes[i], i);
			OK(nicam_put(port, next, nicam_at(&mems[i], 0), source, sizes[i]));
		}
		OK(nicam_barrier(world));
		for (int i = 0; i < COUNT; i++)
			CHECK(suite_matches(mems[i].base, sizes[i], i));
		for (int i = 0; i < COUNT; i++)
			OK(nicam_free(port, &mems[i * 2 % COUNT]));
	}
}

CASE(a_failed_allocation_fails_everywhere_and_harms_nothing)
{
	struct nicam_mem mem, twin;

	EQUAL(nicam_alloc(port, SIZE_MAX, &mem), -ENOMEM);
	EQUAL(nicam_alloc(port, (size_t)1 << 46, &mem), -ENOMEM);
	EQUAL(nicam_put(port, next, nicam_at(&mem, 0), "", 1), -ERANGE);
	if (size > 1)
		EQUAL(nicam_alloc(port, 64 + !rank, &mem), -EINVAL);

	OK(nicam_alloc(port, 64, &mem));
	twin = mem;
	OK(nicam_free(port, &mem));
	EQUAL(nicam_free(port, &twin), -EINVAL);
}

CASE(a_forked_child_cannot_touch_segments)
{
	struct nicam_mem mem = suite_alloc(sizeof(int));
	pid_t child = fork();
	int status;

	if (!child) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){});
		signal(SIGSEGV, SIG_DFL);
		*(volatile int *)mem.base = 1;
		_exit(0);
	}
	EQUAL(waitpid(child, &status, 0), child);
	CHECK(WIFSIGNALED(status));
	EQUAL(*(int *)mem.base, 0);
}

static size_t resident_bytes(void)
{
	return footprint_sum("/proc/self/status", "VmRSS: %zu") * 1024;
}

/* The sleep is the situation under test. Rank 1 waits for a word, and the others in a barrier. */
static size_t resident_at_start;

__attribute__((constructor)) static void note_start(void)
{
	resident_at_start = resident_bytes();
}

CASE(a_waiting_rank_is_small_and_asleep, ALONE)
{
	struct nicam_mem flag = suite_alloc(sizeof(uint64_t));
	double used = suite_cpu_seconds(), start = suite_now();

	if (!rank) {
		sleep(3);
		OK(nicam_atomic64(port, next, nicam_at(&flag, 0), NICAM_ATOMIC_SET, 1, NULL));
	} else if (rank == 1) {
		OK(nicam_wait_until(port, flag.base, NICAM_EQ, 1));
	}
	OK(nicam_barrier(world));
	used = (suite_cpu_seconds() - used) / (suite_now() - start);
	printf("rank %d: %.2f%% of a core, %.1f MiB resident\n", rank, 100 * used,
	       (double)resident_bytes() / MIB);
	CHECK(used < 0.01);
	CHECK(resident_bytes() < resident_at_start + 14 * MIB);
}

static size_t cost_of_a_port(int peers)
{
	size_t before = footprint_resident() + footprint_bpf(), cost;
	struct nicam_port *lone;
	struct nicam_name name;

	OK(nicam_port_open(&lone, peers));
	nicam_port_name(lone, &name);
	for (int peer = 1; peer <= peers; peer++) {
		uint64_t key = peer * 0x9e3779b97f4a7c15;

		memcpy(&name.bytes[NICAM_NAME_BYTES - sizeof(key)], &key, sizeof(key));
		EQUAL(nicam_peer_add(lone, &name), peer);
	}
	EQUAL(nicam_peer_add(lone, &name), peers);
	cost = footprint_resident() + footprint_bpf() - before;
	OK(nicam_port_close(lone));
	return cost;
}

CASE(an_idle_peer_costs_under_a_kibibyte, ALONE)
{
	size_t few = cost_of_a_port(1), each = (cost_of_a_port(65535) - few) / 65534;

	printf("%s: %zu bytes for each idle peer\n", nicam_board(port), each);
	CHECK(each > NICAM_NAME_BYTES && each < 1024);
}
