// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A keeper is a rank that runs its node's program as a child. For a node without wires, it joins
 * the job in the program's place. Under another launcher, it also ends the job for a program that
 * fails where that launcher would not notice.
 */
#include <err.h>
#include <errno.h>
#include <nicam/msg.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "death.h"
#include "keeper.h"
#include "outer.h"
#include "program.h"
#include "wiring.h"

static volatile sig_atomic_t child; /* 0 once it has exited */

/* The program dies with us, so we stay until it has dealt with the signal that it also got. */
static void outlast_child(int signo)
{
	if (child)
		waitpid(child, NULL, 0);
	die_of(signo);
}

/* Terminals and launchers signal a rank's whole process group, so nothing is passed on. */
static void leave_signals_to_child(void)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	for (size_t i = 0; i < sizeof(endings) / sizeof(*endings); i++)
		if (signal(endings[i], outlast_child) == SIG_IGN)
			signal(endings[i], SIG_IGN);
	signal(SIGUSR1, SIG_IGN);
	signal(SIGUSR2, SIG_IGN);
}

static __attribute__((noreturn)) void become_program(const struct plan *plan, int rank)
{
	int error;

	program_exec(plan, rank);
	error = errno;
	warn("node %d cannot run '%s'", plan->nif->nodes[rank].number, program_name(plan, rank));
	_exit(program_exec_status(error));
}

static void start_child(const struct plan *plan, int rank)
{
	pid_t keeper = getpid(), pid;

	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (pid < 0)
		err(EXIT_FAILURE, "cannot start node %d", plan->nif->nodes[rank].number);
	if (!pid) {
		if (!die_with(keeper, SIGKILL))
			_exit(EXIT_FAILURE);
		if (!plan_has_wires(plan, rank))
			outer_hide();
		become_program(plan, rank);
	}
	child = pid;
	/* We die of the program's signal, and our core must not replace its own. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){});
	leave_signals_to_child();
}

/* Returns the wait status. */
static int await_child(void)
{
	int status = W_EXITCODE(EXIT_FAILURE, 0);

	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	child = 0;
	return status;
}

static __attribute__((noreturn)) void exit_like(int wait_status)
{
	if (WIFSIGNALED(wait_status))
		die_of(WTERMSIG(wait_status));
	_exit(WEXITSTATUS(wait_status));
}

/* Returns only if the program fails, with its wait status and the port still open. */
static int stand_in(struct nicam_port **port)
{
	struct nicam_mailbox *mailbox;
	int status;

	if (nicam_init(port) || nicam_mailbox_open(*port, NICAM_WIRING_MAILBOX, &mailbox))
		exit(EXIT_FAILURE);
	status = await_child();
	if (!status)
		exit(nicam_finalize(*port) ? EXIT_FAILURE : EXIT_SUCCESS);
	return status;
}

/* We are the supervisor's fork, and its ends of the ranks' pipes must close when it says so. */
static void close_all_but(int kept)
{
	long limit = sysconf(_SC_OPEN_MAX);
	int last = syscall(SYS_close_range, kept + 1, ~0U, 0) ? limit : kept;

	for (int fd = STDERR_FILENO + 1; fd < last; fd++)
		if (fd != kept)
			close(fd);
}

void keeper_stand_in(const struct plan *plan, int rank)
{
	struct nicam_port *port;

	prctl(PR_SET_NAME, "nicam_keeper");
	start_child(plan, rank);
	close_all_but(outer_pmi_fd());
	exit_like(stand_in(&port));
}

/* Returns the job's exit status. */
static int report_failure(int node, int wait_status)
{
	int signo = WTERMSIG(wait_status);

	if (WIFSIGNALED(wait_status)) {
		warnx("node %d was killed by signal %d (%s)", node, signo, strsignal(signo));
		return 128 + signo;
	}
	if (!wait_status) {
		warnx("node %d " PROGRAM_NEVER_JOINED, node);
		return EXIT_FAILURE;
	}
	warnx("node %d exited with status %d", node, WEXITSTATUS(wait_status));
	return WEXITSTATUS(wait_status);
}

static int check_outer_rank(const struct plan *plan)
{
	int rank = outer_rank(), size = outer_size();

	/* The library knows which flag each launcher needs to offer a protocol. */
	if (rank < 0)
		outer_abort(EXIT_USAGE);
	if (size < 0 ? rank < plan->ranks : size == plan->ranks && rank < size)
		return rank;
	if (!rank || size < 0)
		warnx("%s has %d nodes, and the launcher started %s ranks; give it -n %d",
		      plan->nif_path, plan->ranks,
		      size >= 0 && size < plan->ranks ? "fewer" : "more", plan->ranks);
	outer_abort(EXIT_USAGE);
}

void keeper_run_outer_rank(const struct plan *plan)
{
	int rank = check_outer_rank(plan), node = plan->nif->nodes[rank].number;
	int wiring = wiring_export(plan->nif, rank, -1), status;
	struct nicam_port *port;

	if (wiring < 0) {
		warn("node %d cannot store its wiring", node);
		outer_abort(EXIT_FAILURE);
	}
	if (!plan->nif->end_count)
		become_program(plan, rank);
	start_child(plan, rank);
	if (!plan_has_wires(plan, rank)) {
		status = report_failure(node, stand_in(&port));
		nicam_abort(port, status);
	}
	status = await_child();
	if (wiring_was_read(wiring))
		exit_like(status);
	outer_abort(report_failure(node, status));
}
