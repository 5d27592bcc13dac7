/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the files of the process runtime share. */
#ifndef NICAM_PROCESS_H
#define NICAM_PROCESS_H

#include <nicam/csp.h>
#include <sched.h>

#include "../port/system.h"

/* Stays a call, while the rest of a rendezvous and its switch become one function. */
#define NICAM_ASIDE __attribute__((noinline))

struct nicam_stack;

struct nicam_process {
	/* NULL from when it is resumed until it has left its stack. It may be woken in between. */
	void *context;
	/* NULL until it first runs, and always for the first process. */
	struct nicam_stack *stack;
	const char *checked_below; /* A switch from a frame below this checks the stack. */
	const char *waits_for;
	struct nicam_process *next; /* In the one line that it waits in. */
	bool is_first;
	int permits; /* Wakes less parks. */
	struct nicam_group *group;
	struct nicam_task task;
};

/* Switches to another process until one call of nicam_ready(), which may have come already. */
void nicam_block(const char *waits_for);

/* The same, for a call that may come from outside the workers. */
void nicam_block_outside(void);

void nicam_ready(struct nicam_process *process);

/* Runs on a new stack. Defined with the rest of a process's life. */
void nicam_process_main(void) __attribute__((noreturn));

/* Held for a few instructions, and never across a switch. */
static inline void nicam_spin_lock(u32 *lock)
{
	for (u32 tries = 1; unlikely(__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE));) {
		while (nicam_load(lock)) {
			if (tries++ % 256)
				nicam_relax();
			else
				sched_yield();
		}
	}
}

static inline void nicam_spin_unlock(u32 *lock)
{
	nicam_release(lock, 0);
}

/* Processes in order of arrival. last means nothing while there is no first. */
struct nicam_line {
	struct nicam_process *first, *last;
};

static inline void nicam_line_add(struct nicam_line *line, struct nicam_process *process)
{
	process->next = NULL;
	if (line->first)
		line->last->next = process;
	else
		nicam_store(&line->first, process);
	line->last = process;
}

static inline struct nicam_process *nicam_line_take(struct nicam_line *line)
{
	struct nicam_process *process = line->first;

	if (process)
		nicam_store(&line->first, process->next);
	return process;
}

/* Takes the first of a line that nobody else can reach any more. */
static inline void nicam_ready_all(struct nicam_process *first)
{
	for (struct nicam_process *next; first; first = next) {
		next = first->next;
		nicam_ready(first);
	}
}

#endif
