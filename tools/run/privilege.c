// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/capability.h>

#include "privilege.h"
#include "procfs.h"

static bool is_privileged(void)
{
	const unsigned int needed = CAP_TO_MASK(CAP_SYS_ADMIN) | CAP_TO_MASK(CAP_NET_ADMIN);
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capget, &header, sets) && (sets[0].effective & needed) == needed;
}

static int map_to_itself(const char *path, unsigned int id)
{
	char map[32];

	snprintf(map, sizeof(map), "%u %u 1", id, id);
	return procfs_write(path, map);
}

static void refuse(const char *flag, int error, const char *cause)
{
	errx(EXIT_FAILURE,
	     "%s needs root or a user namespace, and cannot have one (%s): %s; change that, run as root, or leave out %s",
	     flag, strerror(error), cause, flag);
}

void privilege_acquire(const char *flag)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();
	int error;

	if (is_privileged())
		return;
	if (unshare(CLONE_NEWUSER)) {
		if (errno == ENOSPC)
			refuse(flag, errno, "the sysctl user.max_user_namespaces allows no more");
		if (errno == EINVAL)
			refuse(flag, errno, "the kernel was built without CONFIG_USER_NS");
		refuse(flag, errno,
		       "the sysctl kernel.unprivileged_userns_clone, a chroot or a container's policy forbids it");
	}
	error = procfs_write("/proc/self/setgroups", "deny");
	if (!error)
		error = map_to_itself("/proc/self/gid_map", gid);
	if (!error)
		error = map_to_itself("/proc/self/uid_map", uid);
	if (error)
		refuse(flag, -error,
		       uid ? "a policy such as the sysctl kernel.apparmor_restrict_unprivileged_userns forbids it" :
			     "root needs CAP_SETFCAP to map itself into one");
	/* Other users lose their capabilities at exec anyway, but uid 0 would regain these. */
	for (int capability = 0; !prctl(PR_CAPBSET_DROP, capability); capability++)
		;
}
