// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finds the job's processes by ancestry, which, unlike a process group, they cannot change. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "descendants.h"

struct process {
	pid_t pid;
	pid_t parent;
	bool zombie;
};

/* Sorted by pid. */
struct census {
	struct process *processes;
	size_t count;
};

/* Everything that ran before descendants_adopt(), if we had a child then. */
static struct census elders;

static int compare_pids(const void *a, const void *b)
{
	return ((const struct process *)a)->pid - ((const struct process *)b)->pid;
}

static const struct process *census_find(const struct census *census, pid_t pid)
{
	const struct process key = { .pid = pid };

	if (!census->count)
		return NULL;
	return bsearch(&key, census->processes, census->count, sizeof(key), compare_pids);
}

static bool read_process(pid_t pid, struct process *process)
{
	char path[32], text[256], state, *name_end;
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, text, sizeof(text) - 1);
	close(fd);
	if (length <= 0)
		return false;
	text[length] = '\0';
	/* The name may itself hold spaces and parentheses. */
	name_end = strrchr(text, ')');
	if (!name_end || sscanf(name_end, ") %c %d", &state, &process->parent) != 2)
		return false;
	process->pid = pid;
	process->zombie = state == 'Z';
	return true;
}

/* The /proc of another PID namespace would have us signal strangers. */
static bool proc_is_ours(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 && atoi(self) == getpid();
}

static int census_take(struct census *census)
{
	DIR *proc = proc_is_ours() ? opendir("/proc") : NULL;
	struct dirent *entry;
	size_t room = 0;

	*census = (struct census){};
	if (!proc)
		return -ENOENT;
	while ((entry = readdir(proc))) {
		pid_t pid = atoi(entry->d_name);

		if (census->count == room) {
			void *larger;

			room = 2 * room + 256;
			larger = reallocarray(census->processes, room, sizeof(struct process));
			if (!larger)
				break;
			census->processes = larger;
		}
		if (pid > 0 && read_process(pid, &census->processes[census->count]))
			census->count++;
	}
	closedir(proc);
	if (!census->processes)
		return -ENOMEM;
	qsort(census->processes, census->count, sizeof(struct process), compare_pids);
	return 0;
}

static bool descends_from(const struct census *census, const struct process *process, pid_t root)
{
	/* A census is not atomic, so a reused pid could close a loop. */
	for (size_t depth = 0; process && depth < census->count; depth++) {
		if (process->parent == root)
			return !census_find(&elders, process->pid);
		process = census_find(census, process->parent);
	}
	return false;
}

bool descendants_remain(void)
{
	siginfo_t info;

	return !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
}

void descendants_adopt(void)
{
	free(elders.processes);
	elders = (struct census){};
	if (descendants_remain())
		census_take(&elders);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

int descendants_signal(int signo)
{
	struct census census;
	pid_t self = getpid();
	int living = 0;
	int error = census_take(&census);

	if (error)
		return error;
	for (size_t i = 0; i < census.count; i++) {
		const struct process *process = &census.processes[i];

		/* What looks like a zombie may still have threads. */
		if (descends_from(&census, process, self) && !kill(process->pid, signo))
			living += !process->zombie;
	}
	free(census.processes);
	return living;
}
