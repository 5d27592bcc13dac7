// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>

#include "../port/report.h"
#include "../port/system.h"
#include "pmi.h"
#include "relay.h"

enum party {
	NICAM,
	MPI,
	LAUNCHER,
	PARTIES
};

/* All are the thread's, once it runs. */
static struct pollfd parties[PARTIES];
static bool active[LAUNCHER]; /* Between a client's init and its finalize. */
static enum party asker; /* The launcher speaks only to answer the last request. */

static void tell(enum party party, const char *text)
{
	nicam_pmi_send(parties[party].fd, text);
}

static bool is_command(const char *text, const char *command)
{
	size_t length = strlen(command);

	return !strncmp(text, command, length) && strchr(" \n", text[length]);
}

static void take_request(enum party client, const char *text)
{
	bool init = is_command(text, "cmd=init"), finalize = is_command(text, "cmd=finalize");
	bool shared = active[client == NICAM ? MPI : NICAM];

	/* The launcher speaks one version on a socket, and PMI-2's clients ignore a refusal. */
	if (init && !strstr(text, " pmi_version=1")) {
		nicam_say(
			NULL,
			"MPI does not speak PMI-1, and cannot share the launcher's socket; start nicam with nicam_init_with()");
		shutdown(parties[client].fd, SHUT_RDWR);
		return;
	}
	if (init || finalize)
		active[client] = init;
	if (shared && init) {
		tell(client, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0\n");
	} else if (shared && finalize) {
		tell(client, "cmd=finalize_ack\n");
	} else {
		asker = client;
		tell(LAUNCHER, text);
	}
}

/* A client writes each request at once and then waits, so a read starts where a request does. */
static void listen_to(enum party party)
{
	char text[NICAM_PMI_LINE_BYTES];
	ssize_t length = read(parties[party].fd, text, sizeof(text) - 1);

	if (length <= 0) {
		/* The descriptor stays open, since an abort may be using the launcher's. */
		parties[party].fd = -1;
		return;
	}
	text[length] = '\0';
	if (party == LAUNCHER)
		tell(asker, text);
	else
		take_request(party, text);
}

static void *run_relay(void *unused)
{
	while (parties[LAUNCHER].fd >= 0) {
		if (poll(parties, PARTIES, -1) < 0)
			continue;
		for (enum party party = 0; party < PARTIES; party++) {
			if (parties[party].revents)
				listen_to(party);
		}
	}
	nicam_close(parties[NICAM].fd);
	nicam_close(parties[MPI].fd);
	return NULL;
}

static int start_thread(void)
{
	pthread_t thread;
	int error = nicam_thread_start(&thread, "nicam_relay", run_relay, NULL);

	if (error)
		return error;
	pthread_detach(thread);
	return 0;
}

int nicam_relay_start(int mpi_fd, bool mpi_is_running, int *own_fd, int *launcher_fd)
{
	int ours[2] = { -1, -1 }, theirs[2] = { -1, -1 };
	int launcher = fcntl(mpi_fd, F_DUPFD_CLOEXEC, 0);
	int error;

	if (launcher < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ours) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, theirs)) {
		error = -errno;
		goto fail;
	}
	parties[NICAM] = (struct pollfd){ .fd = ours[1], .events = POLLIN };
	parties[MPI] = (struct pollfd){ .fd = theirs[1], .events = POLLIN };
	parties[LAUNCHER] = (struct pollfd){ .fd = launcher, .events = POLLIN };
	active[MPI] = mpi_is_running;
	error = start_thread();
	if (error)
		goto fail;

	/* Both are open, so this cannot fail. */
	dup3(theirs[0], mpi_fd, O_CLOEXEC);
	close(theirs[0]);
	*own_fd = ours[0];
	*launcher_fd = launcher;
	return 0;

fail:
	for (int end = 0; end < 2; end++) {
		nicam_close(ours[end]);
		nicam_close(theirs[end]);
	}
	nicam_close(launcher);
	return nicam_report(NULL, error, "cannot share the launcher with MPI: %s",
			    strerror(-error));
}
