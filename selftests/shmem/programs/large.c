// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A static array that is too large for a board, and a thread that counts while the job starts. */
#include <assert.h>
#include <pthread.h>
#include <shmem.h>
#include <stdlib.h>
#include <sys/resource.h>

#define WORDS (100L * 1024 * 1024)
#define MOVED (5L * 1024 * 1024)

static long array[WORDS], counted, stop;
static uint64_t landed;

static void *count(void *own)
{
	while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
		__atomic_fetch_add(&counted, 1, __ATOMIC_RELAXED);
		__atomic_fetch_add((long *)own, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

int main(void)
{
	long *source = malloc(MOVED * sizeof(long)), own = 0, ends[2];
	struct rusage usage;
	pthread_t thread;
	int next;

	pthread_create(&thread, NULL, count, &own);
	while (!__atomic_load_n(&own, __ATOMIC_RELAXED))
		;
	shmem_init();
	__atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
	assert(source && counted == own);

	/* Each transfer starts in a board's memory and ends outside it. */
	next = (shmem_my_pe() + 1) % shmem_n_pes();
	for (long i = 0; i < MOVED; i++)
		source[i] = i;
	shmem_long_put_signal(array, source, MOVED, &landed, 1, SHMEM_SIGNAL_SET, next);
	shmem_signal_wait_until(&landed, SHMEM_CMP_EQ, 1);
	for (long i = 0; i < MOVED; i++)
		assert(array[i] == i);
	shmem_long_iget(ends, &array[1], 1, MOVED - 2, 2, next);
	assert(ends[0] == 1 && ends[1] == MOVED - 1);
	ends[0] = shmem_long_atomic_fetch_inc(&array[WORDS / 2], next);
	shmem_barrier_all();
	assert(!ends[0] && array[WORDS / 2] == 1);

	getrusage(RUSAGE_SELF, &usage);
	assert(usage.ru_maxrss * 1024 < (long)sizeof(array) / 2);
	free(source);
	shmem_finalize();
	return 0;
}
