// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A process's life, and the ways to run many. */
#include <stdlib.h>

#include "failure.h"
#include "worker.h"

#define RANGES_PER_WORKER 16

struct group {
	/* Twice the members, plus one while a process joins. */
	u64 state;
	struct nicam_process *joiner;
};

#define MEMBER 2
#define JOINING 1

_Static_assert(sizeof(struct group) <= sizeof(struct nicam_group), "a group must fit");

void nicam_spawn(struct nicam_group *group, const struct nicam_task *task)
{
	struct nicam_process *process = malloc(sizeof(*process));

	if (!process)
		nicam_fail("no memory for another process");
	if (!task->function || task->stack_bytes > NICAM_STACK_MAX)
		nicam_fail(
			"a process needs a function, and a stack of at most 1 GiB, not %zu bytes",
			task->stack_bytes);
	*process = (struct nicam_process){ .group = group, .task = *task };
	nicam_worker();
	nicam_workers_start();
	if (group)
		nicam_fetch_add(&((struct group *)group)->state, MEMBER);
	nicam_ready(process);
}

void nicam_join(struct nicam_group *users)
{
	struct group *group = (struct group *)users;
	u64 state;

	if (__atomic_exchange_n(&group->joiner, nicam_self(), __ATOMIC_RELAXED))
		nicam_fail("two processes join one group");
	state = nicam_acquire(&group->state);
	while (state && !__atomic_compare_exchange_n(&group->state, &state, state + JOINING, false,
						     __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		;
	if (state)
		nicam_block("the processes that it started");
	nicam_store(&group->joiner, NULL);
}

/* The last member ends the join in the same step, since others may be adding members. */
static void leave(struct group *group)
{
	u64 state = nicam_load(&group->state);

	while (!__atomic_compare_exchange_n(&group->state, &state,
					    state == MEMBER + JOINING ? 0 : state - MEMBER, false,
					    __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
		;
	if (state == MEMBER + JOINING)
		nicam_ready(group->joiner);
}

/* Returns the next process, which has taken over the stack if it is the running one. */
static struct nicam_process *finish(struct nicam_worker *worker)
{
	struct nicam_process *self = worker->running, *next;
	struct group *group = (struct group *)self->group;
	struct nicam_stack *stack = self->stack;

	if (!stack->is_guarded)
		nicam_failure_check_stack(self);
	if (group)
		leave(group);
	next = nicam_worker_next(worker);
	worker->running = NULL;
	stack->process = NULL;
	free(self);
	return next;
}

__attribute__((noreturn)) static void vacate(struct nicam_worker *worker, struct nicam_stack *stack,
					     struct nicam_process *next)
{
	worker->vacated = stack;
	nicam_worker_switch(worker, NULL, next);
	__builtin_unreachable();
}

/* A process that has not yet run follows on the same stack, with no switch. */
void nicam_process_main(void)
{
	struct nicam_process *process = nicam_self();
	struct nicam_stack *stack = process->stack;
	struct nicam_worker *worker;

	for (;;) {
		process->task.function(process->task.argument);
		worker = nicam_worker();
		process = finish(worker);
		if (!process || process->stack || process->is_first ||
		    nicam_stack_order(process->task.stack_bytes) != stack->order)
			vacate(worker, stack, process);
		nicam_stack_lend(stack, process);
		worker->running = process;
	}
}

void nicam_stop(void)
{
	struct nicam_worker *worker = nicam_worker();
	struct nicam_stack *stack = worker->running->stack;

	if (stack)
		vacate(worker, stack, finish(worker));
	nicam_runtime.first_has_stopped = true;
	for (;;)
		nicam_block("the end");
}

void nicam_par(const struct nicam_task *tasks, size_t count)
{
	struct nicam_group group = {};

	for (size_t i = 0; i < count; i++)
		nicam_spawn(&group, &tasks[i]);
	nicam_join(&group);
}

struct loop {
	void (*body)(void *context, size_t from, size_t to);
	void *context;
	size_t count, grain, ranges, taken;
};

static void run_ranges(void *argument)
{
	struct loop *loop = argument;
	size_t range;

	while ((range = nicam_fetch_add(&loop->taken, 1)) < loop->ranges) {
		size_t from = range * loop->grain;

		loop->body(loop->context, from, from + nicam_min(loop->grain, loop->count - from));
	}
}

void nicam_parallel_for(size_t count, size_t grain,
			void (*body)(void *context, size_t from, size_t to), void *context)
{
	size_t workers = nicam_workers();
	struct loop loop = { .body = body, .context = context, .count = count };
	struct nicam_task task = { run_ranges, &loop, nicam_self()->task.stack_bytes,
				   "nicam_parallel_for" };
	struct nicam_group group = {};

	loop.grain = grain ?: count / (workers * RANGES_PER_WORKER) + 1;
	loop.ranges = count / loop.grain + !!(count % loop.grain);
	for (size_t i = 1; i < nicam_min(workers, loop.ranges); i++)
		nicam_spawn(&group, &task);
	run_ranges(&loop);
	nicam_join(&group);
}
