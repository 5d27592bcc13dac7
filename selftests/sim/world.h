/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Virtual time and chance. Everything that happens follows from the seed. */
#ifndef SIM_WORLD_H
#define SIM_WORLD_H

#include <nicam_board.h>

#define MICROSECOND 1000ULL
#define MILLISECOND 1000000ULL
#define SECOND 1000000000ULL

/* For the models, which run beneath a test and cannot use the harness's assertions. */
#define sim_check(condition) ((condition) ? (void)0 : sim_fail(__FILE__, __LINE__, #condition))
_Noreturn void sim_fail(const char *file, int line, const char *condition);

/* Zeroed memory, or the test fails. */
void *sim_allocate(size_t size);

/* Forgets all events, and sets the clock back. */
void sim_restart(void);

void sim_seed(u64 seed);
u64 sim_random(void);
u64 sim_below(u64 limit);
bool sim_chance(double probability);
void sim_randomize(void *bytes, size_t length);

/* Looks random, but depends on nothing else. */
u64 sim_hash(u64 value);

u64 sim_now(void);

/* Events that are due at one time happen in the order in which they were set. */
void sim_after(u64 delay, void (*happen)(void *), void *argument);

/* Lets the next event happen. If none is due by the deadline, goes there and returns false. */
bool sim_step(u64 deadline);
void sim_run_for(u64 duration);

/* True if the condition came to hold within the duration. */
#define sim_run_until(condition, duration)                  \
	({                                                  \
		u64 deadline_ = sim_now() + (duration);     \
		while (!(condition) && sim_step(deadline_)) \
			;                                   \
		(bool)(condition);                          \
	})

#endif
