// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <sched.h>
#include <time.h>

#include "lifetime.h"
#include "symbol.h"
#include "wait.h"

/* Polling MPI can cost a system call, so a collective that nobody is late for gets by without. */
#define UNDIVIDED 25e-6

/* nicam and MPI each yield where they know that ranks share a core. Neither knows about threads. */
#define POLLS_PER_YIELD 16

/* Reading the clock takes longer than a word takes to cross between cores. */
#define LOOKS_PER_READING 4

struct spell {
	const struct nicam_request *request;
	unsigned int looks;
	double until;
};

double nicam_mpi_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int spell_is_over(void *context)
{
	struct spell *spell = context;
	double now;

	if (!__atomic_load_n(&spell->request->pending, __ATOMIC_RELAXED))
		return 1;
	if (++spell->looks % LOOKS_PER_READING)
		return 0;
	now = nicam_mpi_now();
	if (!spell->until)
		spell->until = now + UNDIVIDED;
	return now >= spell->until;
}

/* It never sleeps, because what arrives for MPI would not wake it. */
int nicam_mpi_wait(struct nicam_request *request)
{
	struct spell spell = { .request = request };
	int state;

	/* If this fails, so does the request. */
	nicam_wait_for(nicam_mpi.port, spell_is_over, &spell);
	for (unsigned int polls = 1; !(state = nicam_test(nicam_mpi.port, request)); polls++) {
		nicam_mpi_progress();
		if (!(polls % POLLS_PER_YIELD))
			sched_yield();
	}
	return state < 0 ? state : 0;
}
