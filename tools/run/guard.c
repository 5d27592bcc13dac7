// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * No process can clean up after its own SIGKILL, so the launcher is two: the guard, which the user
 * started, and its child the supervisor, which runs the job. Whichever survives ends the ranks.
 *
 * Both stay in the caller's process group, as do the ranks. So the terminal needs no relay:
 * reading it, Ctrl-C and Ctrl-Z work as for any pipeline.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "death.h"
#include "descendants.h"
#include "guard.h"

#define SWEEP_INTERVAL_US 10000
#define SWEEPS_MAX 300

static void block_signals(sigset_t *signals)
{
	const struct sigaction exits_only = { .sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP };
	struct sigaction hangup;

	sigemptyset(signals);
	sigaddset(signals, SIGCHLD);
	sigaddset(signals, SIGINT);
	sigaddset(signals, SIGQUIT);
	sigaddset(signals, SIGTERM);
	/* Blocking a signal that nohup ignores would bring it back. */
	sigaction(SIGHUP, NULL, &hangup);
	if (hangup.sa_handler != SIG_IGN)
		sigaddset(signals, SIGHUP);
	sigaction(SIGCHLD, &exits_only, NULL);
	sigprocmask(SIG_BLOCK, signals, NULL);
}

static void kill_orphans(void)
{
	for (int sweep = 0; sweep < SWEEPS_MAX && descendants_signal(SIGKILL) > 0; sweep++)
		usleep(SWEEP_INTERVAL_US);
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
}

static int watch(pid_t supervisor, const sigset_t *signals)
{
	bool interrupted = false;
	int status;

	while (waitpid(supervisor, &status, WNOHANG) != supervisor) {
		int signo = sigwaitinfo(signals, NULL);

		if (signo < 0 || signo == SIGCHLD)
			continue;
		interrupted |= signo == SIGINT;
		kill(supervisor, signo);
		kill(supervisor, SIGCONT);
	}
	if (WIFSIGNALED(status)) {
		kill_orphans();
		warnx("the job's supervisor was killed by signal %d (%s)", WTERMSIG(status),
		      strsignal(WTERMSIG(status)));
		return 128 + WTERMSIG(status);
	}
	/* A shell leaves its loop on Ctrl-C only if the command died of the signal. */
	if (interrupted)
		die_of(SIGINT);
	return WEXITSTATUS(status);
}

void guard_fork(sigset_t *signals)
{
	pid_t guard = getpid(), supervisor;

	block_signals(signals);
	descendants_adopt();
	supervisor = fork();
	if (supervisor < 0)
		err(EXIT_FAILURE, "cannot start the job's supervisor");
	if (supervisor)
		exit(watch(supervisor, signals));

	/* Under another name, it survives "killall -9 nicam_run" to end the ranks. */
	prctl(PR_SET_NAME, "nicam_job");
	if (!die_with(guard, SIGTERM))
		exit(EXIT_FAILURE);
	descendants_adopt();
}
