// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Nodes on one machine: a network and a UTS namespace each. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "nodes.h"
#include "privilege.h"
#include "procfs.h"
#include "rtnl.h"

#define LOOPBACK_INDEX 1

struct node {
	int netns;
	int utsns;
};

static struct node nodes[NODES_MAX];
static const char *flag; /* the one that asked for nodes */
static int own_netns;

static const char *advice(int error)
{
	switch (error) {
	case ENOSPC:
		return "; raise the sysctls user.max_net_namespaces and user.max_uts_namespaces";
	case EOPNOTSUPP:
		return "; load the kernel modules veth and bridge";
	case EPERM:
	case EACCES:
		return "; a security policy forbids it, so run as root or leave out that flag";
	default:
		return "";
	}
}

int nodes_must(int result, const char *step)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s cannot %s: %s%s", flag, step, strerror(-result),
		     advice(-result));
	return result;
}

static int must_call(int result, const char *step)
{
	return nodes_must(result < 0 ? -errno : result, step);
}

const uint8_t *nodes_mac(in_addr_t address, int interface, uint8_t mac[RTNL_MAC_SIZE])
{
	mac[0] = 0x02; /* locally administered */
	mac[1] = interface;
	memcpy(mac + 2, &address, sizeof(address));
	return mac;
}

/* Returns a descriptor for the new namespace. */
static int enter_new_network(void)
{
	must_call(unshare(CLONE_NEWNET), "make a network namespace");
	/* Like the bridge's settings, this only saves time, and may be absent or read-only. */
	procfs_write("/proc/sys/net/ipv6/conf/default/disable_ipv6", "1");
	return must_call(open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC), "open /proc/self/ns/net");
}

/* Returns a descriptor for the new namespace. */
static int enter_new_host(const char *name)
{
	must_call(unshare(CLONE_NEWUTS), "make a UTS namespace");
	must_call(sethostname(name, strlen(name)), "set a host name");
	return must_call(open("/proc/self/ns/uts", O_RDONLY | O_CLOEXEC), "open /proc/self/ns/uts");
}

int nodes_begin(const char *asking_flag)
{
	flag = asking_flag;
	privilege_acquire(flag);
	own_netns = enter_new_network();
	return nodes_must(rtnl_open(), "open a netlink socket");
}

int nodes_add(int node, int host_number)
{
	char name[16];
	int rtnl;

	snprintf(name, sizeof(name), NODES_NAME_FORMAT, host_number);
	nodes[node].utsns = enter_new_host(name);
	nodes[node].netns = enter_new_network();
	rtnl = nodes_must(rtnl_open(), "open a netlink socket");
	nodes_must(rtnl_set_up(rtnl, LOOPBACK_INDEX), "bring up lo");
	return rtnl;
}

int nodes_netns(int node)
{
	return nodes[node].netns;
}

void nodes_end(void)
{
	must_call(setns(own_netns, CLONE_NEWNET), "return to its own namespace");
	close(own_netns);
}

/*
 * A sysfs shows the interfaces of whoever mounted it, and UCX and hwloc look there. Only the two
 * network directories are replaced, so that what is mounted under /sys/fs stays. Containers that
 * mask parts of /sys forbid this, and a job can do without.
 */
static void show_own_interfaces(void)
{
	const unsigned long flags = MS_NOSUID | MS_NODEV | MS_NOEXEC;

	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) ||
	    mount("sysfs", "/sys/class/net", "sysfs", flags, NULL))
		return;
	if (mount("/sys/class/net/devices/virtual/net", "/sys/devices/virtual/net", NULL, MS_BIND,
		  NULL) ||
	    mount("/sys/class/net/class/net", "/sys/class/net", NULL, MS_BIND, NULL))
		umount2("/sys/class/net", MNT_DETACH);
}

int nodes_enter(int node)
{
	if (setns(nodes[node].netns, CLONE_NEWNET) || setns(nodes[node].utsns, CLONE_NEWUTS))
		return -errno;
	show_own_interfaces();
	return 0;
}
