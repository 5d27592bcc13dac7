// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A synchronisation object of one's own, from park and wake: a counting semaphore. */
#include <nicam/csp.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/queue.h>

#define SEATS 3
#define GUESTS 100

struct waiter {
	struct nicam_process *process;
	STAILQ_ENTRY(waiter) link;
};

struct semaphore {
	pthread_mutex_t lock; /* Never held across a call that waits. */
	int count;
	STAILQ_HEAD(, waiter) waiters;
};

static void down(struct semaphore *semaphore)
{
	struct waiter self = { .process = nicam_self() };
	int count;

	pthread_mutex_lock(&semaphore->lock);
	count = semaphore->count--;
	if (count <= 0)
		STAILQ_INSERT_TAIL(&semaphore->waiters, &self, link);
	pthread_mutex_unlock(&semaphore->lock);
	/* If up() has come in between, this returns at once. */
	if (count <= 0)
		nicam_park("a seat");
} /* NOLINT(clang-analyzer-core.StackAddressEscape): up() has unlinked it */

static void up(struct semaphore *semaphore)
{
	struct nicam_process *next = NULL;

	pthread_mutex_lock(&semaphore->lock);
	if (semaphore->count++ < 0) {
		next = STAILQ_FIRST(&semaphore->waiters)->process;
		STAILQ_REMOVE_HEAD(&semaphore->waiters, link);
	}
	pthread_mutex_unlock(&semaphore->lock);
	if (next)
		nicam_wake(next);
}

static struct semaphore seats = { PTHREAD_MUTEX_INITIALIZER, SEATS,
				  STAILQ_HEAD_INITIALIZER(seats.waiters) };
static int seated, served, crowded;

static void guest(void *unused)
{
	down(&seats);
	if (__atomic_add_fetch(&seated, 1, __ATOMIC_RELAXED) > SEATS)
		__atomic_add_fetch(&crowded, 1, __ATOMIC_RELAXED);
	nicam_sleep_until(nicam_time() + 100000);
	__atomic_sub_fetch(&seated, 1, __ATOMIC_RELAXED);
	__atomic_add_fetch(&served, 1, __ATOMIC_RELAXED);
	up(&seats);
}

int main(void)
{
	struct nicam_group guests = {};

	for (int i = 0; i < GUESTS; i++)
		nicam_spawn(&guests, &(struct nicam_task){ .function = guest, .name = "guest" });
	nicam_join(&guests);
	printf("%d guests served, %d without a seat\n", served, crowded);
	return 0;
}
