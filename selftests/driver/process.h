/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Other processes, and what the kernel has charged to this one. */
#ifndef NICAM_SELFTESTS_PROCESS_H
#define NICAM_SELFTESTS_PROCESS_H

#include <net/if.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "raw_port.h"

#define NOBODY 65534

/* The number after the label that starts a line of the file. */
static inline long read_number(const char *path, const char *label)
{
	FILE *file = fopen(path, "r");
	char line[256];

	MUST(file);
	do {
		if (!fgets(line, sizeof(line), file))
			errx(1, "%s has no '%s'", path, label);
	} while (strncmp(line, label, strlen(label)));
	fclose(file);
	return strtol(line + strlen(label), NULL, 0);
}

static inline void write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err(1, "cannot write '%s' to %s", text, path);
	close(fd);
}

static inline long pinned_bytes(void)
{
	return read_number("/proc/self/status", "VmPin:") * 1024;
}

/* Pages that are pinned in the whole system. VmPin is only the driver's own account of them. */
static inline long system_pins(void)
{
	write_text("/proc/sys/vm/stat_refresh", "1");
	return read_number("/proc/vmstat", "nr_foll_pin_acquired") -
	       read_number("/proc/vmstat", "nr_foll_pin_released");
}

/* The child cannot outlive a test that fails. */
static inline pid_t fork_child(void)
{
	pid_t child = fork();

	MUST(child >= 0);
	if (!child)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

static inline pid_t fork_idler(void)
{
	pid_t child = fork_child();

	while (!child)
		pause();
	return child;
}

static inline int child_status(pid_t child)
{
	int status;

	MUST(waitpid(child, &status, 0) == child);
	return status;
}

static inline void end_child(pid_t child)
{
	MUST(!kill(child, SIGKILL) && child_status(child) == SIGKILL);
}

/* Sends until it is killed, whatever comes of it. */
static inline __attribute__((noreturn)) void flood(struct raw_port *port, u32 peer)
{
	u8 data[1024];

	memset(data, 1, sizeof(data));
	for (u32 slot = 0;; slot = (slot + 1) % SLOTS) {
		pack_put(port, slot, AT(slot * PAGE), data, sizeof(data));
		queue_slot(port, peer, slot, 0);
		ring(port);
	}
}

static inline pid_t fork_flood(struct raw_port *port, u32 peer)
{
	pid_t child = fork_child();

	if (!child)
		flood(port, peer);
	return child;
}

/* Leaves no capability in effect. A user of 0 is root again. */
static inline void act_as(uid_t user)
{
	MUST(!setresuid(0, 0, 0) && !setresuid(user, user, 0));
}

/* Returns a descriptor, or -1. Only root's files are borrowed, since the device has mode 0600. */
static inline int open_device_as(uid_t user)
{
	int fd;

	act_as(user);
	setfsuid(0);
	fd = open("/dev/nicam", O_RDWR);
	setfsuid(user);
	return fd;
}

/* The caller stays that user. */
static inline void port_open_as(struct raw_port *port, uid_t user)
{
	port_init(port, open_device_as(user), AF_INET6);
}

/* A "nicam-" line of the port's fdinfo. */
static inline long port_info(const struct raw_port *port, const char *name)
{
	char path[64], label[64];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", port->fd);
	snprintf(label, sizeof(label), "nicam-%s:", name);
	return read_number(path, label);
}

static inline void enter_new_namespace(void)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd;

	MUST(!unshare(CLONE_NEWNET));
	fd = socket(AF_INET, SOCK_DGRAM, 0);
	MUST(!ioctl(fd, SIOCSIFFLAGS, &loopback) && !close(fd));
}

/* Mounts it over /mnt, for this process and its children alone. */
static inline void mount_privately(const char *type)
{
	MUST(!unshare(CLONE_NEWNS) && !mount("none", "/", "", MS_REC | MS_PRIVATE, NULL));
	MUST(!mount(type, "/mnt", type, 0, NULL));
}

#endif
