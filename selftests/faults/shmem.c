// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The workload on OpenSHMEM. A message is a put with a signal, into a slot for its sender. */
#include <shmem.h>

#include "workload.h"

#define RANKS_MAX 256
#define ADDS 8

static char *slots;
static size_t slot_bytes;
static uint64_t sent[RANKS_MAX], received[RANKS_MAX];

/* Symmetric. */
static uint64_t landed[RANKS_MAX], taken[RANKS_MAX], counter, guarded;
static long lock;

void interface_start(size_t longest)
{
	shmem_init();
	rank = shmem_my_pe();
	size = shmem_n_pes();
	CHECK(size <= RANKS_MAX);
	slot_bytes = longest | 1;
	slots = shmem_malloc(size * slot_bytes);
	CHECK(slots);
}

void interface_finish(void)
{
	shmem_finalize();
}

void interface_abort(int status)
{
	shmem_global_exit(status);
}

void interface_pass(int to, const void *out, int from, void *in, size_t length)
{
	if (to != NOBODY) {
		shmem_uint64_wait_until(&taken[to], SHMEM_CMP_EQ, sent[to]++);
		shmem_putmem_signal(slots + rank * slot_bytes, out, length, &landed[rank], 1,
				    SHMEM_SIGNAL_ADD, to);
	}
	if (from == NOBODY)
		return;
	received[from]++;
	EQUAL(shmem_signal_wait_until(&landed[from], SHMEM_CMP_GE, received[from]), received[from]);
	memcpy(in, slots + from * slot_bytes, length);
	shmem_uint64_atomic_inc(&taken[rank], from);
}

uint64_t interface_sum(uint64_t value)
{
	static uint64_t own, total;

	own = value;
	OK(shmem_uint64_sum_reduce(SHMEM_TEAM_WORLD, &total, &own, 1));
	return total;
}

void interface_exercise(uint64_t round)
{
	for (int i = 1; i < ADDS; i++)
		shmem_uint64_atomic_inc(&counter, 0);
	EQUAL(shmem_uint64_atomic_fetch_inc(&counter, 0) / ADDS / size, round);
	shmem_set_lock(&lock);
	shmem_uint64_p(&guarded, shmem_uint64_g(&guarded, 0) + 1, 0);
	shmem_clear_lock(&lock);
	shmem_barrier_all();
	EQUAL(counter, rank ? 0 : (round + 1) * ADDS * size);
	EQUAL(guarded, rank ? 0 : (round + 1) * size);
}

void interface_await_any(void)
{
	shmem_uint64_wait_until_any_vector(landed, size, NULL, SHMEM_CMP_GT, received);
}

void interface_poll_for(int from)
{
	while (!shmem_uint64_test(&landed[from], SHMEM_CMP_GT, received[from]))
		suite_nap();
}
