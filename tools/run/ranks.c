// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The ranks' processes: what each is given between fork and exec. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cpus.h"
#include "death.h"
#include "descendants.h"
#include "keeper.h"
#include "nodes.h"
#include "output.h"
#include "pmi.h"
#include "program.h"
#include "ranks.h"
#include "wiring.h"

#define DESCRIPTORS_PER_RANK 3
#define DESCRIPTORS_PER_NODE 2
#define DESCRIPTORS_SPARE 32

/* A rank's ends of its connections to us. */
struct channels {
	int pmi;
	int out;
	int err;
};

static pid_t *pids; /* 0 once reaped */
static int started, running;
static struct start_error *start_errors; /* shared with each rank until its exec */
static struct rlimit caller_limit;
static sigset_t caller_mask;
/* Opened first. A rank's PMI_FD takes over its number, which is low enough for select() and sh. */
static int null_fd;
static int input_lock; /* inherited by the nodes of a file, which all share standard input */

static void raise_descriptor_limit(const struct plan *plan)
{
	unsigned long needed = DESCRIPTORS_PER_RANK * plan->ranks +
			       DESCRIPTORS_PER_NODE * plan->nodes + DESCRIPTORS_SPARE;
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &caller_limit);
	limit.rlim_cur = limit.rlim_max = caller_limit.rlim_max;
	if (limit.rlim_max < needed)
		errx(EXIT_FAILURE,
		     "%d ranks need %lu open files, but the hard limit is %lu; raise it (ulimit -Hn) or start fewer ranks",
		     plan->ranks, needed, (unsigned long)limit.rlim_max);
	if (setrlimit(RLIMIT_NOFILE, &limit) && caller_limit.rlim_cur < needed)
		err(EXIT_FAILURE, "cannot raise the limit on open files to %lu", needed);
}

void ranks_prepare(const struct plan *plan)
{
	sigprocmask(SIG_BLOCK, NULL, &caller_mask);
	raise_descriptor_limit(plan);
	null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (null_fd < 0)
		err(EXIT_FAILURE, "cannot open /dev/null");
	input_lock = plan->nif ? memfd_create("nicam_input_lock", 0) : 0;
	if (input_lock < 0)
		err(EXIT_FAILURE, "cannot make a lock for standard input");
	pids = calloc(plan->ranks, sizeof(*pids));
	start_errors = mmap(NULL, plan->ranks * sizeof(*start_errors), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (!pids || start_errors == MAP_FAILED)
		err(EXIT_FAILURE, "cannot keep track of %d ranks", plan->ranks);
	if (plan->bind)
		cpus_divide(plan->ranks);
}

static bool export_identity(const struct plan *plan, int rank)
{
	int node = plan_node_of(plan, rank);

	return !program_export("PMI_FD", null_fd) && !program_export("PMI_RANK", rank) &&
	       !program_export("PMI_SIZE", plan->ranks) &&
	       !program_export("MPI_LOCALRANKID", rank - plan_first_rank(plan, node)) &&
	       !program_export("MPI_LOCALNRANKS", plan_ranks_on(plan, node));
}

/* Returns only on failure, with errno set and the step for struct start_error. */
static const char *become_rank(const struct plan *plan, int rank, const struct channels *channels)
{
	if ((rank && !plan->nif && dup2(null_fd, STDIN_FILENO) < 0) ||
	    dup2(channels->out, STDOUT_FILENO) < 0 || dup2(channels->err, STDERR_FILENO) < 0 ||
	    dup2(channels->pmi, null_fd) < 0)
		return "set up its descriptors";
	if (!export_identity(plan, rank))
		return "set up its environment";
	if (plan->nif && wiring_export(plan->nif, rank, input_lock) < 0)
		return "store its wiring";
	if (plan->namespaces && nodes_enter(plan_node_of(plan, rank)))
		return "enter its node";
	cpus_bind(rank);
	setrlimit(RLIMIT_NOFILE, &caller_limit);
	sigprocmask(SIG_SETMASK, &caller_mask, NULL);
	if (plan_needs_stand_in(plan, rank))
		keeper_stand_in(plan, rank);
	program_exec(plan, rank);
	return NULL;
}

static int fork_rank(const struct plan *plan, int rank, const struct channels *channels)
{
	pid_t supervisor = getpid();
	pid_t pid = fork();

	if (pid < 0)
		return -errno;
	if (!pid) {
		/* The last resort, should the guard and the supervisor be killed together. */
		if (die_with(supervisor, SIGKILL)) {
			start_errors[rank].step = become_rank(plan, rank, channels);
			start_errors[rank].error = errno;
		}
		_exit(EXIT_FAILURE);
	}
	pids[rank] = pid;
	started++;
	running++;
	return 0;
}

int ranks_start(const struct plan *plan, int rank)
{
	struct channels channels;
	int result;

	result = channels.pmi = pmi_connect(rank);
	if (result < 0)
		return result;
	result = channels.out = output_connect(rank, STDOUT_FILENO);
	if (result < 0)
		goto close_pmi;
	result = channels.err = output_connect(rank, STDERR_FILENO);
	if (result < 0)
		goto close_out;
	result = fork_rank(plan, rank, &channels);
	close(channels.err);
close_out:
	close(channels.out);
close_pmi:
	close(channels.pmi);
	return result;
}

int ranks_forget(pid_t pid)
{
	for (int rank = 0; rank < started; rank++) {
		if (pids[rank] == pid) {
			pids[rank] = 0;
			running--;
			return rank;
		}
	}
	return -1;
}

int ranks_running(void)
{
	return running;
}

void ranks_signal(int signo)
{
	if (descendants_signal(signo) >= 0)
		return;
	for (int rank = 0; rank < started; rank++)
		if (pids[rank])
			kill(pids[rank], signo);
}

const struct start_error *ranks_start_error(int rank)
{
	return start_errors[rank].error ? &start_errors[rank] : NULL;
}
