// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Cases that need a job of their own. The script checks how it ends. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "suite.h"

static long word;

CASE(a_put_to_the_stack, ALONE)
{
	long on_stack;

	shmem_long_p(&on_stack, 1, next);
}

CASE(a_put_to_a_pe_too_many, ALONE)
{
	shmem_long_p(&word, 1, size);
}

CASE(a_second_free, ALONE)
{
	void *block = shmem_malloc(1);

	shmem_free(block);
	shmem_free(block);
}

static void *freed_at_exit;

/* Registered before shmem_init(), as a static object's destructor would be. */
static void tidy_up(void)
{
	if (!freed_at_exit)
		return;
	shmem_free(freed_at_exit);
	printf("tidied up on %d\n", shmem_my_pe());
	shmem_barrier_all();
	shmem_finalize();
}

static __attribute__((constructor)) void register_tidy_up(void)
{
	atexit(tidy_up);
}

CASE(all_finalize_in_a_handler_of_exit, ALONE)
{
	freed_at_exit = shmem_malloc(1);
	exit(EXIT_SUCCESS);
}

CASE(one_pe_ends_the_job_while_the_others_compute, ALONE)
{
	freed_at_exit = shmem_malloc(1);
	setvbuf(stdout, NULL, _IOFBF, 0);
	printf("last words of %d\n", rank);
	shmem_barrier_all();
	if (rank)
		pause();
	shmem_global_exit(7);
}

CASE(all_exit_without_finalizing, ALONE)
{
	exit(EXIT_SUCCESS);
}

/* The launcher sees 0. */
CASE(all_exit_with_256, ALONE)
{
	exit(256);
}

CASE(one_exits_while_the_others_wait, ALONE)
{
	if (!rank)
		exit(EXIT_SUCCESS);
	shmem_long_wait_until(&word, SHMEM_CMP_EQ, 1);
}

static bool is_stopped(long pid)
{
	char path[64], state = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%ld/stat", pid);
	file = fopen(path, "re");
	CHECK(file && fscanf(file, "%*s %*s %c", &state) == 1);
	fclose(file);
	return state == 'T';
}

CASE(a_stopped_pe_serves_its_globals, ALONE)
{
	static long pid;

	pid = getpid();
	shmem_barrier_all();
	if (rank) {
		raise(SIGSTOP);
		EQUAL(word, 5);
		return;
	}
	pid = shmem_long_g(&pid, 1);
	EVENTUALLY(is_stopped(pid));
	EQUAL(shmem_long_atomic_fetch_add(&word, 5, 1), 0);
	EQUAL(shmem_long_g(&word, 1), 5);
	OK(kill((pid_t)pid, SIGCONT));
}
