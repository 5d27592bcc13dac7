// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Starting and ending, and what a PE can ask about itself. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "environment.h"
#include "heap.h"
#include "symmetric.h"
#include "team.h"

#define FLUSH_HANDLER 0

/* A PE's streams may be locked for good, by a thread that reads. */
#define FLUSH_SECONDS 1

/* For the other PEs to come to their end too, if one exits without shmem_finalize(). */
#define STRAGGLER_SECONDS 3

static int thread_level;
static pid_t owner; /* A child of fork() is no PE. */
static bool ends_at_exit; /* As start_pes() promises. */
static int exit_status;
bool nicam_shmem_is_exiting;

static double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct patience {
	const struct nicam_request *request;
	double until;
};

static int has_ended(void *context)
{
	const struct patience *patience = context;

	return !__atomic_load_n(&patience->request->pending, __ATOMIC_ACQUIRE) ||
	       seconds_now() > patience->until;
}

static bool succeeds_by(struct nicam_request *request, double until)
{
	nicam_wait_for(nicam_shmem_port, has_ended, &(struct patience){ request, until });
	return nicam_test(nicam_shmem_port, request) == 1;
}

static void flush_streams(struct nicam_message *message, void *context)
{
	fflush(NULL);
}

static __attribute__((noreturn)) void end_job(void)
{
	struct nicam_port *port = nicam_shmem_port;
	struct nicam_request *flushes = nicam_shmem_scratch(nicam_size(port), sizeof(*flushes));
	double until = seconds_now() + FLUSH_SECONDS;

	for (int pe = 0; pe < nicam_size(port); pe++) {
		if (pe != nicam_rank(port))
			nicam_call_nb(port, pe, FLUSH_HANDLER, NULL, 0, NULL, 0, &flushes[pe]);
	}
	for (int pe = 0; pe < nicam_size(port); pe++)
		succeeds_by(&flushes[pe], until);
	nicam_abort(port, __atomic_load_n(&exit_status, __ATOMIC_RELAXED));
}

void nicam_shmem_not_running(void)
{
	if (nicam_shmem_port)
		end_job();
	nicam_shmem_fatal("a call came before shmem_init(), or after shmem_finalize()");
}

/* No other call makes this collective, so a PE that ends early is an error and not a barrier. */
static void start_farewell(struct nicam_request *request)
{
	static int8_t nothing;

	must(nicam_quiet(the_port()));
	must(nicam_allreduce_start(nicam_world(the_port()), &nothing, &nothing, 0, NICAM_INT8,
				   NICAM_XOR, request));
}

static void close_port(void)
{
	struct nicam_port *port = the_port();

	nicam_shmem_port = NULL;
	nicam_shmem_teams_stop();
	nicam_shmem_heap_stop();
	nicam_shmem_globals_stop();
	must(nicam_finalize(port));
}

CALL(void, shmem_finalize, void)
{
	struct nicam_request farewell;

	if (!nicam_shmem_port || is_exiting() || getpid() != owner)
		return;
	start_farewell(&farewell);
	must(nicam_wait(the_port(), &farewell));
	close_port();
}

static void note_exit(int status, void *unused)
{
	__atomic_store_n(&exit_status, status & 0xff, __ATOMIC_RELAXED);
}

/*
 * This follows the program's own handlers of exit(). Many programs leave shmem_finalize()
 * out. After a failure, the launcher ends the job.
 */
static __attribute__((destructor)) void end_at_exit(void)
{
	struct nicam_request farewell;

	if (!nicam_shmem_port || getpid() != owner)
		return;
	if (is_exiting())
		end_job();
	if (exit_status)
		return;
	fflush(NULL);
	if (ends_at_exit) {
		pshmem_finalize();
		return;
	}
	start_farewell(&farewell);
	if (!succeeds_by(&farewell, seconds_now() + STRAGGLER_SECONDS))
		nicam_shmem_fatal("exited without shmem_finalize(), while other PEs went on");
	close_port();
}

CALL(void, shmem_global_exit, int status)
{
	__atomic_store_n(&exit_status, status, __ATOMIC_RELAXED);
	/* A second thread, or a handler of exit(), must not run the handlers again. */
	if (nicam_shmem_port &&
	    __atomic_exchange_n(&nicam_shmem_is_exiting, true, __ATOMIC_ACQ_REL))
		end_job();
	exit(status);
}

static int agree_on_threads(void)
{
	int highest = thread_level;
	int error = nicam_allreduce(nicam_world(the_port()), &highest, &highest, 1, NICAM_INT32,
				    NICAM_MAX);

	nicam_shmem_is_threaded = highest == SHMEM_THREAD_MULTIPLE;
	return error;
}

static int start(void)
{
	int error = nicam_shmem_environment_check() ?: nicam_init(&nicam_shmem_port);

	if (error)
		return error;
	owner = getpid();
	error = nicam_handler_set(the_port(), FLUSH_HANDLER, flush_streams, NULL, NICAM_BACKGROUND);
	error = error ?: nicam_shmem_globals_start();
	error = error ?: nicam_shmem_teams_start();
	error = error ?: agree_on_threads();
	if (error) {
		/* Closing takes every PE, so the port is left to the exit, which ends the job. */
		nicam_shmem_port = NULL;
		return error;
	}
	on_exit(note_exit, NULL);
	nicam_shmem_environment_print();
	return 0;
}

CALL(int, shmem_init_thread, int requested, int *provided)
{
	int error = 0;

	if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE) {
		nicam_shmem_say("there is no thread level %d", requested);
		return -1;
	}
	if (!nicam_shmem_port && owner) {
		nicam_shmem_say(
			"OpenSHMEM cannot start again after shmem_finalize() or a failed start");
		return -1;
	}
	if (!nicam_shmem_port) {
		thread_level = requested;
		error = start();
	}
	if (provided)
		*provided = thread_level;
	return error;
}

CALL(void, shmem_init, void)
{
	must(pshmem_init_thread(SHMEM_THREAD_SERIALIZED, NULL));
}

CALL(void, start_pes, int unused)
{
	ends_at_exit = true;
	pshmem_init();
}

CALL(void, shmem_query_thread, int *provided)
{
	*provided = thread_level;
}

CALL(int, shmem_my_pe, void)
{
	return nicam_rank(nicam_shmem_port ?: the_port());
}

CALL(int, shmem_n_pes, void)
{
	return nicam_size(nicam_shmem_port ?: the_port());
}

CALL(int, _my_pe, void)
{
	return pshmem_my_pe();
}

CALL(int, _num_pes, void)
{
	return pshmem_n_pes();
}

CALL(void, shmem_info_get_version, int *major, int *minor)
{
	*major = SHMEM_MAJOR_VERSION;
	*minor = SHMEM_MINOR_VERSION;
}

CALL(void, shmem_info_get_name, char *name)
{
	memcpy(name, SHMEM_VENDOR_STRING, sizeof(SHMEM_VENDOR_STRING));
}

CALL(void, shmem_pcontrol, int level, ...)
{
}
