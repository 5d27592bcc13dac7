// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The symmetric heap, and global variables. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "suite.h"

#define MIB ((size_t)1024 * 1024)

static long initialised = 42, zeroed;
static const int constants[] = { 3, 1, 4 };
static const struct {
	const char *name;
	long value;
} relocated = { "", 5 };

CASE(globals_keep_their_values_and_are_symmetric)
{
	static long local_static;
	long on_stack = 0;

	EQUAL(shmem_long_g(&initialised, next), 42);
	EQUAL(shmem_int_g(&constants[2], next), 4);
	EQUAL(shmem_long_g(&relocated.value, next), 5);
	shmem_long_p(&zeroed, rank + 1, next);
	shmem_long_p(&local_static, -rank, next);
	shmem_barrier_all();
	EQUAL(zeroed, previous + 1);
	EQUAL(local_static, -previous);
	CHECK(shmem_addr_accessible(&zeroed, next) && shmem_pe_accessible(next));
	CHECK(!shmem_addr_accessible(&on_stack, next) && !shmem_addr_accessible(&zeroed, size));
	CHECK(!shmem_pe_accessible(size) && !shmem_pe_accessible(-1));
}

CASE(pointers_reach_exactly_the_shared_team)
{
	static int global;
	int *on_heap = shmem_malloc(sizeof(*on_heap));

	*on_heap = global = rank + 1;
	shmem_barrier_all();
	for (int pe = 0; pe < size; pe++) {
		bool shared = shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) >= 0;
		int *theirs = shmem_ptr(on_heap, pe), *their_global = shmem_ptr(&global, pe);

		EQUAL(theirs ? *theirs : 0, shared ? pe + 1 : 0);
		EQUAL(their_global ? *their_global : 0, shared ? pe + 1 : 0);
	}
	CHECK(shmem_ptr(&global, rank) == &global);
	shmem_free(on_heap);
}

CASE(a_forked_child_has_its_own_globals)
{
	static volatile long value;
	int gate[2], status;
	pid_t child;

	value = 1;
	OK(pipe(gate));
	child = fork();
	if (!child) {
		bool own = read(gate[0], &status, 1) == 1 && value == 1;

		value = 3;
		exit(!own);
	}
	shmem_barrier_all();
	shmem_long_p((long *)&value, 2, next);
	shmem_barrier_all();
	EQUAL(write(gate[1], "", 1), 1);
	EQUAL(waitpid(child, &status, 0), child);
	OK(status);
	EQUAL(value, 2);
	OK(close(gate[0]) || close(gate[1]));
}

CASE(aligned_blocks_are_aligned_and_symmetric)
{
	for (size_t alignment = sizeof(void *); alignment <= 8 * MIB; alignment *= 4) {
		char *filler = shmem_malloc(1), *block = shmem_align(alignment, 100);

		EQUAL((uintptr_t)block % alignment, 0);
		shmem_char_p(&block[99], 'x', next);
		shmem_barrier_all();
		EQUAL(block[99], 'x');
		shmem_free(block);
		shmem_free(filler);
	}
}

CASE(small_aligned_blocks_share_a_segment)
{
	char *blocks[12];
	int beside = 0;

	for (int i = 0; i < 12; i++) {
		blocks[i] = shmem_align(8192, 8);
		beside += i && blocks[i] == blocks[i - 1] + 8192;
	}
	CHECK(beside >= 6);
	for (int i = 0; i < 12; i++)
		shmem_free(blocks[i]);
}

CASE(realloc_keeps_what_was_put_and_fails_whole)
{
	char *source = suite_buffer(1000), *block = shmem_realloc(NULL, 1000);

	suite_fill(source, 1000, 1);
	shmem_putmem_nbi(block, source, 1000, next);
	block = shmem_realloc(block, 3 * MIB);
	CHECK(suite_matches(block, 1000, 1));
	CHECK(!shmem_realloc(block, SIZE_MAX / 2));
	block = shmem_realloc(block, 10);
	CHECK(suite_matches(block, 10, 1));
	CHECK(!shmem_realloc(block, 0));
	CHECK(!shmem_malloc(0) && !shmem_calloc(0, 1) && !shmem_calloc(SIZE_MAX / 2, 4));
}

CASE(many_blocks_are_apart_and_zeroed)
{
	enum {
		COUNT = 300
	};
	long *blocks[COUNT];

	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < COUNT; i++) {
			blocks[i] = shmem_calloc(1 + i * 7, sizeof(long));
			EQUAL(shmem_long_atomic_swap(&blocks[i][i * 7], i + 1, next), 0);
		}
		shmem_barrier_all();
		for (int i = 0; i < COUNT; i++)
			EQUAL(blocks[i][i * 7], i + 1);
		for (int i = 0; i < COUNT; i++)
			shmem_free(blocks[i * 7 % COUNT]);
	}
}
