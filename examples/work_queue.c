// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Counts the primes below a million, in tasks of uneven cost. The queue is rank
 * 0's, yet rank 0 works like the others, and nobody waits for it to look up.
 */
#include <nicam.h>
#include <stdio.h>
#include <stdlib.h>

#include "work_queue.h"

#define HANDLER 0
#define TASKS 200
#define LIMIT 1000000

/* nicam has already said what went wrong. */
static int need(int result)
{
	if (result < 0)
		exit(EXIT_FAILURE);
	return result;
}

static uint64_t count_primes(struct task task)
{
	uint64_t primes = 0;

	for (uint32_t n = task.first; n < task.end; n++) {
		uint32_t divisor = 2;

		while (divisor * divisor <= n && n % divisor)
			divisor++;
		primes += n > 1 && divisor * divisor > n;
	}
	return primes;
}

int main(void)
{
	struct queue_request request = {};
	struct nicam_port *port;
	struct nicam_mem finished;
	struct queue *queue;
	struct task task;

	need(nicam_init(&port));
	need(nicam_alloc(port, sizeof(uint64_t), &finished));
	need(nicam_nic_handler_set(port, HANDLER, &work_queue,
				   &(struct nicam_nic_options){ .counter = nicam_at(&finished, 0) },
				   (void **)&queue));

	/* The handler's state is the rank's memory too. No message comes before the barrier. */
	for (uint64_t i = 0; nicam_rank(port) == 0 && i < TASKS; i++)
		queue->tasks[queue->added++] =
			(struct task){ i * LIMIT / TASKS, (i + 1) * LIMIT / TASKS };
	need(nicam_barrier(nicam_world(port)));

	while (need(nicam_call(port, 0, HANDLER, &request, sizeof(request), &task, sizeof(task))))
		request = (struct queue_request){ 1, count_primes(task) };

	if (nicam_rank(port) == 0) {
		need(nicam_wait_until(port, finished.base, NICAM_EQ, TASKS));
		printf("work_queue: %lu primes below %d\n", queue->total, LIMIT);
	}
	return need(nicam_finalize(port));
}
