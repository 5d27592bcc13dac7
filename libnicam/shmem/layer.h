/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the files of the OpenSHMEM layer share. The layer uses only the public API. */
#ifndef NICAM_SHMEM_LAYER_H
#define NICAM_SHMEM_LAYER_H

#include <nicam.h>
#include <pshmem.h>
#include <stdbool.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* Starts the definition of a call, under both its names. A profiler may replace the plain one. */
#define CALL(result, name, ...)                                              \
	extern typeof(p##name) name __attribute__((weak, alias("p" #name))); \
	result p##name(__VA_ARGS__)

/* Defines a call on the default context and its form for any. The statement sees ctx. */
#define CALL_PAIR(result, name, parameters, ...)                                    \
	CALL(result, shmem##name, NICAM_SHMEM_LIST parameters)                      \
	{                                                                           \
		shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;                                \
                                                                                    \
		__VA_ARGS__;                                                        \
	}                                                                           \
	CALL(result, shmem_ctx##name, shmem_ctx_t ctx, NICAM_SHMEM_LIST parameters) \
	{                                                                           \
		__VA_ARGS__;                                                        \
	}

/* NULL before shmem_init() and after shmem_finalize(). */
extern struct nicam_port *nicam_shmem_port;

/* Some PE may start collectives from several threads at once. */
extern bool nicam_shmem_is_threaded;

void nicam_shmem_say(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));

/* Most calls cannot return an error, so it ends the job. */
void nicam_shmem_die(void) __attribute__((cold, noreturn));
#define nicam_shmem_fatal(...) (nicam_shmem_say(__VA_ARGS__), nicam_shmem_die())

/* For the core's results. It has explained the error. */
static inline void must(int error)
{
	if (unlikely(error < 0))
		nicam_shmem_die();
}

/* This PE is in shmem_global_exit(), and the others will join no collective. */
extern bool nicam_shmem_is_exiting;

static inline bool is_exiting(void)
{
	return __atomic_load_n(&nicam_shmem_is_exiting, __ATOMIC_ACQUIRE);
}

/* Ends the job: with that call's status if there was one, and else as an error. */
void nicam_shmem_not_running(void) __attribute__((cold, noreturn));

static inline struct nicam_port *the_port(void)
{
	if (unlikely(!nicam_shmem_port || is_exiting()))
		nicam_shmem_not_running();
	return nicam_shmem_port;
}

static inline size_t bytes_of(size_t count, size_t size)
{
	size_t bytes;

	if (unlikely(__builtin_mul_overflow(count, size, &bytes)))
		nicam_shmem_fatal("no object has %zu elements of %zu bytes", count, size);
	return bytes;
}

/* Zeroed memory for the layer's own use, from calloc(). */
void *nicam_shmem_scratch(size_t count, size_t size);

#endif
