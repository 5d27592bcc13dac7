/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The cases call PMPI_ functions for what MPI does by itself. */
#ifndef NICAM_MPI_SUITE_H
#define NICAM_MPI_SUITE_H

#include <mpi.h>

#include "../lib/case.h"

#define WORLD MPI_COMM_WORLD
#define LENGTH(array) ((int)(sizeof(array) / sizeof(*(array))))

struct calls {
	uint64_t taken, passed_on;
};

/* Those since it was last asked. */
struct calls suite_calls(void);

/* No case may end with calls that it has not accounted for. */
#define CALLS(taken_, passed_on_)                    \
	do {                                         \
		struct calls calls_ = suite_calls(); \
		EQUAL(calls_.taken, taken_);         \
		EQUAL(calls_.passed_on, passed_on_); \
	} while (0)

/* Makes one MPI_Allreduce() and checks it. */
void suite_sum(MPI_Comm comm, int salt);

/* What lies between these two happens on one rank after another, from rank 0 up. */
void suite_await_turn(void);
void suite_pass_turn(void);

/* What a process that a case has spawned does with its parents. */
void suite_meet_other_world(MPI_Comm inter, int high);

#endif
