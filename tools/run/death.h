/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_DEATH_H
#define RUN_DEATH_H

#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Ends this process by the signal, so that its parent sees that and not an exit status. */
static inline __attribute__((noreturn)) void die_of(int signo)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, signo);
	signal(signo, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(signo);
	_exit(128 + signo);
}

/* Has this process sent the signal when its parent dies. False if that has happened already. */
static inline bool die_with(pid_t parent, int signo)
{
	prctl(PR_SET_PDEATHSIG, signo);
	return getppid() == parent;
}

#endif
