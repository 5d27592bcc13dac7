// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Starting the runtime and its workers. */
#include <stdlib.h>
#include <string.h>

#include "context.h"
#include "failure.h"
#include "fiber.h"
#include "timer.h"
#include "worker.h"

#define WORKERS_MAX 1024

/* What the helpers of main() get in nicam_parallel_for(): as much as is usual for main() itself. */
#define FIRST_STACK_BYTES ((size_t)8 * 1024 * 1024)

struct nicam_runtime nicam_runtime = {
	.next_timer = NICAM_FOREVER,
	.lock = PTHREAD_MUTEX_INITIALIZER,
	.first_due = NICAM_FOREVER,
	.first = { .is_first = true, .task = { .stack_bytes = FIRST_STACK_BYTES, .name = "main" } },
};

static struct nicam_runtime *const runtime = &nicam_runtime;

static int workers_wanted(void)
{
	const char *text = getenv("NICAM_WORKERS");
	cpu_set_t cpus;
	char *end;
	long count;

	if (!text || !*text)
		return sched_getaffinity(0, sizeof(cpus), &cpus) ? WORKERS_MAX : CPU_COUNT(&cpus);
	count = strtol(text, &end, 10);
	if (end[strspn(end, " \t\r\n")] || count < 1 || count > WORKERS_MAX)
		nicam_fail("NICAM_WORKERS is \"%s\", and must be a number from 1 to %d", text,
			   WORKERS_MAX);
	return (int)count;
}

static void *run_thread(void *worker)
{
	nicam_local = worker;
	((struct nicam_worker *)worker)->idle_fiber = nicam_fiber_current();
	nicam_failure_watch_thread();
	nicam_worker_idle();
}

static void set_up(struct nicam_worker *worker)
{
	memset(worker, 0, sizeof(*worker));
	nicam_run_queue_reserve(&worker->queue, 1);
	pthread_cond_init(&worker->bell, NULL);
	worker->tails_seen = calloc(runtime->count, sizeof(u64));
	if (!worker->tails_seen)
		nicam_fail("no memory for the workers");
}

static void disown(void)
{
	nicam_local = NULL;
}

__attribute__((noinline)) static struct nicam_worker *start_runtime(void)
{
	static bool taken;
	struct nicam_worker *first;

	if (__atomic_exchange_n(&taken, true, __ATOMIC_RELAXED))
		nicam_fail(
			"a thread that is no process can only call nicam_wake(), and a child of fork() nothing");
	pthread_atfork(NULL, NULL, disown);
	runtime->count = workers_wanted();
	first = aligned_alloc(__alignof__(*first), runtime->count * sizeof(*first));
	if (!first)
		nicam_fail("no memory for the workers");
	for (int i = 0; i < runtime->count; i++)
		set_up(&first[i]);
	first->running = &runtime->first;
	first->idle_context =
		nicam_context_make(nicam_stack_get(&first->stacks, 0), nicam_worker_idle);
	first->idle_fiber = nicam_fiber_renew(NULL, NULL, NULL);
	runtime->first_fiber = nicam_fiber_current();
	runtime->started = 1;
	nicam_release(&runtime->workers, first);
	nicam_local = first;
	return first;
}

struct nicam_worker *nicam_worker(void)
{
	return nicam_worker_if_any() ?: start_runtime();
}

int nicam_workers(void)
{
	return nicam_acquire(&runtime->workers) ? runtime->count : workers_wanted();
}

void nicam_workers_start(void)
{
	static bool done;

	if (likely(done))
		return;
	done = true;
	nicam_failure_watch();
	nicam_store(&runtime->started, runtime->count);
	for (int i = 1; i < runtime->count; i++) {
		pthread_t thread;
		int error = pthread_create(&thread, NULL, run_thread, &runtime->workers[i]);

		if (error)
			nicam_fail("cannot start worker %d: %s; see NICAM_WORKERS in nicam(7)", i,
				   strerror(error));
		pthread_setname_np(thread, "nicam_worker");
		pthread_detach(thread);
	}
}

void nicam_workers_poll(void (*poll)(void))
{
	nicam_release(&runtime->poll, poll);
}
