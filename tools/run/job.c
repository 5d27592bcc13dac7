// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The supervisor's loop: it decides when a job has failed, and ends it. It never blocks on I/O. */
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bridge.h"
#include "cables.h"
#include "descendants.h"
#include "job.h"
#include "libnicam/port/system.h"
#include "nodes.h"
#include "output.h"
#include "pmi.h"
#include "program.h"
#include "ranks.h"

#define LINGER_MS 1000 /* for what the ranks left running, such as a tee, to finish */
#define TERMINATE_MS 1000 /* from SIGTERM to SIGKILL */
#define KILL_AGAIN_MS 50 /* a process may have forked just before its SIGKILL */
#define GIVE_UP_MS 3500 /* from SIGTERM to leaving processes or a reader that are stuck */
#define LAST_OUTPUT_MS 500
#define NEVER LLONG_MAX

static struct {
	const struct plan *plan;
	int signal_fd;
	int pmi_fd;
	int status;
	bool failed;
	bool terminating;
	int absent_rank; /* the first to exit, whom no later barrier can count on; or -1 */
	long long signal_at; /* when the processes that remain get their next signal */
	long long give_up_at;
} job = { .absent_rank = -1, .signal_at = NEVER, .give_up_at = NEVER };

static long long now_ms(void)
{
	return (long long)(nicam_now() / NICAM_MILLISECOND);
}

static int ms_until(long long deadline)
{
	long long left = deadline - now_ms();

	if (deadline == NEVER)
		return -1;
	return left > 0 ? left : 0;
}

static const char *name_of(int rank)
{
	static char name[HOST_NAME_MAX + 32];
	char host[HOST_NAME_MAX + 1] = "";

	if (job.plan->nif) {
		snprintf(name, sizeof(name), "node %d (rank %d)", job.plan->nif->nodes[rank].number,
			 rank);
		return name;
	}
	if (job.plan->namespaces)
		snprintf(host, sizeof(host), NODES_NAME_FORMAT, plan_node_of(job.plan, rank));
	else
		gethostname(host, sizeof(host) - 1);
	snprintf(name, sizeof(name), "rank %d (%s)", rank, host);
	return name;
}

static void signal_processes(void)
{
	if (job.terminating) {
		ranks_signal(SIGKILL);
		job.signal_at = now_ms() + KILL_AGAIN_MS;
		return;
	}
	job.terminating = true;
	job.give_up_at = now_ms() + GIVE_UP_MS;
	ranks_signal(SIGTERM);
	/* A stopped process would not see the SIGTERM. */
	ranks_signal(SIGCONT);
	job.signal_at = now_ms() + TERMINATE_MS;
}

/* Only the first failure is reported: the others are most likely its effects. */
__attribute__((format(printf, 2, 3))) static void fail(int status, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	if (job.failed)
		return;
	job.failed = true;
	if (!job.status)
		job.status = status;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	output_report("%s", text);
	signal_processes();
	job.give_up_at = now_ms() + GIVE_UP_MS;
}

static void fail_through_pmi(int rank, int status, const char *what)
{
	fail(status, "%s %s", name_of(rank), what);
}

static void fail_to_start(int rank, const struct start_error *start)
{
	if (start->step)
		fail(EXIT_FAILURE, "%s cannot %s: %s", name_of(rank), start->step,
		     strerror(start->error));
	else if (job.plan->argv[0])
		fail(program_exec_status(start->error), "cannot run '%s': %s", job.plan->argv[0],
		     strerror(start->error));
	else
		fail(program_exec_status(start->error),
		     "%s cannot run '%s': %s; programs are looked for beside %s, then on PATH",
		     name_of(rank), program_name(job.plan, rank), strerror(start->error),
		     job.plan->nif_path);
}

