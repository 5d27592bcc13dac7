// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Locks, as queues: a PE that waits watches only its own memory, and takes its turn in order. */
#include "symmetric.h"

/* A lock's long. PEs are numbered from 1 in it, so that 0 means none. */
struct lock {
	uint32_t tail; /* Only at the lock's home: the last PE in the queue. */
	uint32_t link; /* The PE behind this one, and TURN. */
} __attribute__((may_alias));

#define TURN (1U << 31)

_Static_assert(sizeof(struct lock) <= sizeof(long), "a lock fits its long");

/* Neighbouring locks have different homes. Rank 0's address is one that all agree on. */
static int home_of(struct lock *lock)
{
	return (int)(place_of(lock, 0).address / sizeof(long) % pshmem_n_pes());
}

static uint32_t own_number(void)
{
	return pshmem_my_pe() + 1;
}

CALL(void, shmem_set_lock, long *word)
{
	struct lock *lock = (struct lock *)word;
	uint32_t ahead = pshmem_uint32_atomic_swap(&lock->tail, own_number(), home_of(lock));

	if (!ahead)
		return;
	pshmem_uint32_atomic_or(&lock->link, own_number(), (int)ahead - 1);
	pshmem_uint32_wait_until(&lock->link, SHMEM_CMP_GE, TURN);
	__atomic_fetch_and(&lock->link, ~TURN, __ATOMIC_ACQ_REL);
}

CALL(int, shmem_test_lock, long *word)
{
	struct lock *lock = (struct lock *)word;

	if (!pshmem_uint32_atomic_compare_swap(&lock->tail, 0, own_number(), home_of(lock)))
		return 0;
	must(nicam_poll(the_port()));
	return 1;
}

CALL(void, shmem_clear_lock, long *word)
{
	struct lock *lock = (struct lock *)word;
	uint32_t own = own_number(), behind;

	pshmem_quiet();
	if (!__atomic_load_n(&lock->link, __ATOMIC_ACQUIRE)) {
		uint32_t tail =
			pshmem_uint32_atomic_compare_swap(&lock->tail, own, 0, home_of(lock));

		if (tail == own)
			return;
		if (!tail)
			nicam_shmem_fatal("the lock at %p is cleared, but was not set",
					  (void *)word);
		pshmem_uint32_wait_until(&lock->link, SHMEM_CMP_NE, 0);
	}
	behind = __atomic_exchange_n(&lock->link, 0, __ATOMIC_ACQ_REL);
	pshmem_uint32_atomic_or(&lock->link, TURN, (int)behind - 1);
	/* It must not wait for the rest of a burst. */
	must(nicam_poll(the_port()));
}
