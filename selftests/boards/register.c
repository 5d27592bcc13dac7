// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The program's own memory as a segment. */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "suite.h"

#define MIB ((size_t)1024 * 1024)
#define GUARD 64

/* Registers the bytes here, and gives what the rank target has registered. */
static struct nicam_mem exchange(void *base, size_t length, struct nicam_mem *mine, int target)
{
	struct nicam_mem *all = suite_buffer(size * sizeof(*all));

	OK(nicam_register(port, base, length, mine));
	OK(nicam_allgather(world, mine, all, sizeof(*mine)));
	return all[target];
}

static void withdraw(struct nicam_mem *mine)
{
	OK(nicam_barrier(world));
	OK(nicam_unregister(port, mine));
}

static void *fresh_pages(void *at, size_t length, int protection)
{
	void *base = mmap(at, length, protection,
			  MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);

	CHECK(base != MAP_FAILED);
	return base;
}

static void put_and_get(char *bytes, size_t length)
{
	char *source = suite_buffer(length), *back = suite_buffer(length);
	struct nicam_mem mine, theirs = exchange(bytes + GUARD, length, &mine, next);

	suite_fill(source, length, rank);
	OK(nicam_put(port, next, nicam_at(&theirs, 0), source, length));
	OK(nicam_get(port, next, back, nicam_at(&theirs, 0), length));
	CHECK(suite_matches(back, length, rank));
	withdraw(&mine);
	CHECK(suite_matches(bytes + GUARD, length, previous));
	CHECK(suite_is_zero(bytes, GUARD) && suite_is_zero(bytes + GUARD + length, GUARD));
}

CASE(registered_memory_of_any_kind_takes_puts_and_gets_to_the_byte)
{
	static char global[5000 + 2 * GUARD];
	char stack[1 + 2 * GUARD] = {};

	put_and_get(global, 5000);
	put_and_get(stack, 1);
	put_and_get((char *)suite_buffer(MIB + 1000) + 3, MIB + 77);
	put_and_get(suite_alloc(9000).base, 8000);
}

CASE(registered_memory_takes_strided_transfers)
{
	enum {
		ROWS = 700,
		COLUMNS = 5
	};
	const struct nicam_strides column = { 8, ROWS, 8, (size_t)8 * COLUMNS };
	uint64_t *matrix = suite_buffer(sizeof(*matrix) * ROWS * COLUMNS), values[ROWS], back[ROWS];
	struct nicam_mem mine,
		theirs = exchange(matrix, sizeof(*matrix) * ROWS * COLUMNS, &mine, next);

	for (int i = 0; i < ROWS; i++)
		values[i] = i + 1;
	OK(nicam_put_strided(port, next, nicam_at(&theirs, 16), values, &column));
	OK(nicam_get_strided(port, next, back, nicam_at(&theirs, 16), &column));
	OK(memcmp(values, back, sizeof(back)));
	withdraw(&mine);
	for (int i = 0; i < ROWS * COLUMNS; i++)
		EQUAL(matrix[i], i % COLUMNS == 2 ? i / COLUMNS + 1 : 0);
}

CASE(atomics_on_registered_memory_lose_no_update)
{
	enum {
		EACH = 200
	};
	uint64_t word = 0, olds[EACH];
	struct nicam_mem mine, first = exchange(&word, sizeof(word), &mine, 0);

	for (int i = 0; i < EACH; i++) {
		OK(nicam_atomic64_nb(port, 0, nicam_at(&first, 0), NICAM_ATOMIC_ADD, 1, &olds[i],
				     NULL));
		__atomic_fetch_add(&word, !rank, __ATOMIC_RELAXED);
	}
	OK(nicam_quiet(port));
	for (int i = 1; i < EACH; i++)
		CHECK(olds[i] > olds[i - 1]);
	withdraw(&mine);
	EQUAL(word, rank ? 0 : (size + 1) * EACH);
}

/* Data and flag take different roads, unless the board can reach both. */
CASE(a_flag_in_the_heap_follows_data_in_registered_memory)
{
	const size_t length = 300000;
	char *data = suite_buffer(length), *source = suite_buffer(length);
	struct nicam_mem flag = suite_alloc(8), mine, theirs = exchange(data, length, &mine, next);
	const struct nicam_notice notice = { nicam_at(&flag, 0), NICAM_ATOMIC_ADD, 1 };

	for (int round = 1; round <= 5; round++) {
		suite_fill(source, length, round);
		OK(nicam_put_notify_nb(port, next, nicam_at(&theirs, 0), source, length, &notice,
				       NULL));
		EVENTUALLY(suite_read(flag.base) == (uint64_t)round);
		CHECK(suite_matches(data, length, round));
		OK(nicam_barrier(world));
	}
	withdraw(&mine);
}

