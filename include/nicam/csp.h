/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Lightweight processes that talk over synchronous channels.
 *
 * Nothing needs starting or closing. The thread that calls first is the first process, and
 * stays on its thread. Others may go on on another worker after any call that waits.
 *
 * Every object here is ready when it is zeroed, and must stay in place while it is in use.
 * A mistake, a stack overflow or a deadlock is explained on standard error, and ends the
 * program with status 1.
 */
#ifndef NICAM_CSP_H
#define NICAM_CSP_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Processes */

#define NICAM_STACK_MAX ((size_t)1 << 30)

struct nicam_task {
	void (*function)(void *argument);
	void *argument;
	size_t stack_bytes; /* The least that it needs. Every process gets 192 KiB or more. */
	const char *name; /* For messages, or NULL. It must outlive the process. */
};

struct nicam_group {
	uint64_t opaque[2];
};

/* group may be NULL. Any process may add to it, even during a join. */
void nicam_spawn(struct nicam_group *group, const struct nicam_task *task);

/* One process waits until the group is empty. It can then be used again. */
void nicam_join(struct nicam_group *group);

/* Runs the tasks as processes, and waits for them all. */
void nicam_par(const struct nicam_task *tasks, size_t count);

/* Calls body for ranges that cover 0 to count, on all workers. A grain of 0 picks their length. */
void nicam_parallel_for(size_t count, size_t grain,
			void (*body)(void *context, size_t from, size_t to), void *context);

/* Nothing interrupts a process. This lets those that are ready go first. */
void nicam_yield(void);

/* Ends the calling process. If that is the first one, the program exits after all the others. */
void nicam_stop(void) __attribute__((noreturn));

/* The CPUs that the rank may use, or NICAM_WORKERS. */
int nicam_workers(void);

/* Time, in nanoseconds of CLOCK_MONOTONIC */

#define NICAM_SKIP 0
#define NICAM_FOREVER UINT64_MAX

uint64_t nicam_time(void);
void nicam_sleep_until(uint64_t deadline);

/* Channels */

struct nicam_channel {
	uint64_t opaque[12];
};

/* Each waits for the other, and the lengths must be equal. Those that share an end queue up. */
void nicam_channel_send(struct nicam_channel *channel, const void *data, size_t length);
void nicam_channel_receive(struct nicam_channel *channel, void *buffer, size_t length);

enum nicam_end {
	NICAM_SENDING,
	NICAM_RECEIVING
};

/* Keeps others that claim a shared end waiting, for several messages or an ALT and its receive. */
void nicam_channel_claim(struct nicam_channel *channel, enum nicam_end end);
void nicam_channel_release(struct nicam_channel *channel, enum nicam_end end);

/*
 * Returns the index of a channel whose sender is waiting, for the caller to receive from, or -1
 * at the deadline. NULL entries are passed over. If turn is NULL, the lowest index wins.
 * Otherwise the choice is fair: the search starts at *turn, which then moves past the winner.
 */
int nicam_alt(struct nicam_channel *const *channels, int count, int *turn, uint64_t deadline);

/* Barriers between processes */

struct nicam_phase {
	uint64_t opaque[4];
};

/* Enrol a process before it starts, so that no phase ends without it. */
void nicam_phase_enrol(struct nicam_phase *phase, int count);
void nicam_phase_resign(struct nicam_phase *phase);

/* Waits until all that are enrolled have called it. */
void nicam_phase_sync(struct nicam_phase *phase);

/* For objects of your own */

struct nicam_process;

struct nicam_process *nicam_self(void);

/* Each wake lets one park return, be it earlier or later. A deadlock's report quotes reason. */
void nicam_park(const char *reason);

/* The same, when the wake will come from a thread that is no worker. It is never a deadlock. */
void nicam_park_outside(void);

/* Any thread may call it, until the process has ended. */
void nicam_wake(struct nicam_process *process);

/* Explains a mistake and ends the program, as the calls above do. */
void nicam_fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

/* With the C library's errno, the compiler keeps one thread's address across a wait. */
int *nicam_errno(void);
#undef errno
#define errno (*nicam_errno())

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
