// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Switching between processes. */
#include <sched.h>

#include "context.h"
#include "failure.h"
#include "fiber.h"
#include "idle.h"
#include "timer.h"

/* Switches between looks at the precise clock, and between polls. */
#define CHORE_SWITCHES 128

static struct nicam_runtime *const runtime = &nicam_runtime;

struct nicam_worker *nicam_worker_if_any(void)
{
	return nicam_context_local();
}

__attribute__((noinline)) int *nicam_errno(void)
{
	__asm__ volatile("");
	return __errno_location();
}

static void *context_of(struct nicam_worker *worker, struct nicam_process *process)
{
	struct nicam_stack *stack;

	if (likely(process->stack || process->is_first))
		return nicam_acquire(&process->context);
	stack = nicam_stack_get(&worker->stacks, process->task.stack_bytes);
	nicam_stack_lend(stack, process);
	stack->fiber = nicam_fiber_renew(stack->fiber, stack->limit, stack);
	return nicam_context_make(stack, nicam_process_main);
}

static void resume(struct nicam_worker *worker, void **from, struct nicam_process *process,
		   void *context)
{
	nicam_store(&process->context, NULL);
	nicam_store(&worker->running, process);
	nicam_fiber_switch(from, process->is_first ? runtime->first_fiber : process->stack->fiber);
	nicam_context_switch(from, context);
}

void nicam_worker_idle(void)
{
	struct nicam_worker *worker = nicam_worker_if_any();

	for (;;) {
		struct nicam_process *process = worker->handed;
		void *context;

		nicam_store(&worker->running, NULL);
		if (worker->vacated)
			nicam_stack_put(&worker->stacks, worker->vacated);
		worker->vacated = NULL;
		worker->handed = NULL;
		process = process ?: nicam_idle_search(worker);
		while (!(context = context_of(worker, process)))
			sched_yield();
		resume(worker, &worker->idle_context, process, context);
	}
}

struct nicam_process *nicam_worker_take(struct nicam_worker *worker)
{
	if (worker == runtime->workers &&
	    unlikely(nicam_acquire(&runtime->first_due) <= nicam_load(&worker->queue.head))) {
		nicam_store(&runtime->first_due, NICAM_FOREVER);
		return &runtime->first;
	}
	return nicam_run_queue_take(&worker->queue);
}

struct nicam_process *nicam_worker_next(struct nicam_worker *worker)
{
	bool has_timers = nicam_load(&runtime->next_timer) != NICAM_FOREVER;

	if (unlikely(!(++worker->switches % CHORE_SWITCHES))) {
		nicam_store(&worker->cpu, sched_getcpu());
		if (has_timers || nicam_load(&runtime->poll))
			return NULL;
	}
	if (unlikely(nicam_load(&runtime->inbox.first) || (has_timers && nicam_timers_are_late())))
		return NULL;
	return nicam_worker_take(worker);
}

void nicam_worker_switch(struct nicam_worker *worker, struct nicam_process *self,
			 struct nicam_process *next)
{
	void *context = next ? context_of(worker, next) : NULL, *unused, **from;

	/*
	 * If next has not left its stack, wait on the idle one. Its worker may be waiting for
	 * us in just the same way.
	 */
	if (likely(context && self)) {
		resume(worker, &self->context, next, context);
		return;
	}
	if (context)
		nicam_store(&next->context, context);
	worker->handed = next;
	from = self ? &self->context : &unused;
	context = worker->idle_context;
	nicam_fiber_switch(from, worker->idle_fiber);
	nicam_context_switch(from, context);
}

void nicam_block(const char *waits_for)
{
	struct nicam_worker *worker = nicam_worker();
	struct nicam_process *self = worker->running, *next = nicam_worker_next(worker);

	if (unlikely((char *)__builtin_frame_address(0) < self->checked_below))
		nicam_failure_check_stack(self);
	self->waits_for = waits_for;
	if (likely(next != self))
		nicam_worker_switch(worker, self, next);
}

void nicam_block_outside(void)
{
	nicam_fetch_add(&runtime->outside, 1);
	nicam_block("another thread or node");
	nicam_fetch_add(&runtime->outside, -1);
}

void nicam_ready(struct nicam_process *process)
{
	struct nicam_worker *worker = nicam_worker_if_any();

	if (unlikely(process->is_first)) {
		nicam_release(&runtime->first_due, nicam_load(&runtime->workers->queue.tail));
		if (worker != runtime->workers)
			nicam_idle_ring_first();
	} else if (likely(worker)) {
		nicam_run_queue_add(&worker->queue, process);
		nicam_idle_keep_watch();
	} else {
		nicam_idle_post(process);
	}
}

void nicam_yield(void)
{
	nicam_ready(nicam_self());
	nicam_block("its turn");
}

struct nicam_process *nicam_self(void)
{
	return nicam_worker()->running;
}

static bool take_permit(void)
{
	return __atomic_fetch_sub(&nicam_self()->permits, 1, __ATOMIC_ACQ_REL) > 0;
}

void nicam_park(const char *reason)
{
	if (!take_permit())
		nicam_block(reason ?: "nicam_wake()");
}

void nicam_park_outside(void)
{
	if (!take_permit())
		nicam_block_outside();
}

void nicam_wake(struct nicam_process *process)
{
	if (__atomic_fetch_add(&process->permits, 1, __ATOMIC_ACQ_REL) < 0)
		nicam_ready(process);
}
