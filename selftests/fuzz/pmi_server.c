// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Ranks' requests, as nicam_run reads them. Its replies must be whole lines. */
#include "pmi.h"
#include "tools/run/kvs.c"
#include "tools/run/pmi.c"

#define RANKS 2

static void check_failure(int rank, int status, const char *what)
{
	sim_check(rank >= 0 && rank < RANKS && status >= 0 && status <= 0xff && what[0]);
}

static void check_replies(int fd)
{
	static char text[1 << 18];
	ssize_t length = recv(fd, text, sizeof(text), MSG_DONTWAIT);

	if (length <= 0)
		return;
	sim_check(!memcmp(text, "cmd=", strlen("cmd=")) && text[length - 1] == '\n');
	sim_check(!memchr(text, '\0', length));
}

static void stop_server(void)
{
	sim_check(!kvs_commit());
	tdestroy(committed, free);
	committed = NULL;
	barrier_count = 0;
	free(clients);
	close(epoll_fd);
}

void fuzz_pmi_server(struct input *input)
{
	char text[FUZZ_TEXT_MAX];
	int fds[RANKS];

	pmi_start(&(struct plan){ .ranks = RANKS, .nodes = 1 }, check_failure);
	snprintf(kvsname, sizeof(kvsname), "job");
	for (int rank = 0; rank < RANKS; rank++) {
		fds[rank] = pmi_connect(rank);
		sim_check(fds[rank] >= 0);
	}
	for (int i = 0; i < FUZZ_WRITES_MAX && input->left; i++) {
		int fd = fds[take_byte(input) % RANKS];

		send(fd, text, take_text(input, text, sizeof(text)), MSG_DONTWAIT | MSG_NOSIGNAL);
		pmi_serve();
	}
	for (int rank = 0; rank < RANKS; rank++) {
		pmi_disconnect(rank);
		check_replies(fds[rank]);
		close(fds[rank]);
	}
	stop_server();
}