static void judge_exit(int rank, int wait_status)
{
	const struct start_error *start = ranks_start_error(rank);
	int status = WEXITSTATUS(wait_status), signo = WTERMSIG(wait_status);
	enum pmi_state state = pmi_disconnect(rank);

	if (job.absent_rank < 0)
		job.absent_rank = rank;
	if (start) {
		fail_to_start(rank, start);
	} else if (WIFSIGNALED(wait_status)) {
		fail(128 + signo, "%s was killed by signal %d (%s)", name_of(rank), signo,
		     strsignal(signo));
	} else if (status && state != PMI_FINALIZED) {
		fail(status, "%s exited with status %d", name_of(rank), status);
	} else if (state == PMI_ACTIVE) {
		fail(EXIT_FAILURE, "%s exited with status 0 without finalizing", name_of(rank));
	} else if (state == PMI_UNUSED && plan_has_wires(job.plan, rank)) {
		fail(EXIT_FAILURE, "%s " PROGRAM_NEVER_JOINED, name_of(rank));
	} else if (status && !job.status && !job.failed) {
		job.status = status;
		output_report("%s exited with status %d", name_of(rank), status);
	}
}

static bool reap(pid_t which)
{
	int wait_status, rank;
	pid_t pid = waitpid(which, &wait_status, WNOHANG);

	if (pid <= 0)
		return false;
	rank = ranks_forget(pid);
	if (rank >= 0)
		judge_exit(rank, wait_status);
	return true;
}

static void handle_signals(void)
{
	struct signalfd_siginfo info;
	pid_t first_exit = 0;

	/* Ctrl-C kills the ranks too. Reading our own signal first keeps the blame off them. */
	while (read(job.signal_fd, &info, sizeof(info)) == sizeof(info)) {
		int signo = info.ssi_signo;

		if (signo != SIGCHLD)
			fail(128 + signo, "ending the job on signal %d (%s)", signo,
			     strsignal(signo));
		else if (!first_exit)
			first_exit = info.ssi_pid;
	}
	if (!first_exit)
		return;
	/* SIGCHLD names the child that exited first; waitpid() would go by age. */
	reap(first_exit);
	while (reap(-1))
		;
}

static void start_ranks(void)
{
	for (int rank = 0; rank < job.plan->ranks && !job.failed; rank++) {
		int error = ranks_start(job.plan, rank);

		if (error)
			fail(EXIT_FAILURE, "cannot start %s: %s; check the limits in ulimit -a",
			     name_of(rank), strerror(-error));
		handle_signals();
	}
}

static void supervise(void)
{
	struct pollfd sources[] = { { .fd = job.signal_fd, .events = POLLIN },
				    { .fd = job.pmi_fd, .events = POLLIN } };

	while (descendants_remain()) {
		if (job.absent_rank >= 0 && pmi_barrier_is_open())
			fail(EXIT_FAILURE,
			     "%s exited while other ranks wait for it in a PMI barrier",
			     name_of(job.absent_rank));
		if (!ranks_running() && job.signal_at == NEVER)
			job.signal_at = now_ms() + LINGER_MS;
		if (!ms_until(job.signal_at))
			signal_processes();
		if (!ms_until(job.give_up_at)) {
			output_report(
				"some of the job's processes outlive SIGKILL; look for them with ps");
			job.give_up_at = now_ms() + LAST_OUTPUT_MS;
			return;
		}
		poll(sources, 2, ms_until(job.signal_at));
		if (sources[0].revents)
			handle_signals();
		if (sources[1].revents)
			pmi_serve();
	}
}

/* A job that ran to its end waits for a slow reader, such as a pager. One that failed does not. */
static void deliver_output(void)
{
	struct pollfd sources[] = { { .fd = job.signal_fd, .events = POLLIN },
				    { .fd = output_finish(), .events = POLLIN } };

	while (!output_is_finished()) {
		if (!poll(sources, 2, job.failed ? ms_until(job.give_up_at) : -1)) {
			output_abandon();
			return;
		}
		handle_signals();
	}
	if (output_was_lost() && !job.status)
		job.status = EXIT_FAILURE;
}

int job_run(const struct plan *plan, const sigset_t *signals)
{
	job.plan = plan;
	job.signal_fd = signalfd(-1, signals, SFD_NONBLOCK | SFD_CLOEXEC);
	if (job.signal_fd < 0)
		err(EXIT_FAILURE, "cannot watch for signals");
	/* Before the output's threads exist: only a lone thread may enter a user namespace. */
	if (plan->wired)
		cables_create(plan);
	else if (plan->namespaces)
		bridge_create(plan->nodes);
	job.pmi_fd = pmi_start(plan, fail_through_pmi);
	output_start(plan->ranks);
	start_ranks();
	supervise();
	deliver_output();
	return job.status;
}
