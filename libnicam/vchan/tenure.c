// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../csp/worker.h"
#include "tenure.h"

#define CLOSED (1U << 31)
#define EXIT_PATIENCE (10 * NICAM_SECOND)

static struct {
	struct nicam_port *port;
	int (*farewell)(void);
	bool has_left;
	u32 users;
} job;

bool nicam_tenure_enter(void)
{
	if (likely(!(__atomic_fetch_add(&job.users, 1, __ATOMIC_ACQUIRE) & CLOSED)))
		return true;
	__atomic_fetch_sub(&job.users, 1, __ATOMIC_RELAXED);
	return false;
}

void nicam_tenure_leave(int error)
{
	if (unlikely(error))
		nicam_fail("the virtual channels have failed: %s", strerror(-error));
	__atomic_fetch_sub(&job.users, 1, __ATOMIC_RELEASE);
}

static void poll_port(void)
{
	if (nicam_tenure_enter())
		nicam_tenure_leave(nicam_poll(job.port));
}

/* Each exit() runs a handler once, so one that a second process calls would end the program. */
static void hold_exit(int status, void *unused)
{
	if ((status & 0xff) || nicam_acquire(&job.has_left))
		return;
	on_exit(hold_exit, NULL);
	for (;;)
		pause();
}

/* Any other status makes the launcher end the job. */
static void leave_job(int status, void *unused)
{
	if ((status & 0xff) || job.has_left)
		return;
	on_exit(hold_exit, NULL);
	fflush(stdout);
	nicam_fetch_or(&job.users, CLOSED);
	for (u64 until = nicam_now() + EXIT_PATIENCE; nicam_acquire(&job.users) != CLOSED;
	     sched_yield()) {
		if (nicam_now() > until)
			nicam_fail(
				"exit() has interrupted a virtual channel, as from a signal's handler");
	}
	if (job.farewell() || nicam_finalize(job.port))
		nicam_fail("the job did not end cleanly");
	nicam_release(&job.has_left, true);
}

/* A child of fork() has none of the port's memory. */
static void disown(void)
{
	job.users = CLOSED;
	job.has_left = true;
}

int nicam_tenure_start(struct nicam_port *port, int (*farewell)(void))
{
	job.port = port;
	job.farewell = farewell;
	if (on_exit(leave_job, NULL))
		return -ENOMEM;
	nicam_workers_poll(poll_port);
	return -pthread_atfork(NULL, NULL, disown);
}
