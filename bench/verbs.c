// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What emulation can tell about the verbs board, for bench/soft-roce. Two ranks on two nodes.
 *   verbs instructions      those of the library in one nicam_put(), counted by the trap flag
 *   verbs stream BYTES N    MB/s of N puts from the heap
 */
#include <link.h>
#include <nicam.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/need.h"
#include "tools/samples.h"

#define PUTS 160

static struct nicam_port *port;
static struct nicam_mem mem;
static uintptr_t library_start, library_end;
static volatile size_t steps;

static uint64_t counter(const char *name)
{
	uint64_t value = 0;

	for (int i = 0; strcmp(nicam_stat(port, i, &value), name) != 0; i++)
		;
	return value;
}

static int find_library(struct dl_phdr_info *object, size_t size, void *unused)
{
	for (int i = 0; strstr(object->dlpi_name, "libnicam") && i < object->dlpi_phnum; i++) {
		if (object->dlpi_phdr[i].p_flags & PF_X) {
			library_start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
			library_end = library_start + object->dlpi_phdr[i].p_memsz;
		}
	}
	return 0;
}

static void count_step(int number, siginfo_t *trap, void *context)
{
	steps += (uintptr_t)trap->si_addr - library_start < library_end - library_start;
}

static void flip_trap_flag(void)
{
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() ^ 0x100);
}

static void put(void)
{
	need(nicam_put(port, 1, nicam_at(&mem, 0), mem.base, sizeof(uint64_t)));
}

/*
 * before() runs ahead of each put, and is not counted. Stepping is so slow that it
 * ends a burst, so each put that is counted gets one of its own, of varying length.
 */
static void count_instructions(const char *situation, int (*before)(struct nicam_port *),
			       bool bursts)
{
	uint64_t requests, doorbells;

	need(nicam_quiet(port));
	requests = counter("work_requests");
	doorbells = counter("doorbells");
	for (int i = 0; i < PUTS; i++) {
		need(before(port));
		put();
	}
	need(nicam_quiet(port));
	requests = counter("work_requests") - requests;
	doorbells = counter("doorbells") - doorbells;

	steps = 0;
	for (int i = 0; i < PUTS; i++) {
		need(bursts ? nicam_quiet(port) : before(port));
		for (int ahead = bursts ? 4 + i % 16 : 0; ahead; ahead--)
			put();
		flip_trap_flag();
		put();
		flip_trap_flag();
	}
	printf("| 8-byte put, %s | %zu | %.2f | %.2f |\n", situation, steps / PUTS,
	       (double)requests / PUTS, (double)doorbells / PUTS);
}

static void stream(size_t bytes, size_t count)
{
	double start = samples_now_us();

	for (size_t i = 0; i < count; i++)
		need(nicam_put_nb(port, 1, nicam_at(&mem, 0), mem.base, bytes, NULL));
	need(nicam_quiet(port));
	printf("%.2f\n", (double)(bytes * count) / (samples_now_us() - start));
}

int main(int argc, char **argv)
{
	struct sigaction trap = { .sa_sigaction = count_step, .sa_flags = SA_SIGINFO };
	size_t bytes = argc > 3 ? strtoul(argv[2], NULL, 0) : sizeof(uint64_t);

	need(nicam_init(&port) ?: nicam_alloc(port, bytes, &mem));
	need(nicam_put(port, !nicam_rank(port), nicam_at(&mem, 0), mem.base, bytes));
	need(nicam_barrier(nicam_world(port)));
	if (!nicam_rank(port) && argc > 3) {
		stream(bytes, strtoul(argv[3], NULL, 0));
	} else if (!nicam_rank(port)) {
		dl_iterate_phdr(find_library, NULL);
		sigaction(SIGTRAP, &trap, NULL);
		/* The progress thread shares this CPU, and would send a burst while we step. */
		need(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
		count_instructions("in a burst", nicam_fence, true);
		count_instructions("after a poll", nicam_poll, false);
		count_instructions("after a quiet", nicam_quiet, false);
	}
	return nicam_finalize(port) ? EXIT_FAILURE : EXIT_SUCCESS;
}