static void ignore(struct nicam_message *message, void *context)
{
}

CASE(copied_messages_that_wait_behind_a_system_message_do_not_hold_it_up, ALONE)
{
	const size_t length = 20 * MIB;
	uint64_t *word = suite_buffer(length);
	struct nicam_mem mine, theirs = exchange(word, 8, &mine, next);
	int handler = suite_handler(ignore, NULL, 0);

	for (int round = 0; round < 3; round++) {
		OK(nicam_atomic64(port, next, nicam_at(&theirs, 0), NICAM_ATOMIC_ADD, 1, NULL));
		OK(nicam_send_copy(port, next, handler, word + 1, length - 8));
	}
	withdraw(&mine);
	EQUAL(*word, 3);
}

CASE(a_neighbours_own_memory_can_be_read_and_no_other_nodes)
{
	uint64_t mine[2] = { (uintptr_t)mine, rank + 1 }, got = 0;
	uint64_t(*all)[2] = suite_buffer(size * sizeof(mine));
	struct nicam_piece pieces[2] = { { &got, 0, sizeof(got) }, { &got, 8, sizeof(got) } };
	int result;

	OK(nicam_allgather(world, mine, all, sizeof(mine)));
	pieces[0].from = all[next][0] + sizeof(got);
	result = nicam_read_neighbour(port, next, pieces, 1);
	EQUAL(result, nicam_read_neighbour(port, next, NULL, 0));
	CHECK(result ? result == -EOPNOTSUPP : got == next + 1ULL);
	CHECK(result || nicam_node_of(port, next) == nicam_node_of(port, rank));
	EQUAL(nicam_read_neighbour(port, next, pieces, 2), -EOPNOTSUPP);
	EQUAL(nicam_read_neighbour(port, next, pieces, NICAM_PIECES_MAX + 1), -EINVAL);
	OK(nicam_sync(world));
}

CASE(a_neighbour_that_the_kernel_closes_to_us_is_served_by_its_library, ALONE)
{
	put_and_get(suite_buffer(10000), 9000);
	EQUAL(suite_stat("system_messages"), 0);
	OK(prctl(PR_SET_DUMPABLE, 0) ?: nicam_sync(world));
	put_and_get(suite_buffer(10000), 9000);
	CHECK(suite_stat("system_messages"));
}

CASE(after_a_fork_registered_memory_stays_the_parents)
{
	uint64_t *word = fresh_pages(NULL, 4096, PROT_READ | PROT_WRITE), value = 7;
	struct nicam_mem mine, theirs = exchange(word, 16, &mine, next);
	int gate[2], status;
	pid_t child;

	OK(pipe(gate));
	child = fork();
	if (!child)
		_exit(read(gate[0], &status, 1) != 1 || word[0] || word[1]);
	word[1] = 1;
	OK(nicam_barrier(world));
	OK(nicam_put(port, next, nicam_at(&theirs, 0), &value, sizeof(value)));
	withdraw(&mine);
	EQUAL(word[0], value);
	EQUAL(write(gate[1], "", 1), 1);
	EQUAL(waitpid(child, &status, 0), child);
	OK(status);
	OK(close(gate[0]) || close(gate[1]) || munmap(word, 4096));
}

CASE(only_writable_memory_can_be_registered_and_only_so_much)
{
	enum {
		MOST = 3071
	};
	char *page = fresh_pages(NULL, 4096, PROT_READ), byte;
	struct nicam_mem *mems = suite_buffer(MOST * sizeof(*mems)), mem, twin;

	EQUAL(nicam_register(port, page, 1, &mem), -EFAULT);
	EQUAL(nicam_register(port, NULL, 1, &mem), -EINVAL);
	EQUAL(nicam_register(port, &byte, SIZE_MAX, &mem), -EFAULT);
	EQUAL(nicam_unregister(port, &mem), -EINVAL);
	OK(nicam_register(port, NULL, 0, &mem));
	OK(nicam_unregister(port, &mem));
	mem = suite_alloc(1);
	EQUAL(nicam_unregister(port, &mem), -EINVAL);
	OK(munmap(page, 4096));

	for (int i = 0; i < MOST; i++)
		OK(nicam_register(port, &byte, 1, &mems[i]));
	EQUAL(nicam_register(port, &byte, 1, &mem), -ENOSPC);
	twin = mems[0];
	for (int i = 0; i < MOST; i++)
		OK(nicam_unregister(port, &mems[i]));
	EQUAL(nicam_unregister(port, &twin), -EINVAL);
}

