// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ask.h"
#include "libnicam/core/inquiry.h"
#include "options.h"

#define PATIENCE (2 * NICAM_SECOND)
#define ANSWER_MAX 16384

struct asked {
	int pid, rank, pipe;
	char board[16];
	char path[64];
	ino_t inode;
};

static struct asked *ports;
static size_t count;

/* A child of fork() has its parent's descriptors, and comes later. */
static bool is_known(ino_t inode)
{
	for (size_t i = 0; i < count; i++) {
		if (ports[i].inode == inode)
			return true;
	}
	return false;
}

static void look_at_descriptor(int pid, const char *path)
{
	struct asked port = { .pid = pid };
	char target[128] = "";
	struct stat file;

	if (readlink(path, target, sizeof(target) - 1) < 0 ||
	    sscanf(target, "/memfd:" NICAM_INQUIRY_NAME "%15s", &port.rank, &port.pipe,
		   port.board) != 3 ||
	    stat(path, &file) || is_known(file.st_ino))
		return;
	snprintf(port.path, sizeof(port.path), "%s", path);
	port.inode = file.st_ino;
	ports = reallocarray(ports, count + 1, sizeof(*ports));
	if (!ports)
		err(EXIT_FAILURE, NULL);
	ports[count++] = port;
}

static void each_file(int pid, const char *pattern, void (*look)(int pid, const char *path))
{
	char path[64];
	glob_t found;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, pattern);
	if (glob(path, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		look(pid, found.gl_pathv[i]);
	globfree(&found);
}

static void find_ports(int pid);

static void look_at_children(int pid, const char *path)
{
	FILE *children = fopen(path, "re");

	while (children && fscanf(children, "%d", &pid) == 1)
		find_ports(pid);
	if (children)
		fclose(children);
}

static void find_ports(int pid)
{
	each_file(pid, "fd/*", look_at_descriptor);
	each_file(pid, "task/*/children", look_at_children);
}

/* Opening the pipe for both ends never blocks, and writing to it then raises no signal. */
static void ask(const struct asked *port)
{
	char path[64];
	int pipe;

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", port->pid, port->pipe);
	pipe = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (pipe < 0 || truncate(port->path, 0) || write(pipe, "", 1) < 0)
		warn("cannot ask process %d", port->pid);
	if (pipe >= 0)
		close(pipe);
}

static bool await_answer(const struct asked *port, char *text, u64 deadline)
{
	struct timespec pause = nicam_timespec(NICAM_MILLISECOND);
	int file = open(port->path, O_RDONLY | O_CLOEXEC);
	bool whole = false;

	while (file >= 0) {
		ssize_t length = pread(file, text, ANSWER_MAX, 0);

		whole = length > 0 && !text[length - 1];
		if (whole || nicam_now() > deadline)
			break;
		nanosleep(&pause, NULL);
	}
	if (file >= 0)
		close(file);
	return whole;
}

static void print_text(const struct asked *port, char *lines)
{
	if (port->rank < 0)
		printf("process %d, a port without a job, on %s\n", port->pid, port->board);
	else
		printf("rank %d, process %d, on %s\n", port->rank, port->pid, port->board);
	for (char *line = strtok(lines, "\n"); line; line = strtok(NULL, "\n"))
		printf("  %s\n", line);
}

static void print_json(const struct asked *port, char *lines)
{
	const char *comma = "";

	printf("{\"pid\": %d, \"rank\": %d, \"board\": ", port->pid, port->rank);
	options_print_string(port->board);
	printf(", \"says\": [");
	for (char *line = strtok(lines, "\n"); line; line = strtok(NULL, "\n"), comma = ", ") {
		fputs(comma, stdout);
		options_print_string(line);
	}
	puts("]}");
}

static int by_rank(const void *a, const void *b)
{
	const struct asked *left = a, *right = b;

	return left->rank - right->rank ?: left->pid - right->pid;
}

void ask_job(int pid, bool json)
{
	char text[ANSWER_MAX];
	u64 deadline;

	snprintf(text, sizeof(text), "/proc/%d/fd", pid);
	if (access(text, R_OK))
		errx(EXIT_FAILURE,
		     errno == ENOENT ? "there is no process %d" :
				       "process %d is another user's; ask as root",
		     pid);
	find_ports(pid);
	if (!count)
		errx(EXIT_FAILURE, "neither process %d nor any below it has a nicam port", pid);
	qsort(ports, count, sizeof(*ports), by_rank);
	for (size_t i = 0; i < count; i++)
		ask(&ports[i]);
	deadline = nicam_now() + PATIENCE;
	for (size_t i = 0; i < count; i++) {
		if (!await_answer(&ports[i], text, deadline))
			snprintf(
				text, sizeof(text),
				"does not answer: it is stopped, or a background handler does not return");
		(json ? print_json : print_text)(&ports[i], text);
	}
	free(ports);
}
