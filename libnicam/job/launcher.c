// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The process's one connection to its launcher, which all its ports share. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "../port/report.h"
#include "../port/system.h"
#include "hybrid.h"
#include "pmi.h"
#include "pmix.h"

#define OUTPUT_PATIENCE (500 * NICAM_MILLISECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Under the lock, except on the way out of the process. */
static struct nicam_job launched; /* It has ops while the connection is open. */
static pid_t member; /* The process that tried to connect. A child of fork() is no rank. */
static unsigned int ports; /* Those that have not ended cleanly. */
static int exit_status;

static void note_exit(int status, void *unused)
{
	exit_status = status & 0xff;
}

/* Without a protocol, only a job of one rank can run. */
static int refuse_company(void)
{
	static const struct {
		const char *name, *advice;
		bool is_size;
	} signs[] = {
		{ "OMPI_COMM_WORLD_SIZE", "use Open MPI 4 or later", true },
		{ "PMI_SIZE", "let the ranks inherit PMI_FD", true },
		{ "PMI_PORT", "leave out mpiexec's -pmi-port", false },
		{ "SLURM_STEP_NUM_TASKS", "add --mpi=pmix or --mpi=pmi2 to srun", true },
		{ "PMIX_RANK", "let the ranks inherit PMIX_NAMESPACE", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (!getenv(signs[i].name))
			continue;
		if (signs[i].is_size && nicam_job_variable(signs[i].name) == 1)
			return 0;
		return nicam_report(NULL, -EPROTONOSUPPORT,
				    "%s shows a launcher that offers neither PMI-1 nor PMIx; %s",
				    signs[i].name, signs[i].advice);
	}
	return 0;
}

/*
 * A launcher that was started by another passes on the outer one's variables, but not its
 * descriptor. So an open PMI_FD is the inner launcher's, and a closed one is not.
 */
static int connect_once(void)
{
	bool pmix = getenv("PMIX_NAMESPACE") && !nicam_pmi_is_open();

	if (member)
		return nicam_report(
			NULL, -EALREADY,
			"a process can join its launcher's job only once; keep a port open, or use nicam_init_with()");
	if (nicam_mpi_state() == NICAM_MPI_FINALIZED)
		return nicam_report(
			NULL, -ENOTCONN,
			"MPI_Finalize() has left the launcher's job; start nicam or OpenSHMEM before that call");
	member = getpid();
	on_exit(note_exit, NULL);
	return pmix ? nicam_pmix_start(&launched) : nicam_pmi_start(&launched);
}

static bool is_connected(void)
{
	return launched.ops && member == getpid();
}

int nicam_job_from_launcher(struct nicam_job *job)
{
	int error;

	if (!getenv("PMI_FD") && !getenv("PMIX_NAMESPACE")) {
		nicam_job_alone(job);
		return refuse_company();
	}
	pthread_mutex_lock(&lock);
	error = is_connected() ? 0 : connect_once();
	if (!error) {
		*job = launched;
		ports++;
	}
	pthread_mutex_unlock(&lock);
	return error ?: nicam_job_check(job);
}

static void leave(void)
{
	launched.ops->leave();
	launched.ops = NULL;
}

/*
 * The launcher takes the exit of a rank that has not left for a failure, and ends the job.
 * An MPI library that has yet to start will need the connection, which then lasts until exit.
 */
void nicam_job_end(struct nicam_job *job, bool clean)
{
	if (!clean || !job->ops || !job->ops->leave)
		return;
	pthread_mutex_lock(&lock);
	if (!--ports && nicam_mpi_state() != NICAM_MPI_LOADED)
		leave();
	pthread_mutex_unlock(&lock);
}

static bool is_unread(int fd)
{
	struct stat status;
	int bytes;

	return !fstat(fd, &status) && S_ISFIFO(status.st_mode) && !ioctl(fd, FIONREAD, &bytes) &&
	       bytes;
}

/* Hydra drops the output that it has not read by then, which would say why the job ended. */
static void abort_job(int status)
{
	u64 deadline = nicam_now() + OUTPUT_PATIENCE;

	while ((is_unread(STDOUT_FILENO) || is_unread(STDERR_FILENO)) && nicam_now() < deadline)
		poll(NULL, 0, 1);
	launched.ops->abort(status);
}

void nicam_job_abort(int status)
{
	if (!is_connected())
		return;
	if (status && !launched.is_watched)
		nicam_say(NULL, "rank %d aborted the job with status %d", launched.rank, status);
	abort_job(status);
}

/*
 * This runs last, after all handlers that may close ports. Hydra and srun would let
 * the others wait for ever for a rank that exits with a port open.
 */
__attribute__((destructor(101))) static void end_at_exit(void)
{
	if (!is_connected())
		return;
	if (!ports) {
		leave();
	} else if (!launched.is_watched) {
		fflush(NULL);
		nicam_say(NULL, "rank %d exited without finalizing, which ends the job",
			  launched.rank);
		abort_job(exit_status ?: EXIT_FAILURE);
	}
}