/* The target stays in the job, since only then can it be seen to be untouched. */
CASE(a_put_to_unregistered_memory_is_refused_and_raises_no_flag, ALONE)
{
	uint64_t *word = suite_buffer(8), value = 7;
	struct nicam_mem flag = suite_alloc(8), mine, theirs = exchange(word, 8, &mine, next);
	const struct nicam_notice notice = { nicam_at(&flag, 0), NICAM_ATOMIC_SET, 1 };

	withdraw(&mine);
	OK(nicam_barrier(world));
	if (rank) {
		EVENTUALLY(suite_stat("refused"));
		CHECK(!suite_read(word) && !suite_read(flag.base));
		puts("untouched");
		pause();
	}
	nicam_put_notify_nb(port, next, nicam_at(&theirs, 0), &value, 8, &notice, NULL);
	EQUAL(nicam_quiet(port), -EFAULT);
	EQUAL(nicam_put(port, next, nicam_at(&flag, 0), &value, 8), -EFAULT);
	puts("refused");
	pause();
}

/* Earlier puts open the window, so that the end falls in the middle of a batch of frames. */
static void overrun(struct nicam_addr place, const char *own, size_t length, size_t guard)
{
	char *bytes = suite_buffer(2 * length);

	for (int i = 0; !rank && i < 8; i++)
		OK(nicam_put(port, 1, place, bytes, length));
	OK(nicam_barrier(world));
	if (rank) {
		EVENTUALLY(suite_stat("refused"));
		/* That orders the reads after the progress thread's writes. */
		OK(nicam_quiet(port));
		CHECK(own[length / 2] && suite_is_zero(own + length, guard));
		puts("untouched");
		pause();
	}
	place.room *= 2;
	nicam_put_nb(port, 1, place, memset(bytes, 1, place.room), place.room, NULL);
	EQUAL(nicam_quiet(port), -EFAULT);
	puts("refused");
	pause();
}

CASE(a_large_put_stops_at_the_end_of_registered_memory, ALONE)
{
	const size_t length = 220000;
	char *bytes = suite_buffer(2 * length);
	struct nicam_mem mine, theirs = exchange(bytes, length, &mine, next);

	overrun(nicam_at(&theirs, 0), bytes, length, length);
}

CASE(a_large_put_stops_at_the_end_of_a_segment, ALONE)
{
	const size_t length = 220000;
	struct nicam_mem mem = suite_alloc(16 * MIB);

	overrun(nicam_at(&mem, mem.size - length), (char *)mem.base + mem.size - length, length, 0);
}

CASE(the_driver_serves_registered_memory_by_itself, ALONE)
{
	uint64_t before = suite_stat("system_messages");

	put_and_get((char *)suite_buffer(MIB) + 1, MIB / 2);
	EQUAL(suite_stat("system_messages"), before);
}

CASE(the_library_has_served_system_messages, ALONE)
{
	struct nicam_mem mem = suite_alloc(16 * MIB);
	struct nicam_team *team;

	for (int target = 0; target < size; target++)
		OK(nicam_put(port, target, nicam_at(&mem, mem.size - 4), "far", 4));
	OK(nicam_team_split(world, 0, rank, &team));
	OK(nicam_barrier(team));
	OK(nicam_team_free(team));
	OK(strcmp((char *)mem.base + mem.size - 4, "far"));
	CHECK(suite_stat("system_messages"));
}

CASE(a_put_outlives_the_registration_of_its_source)
{
	struct nicam_mem target = suite_alloc(500000), mem;
	char *source = suite_buffer(target.size);

	suite_fill(source, target.size, rank);
	OK(nicam_put(port, next, nicam_at(&target, 0), source, 1) ?: nicam_quiet(port));
	OK(nicam_register(port, source, target.size, &mem));
	OK(nicam_put_nb(port, next, nicam_at(&target, 0), source, target.size, NULL));
	OK(nicam_unregister(port, &mem) ?: nicam_barrier(world));
	CHECK(suite_matches(target.base, target.size, previous));
}

/* Both words start a page, so they get the same address once the numbers have gone round. */
CASE(an_address_that_is_used_again_names_the_new_memory, ALONE)
{
	static uint64_t words[2][512] __attribute__((aligned(4096)));
	struct nicam_mem mem, theirs;
	uint64_t first = 0;

	for (uint64_t turn = 0; turn < 2; turn++) {
		OK(nicam_register(port, words[turn], sizeof(uint64_t), &mem));
		while (turn && rank && mem.address != first)
			OK(nicam_unregister(port, &mem) ?:
				   nicam_register(port, words[turn], sizeof(uint64_t), &mem));
		first = mem.address;
		theirs = mem;
		OK(nicam_broadcast(world, 1, &theirs, sizeof(theirs)));
		if (!rank)
			OK(nicam_put(port, 1, nicam_at(&theirs, 0), &(uint64_t){ 1 + turn }, 8));
		OK(nicam_barrier(world) ?: nicam_unregister(port, &mem));
	}
	CHECK(!rank || (words[0][0] == 1 && words[1][0] == 2));
}
