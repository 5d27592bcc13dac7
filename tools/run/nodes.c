// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Nodes on one machine: a network and a UTS namespace each, with eth0 on one bridge. */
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

#define NETWORK 0x0a000000 /* node K is 10.0.0.0 + K + 1 */
#define PREFIX_LENGTH 16

#define LOOPBACK_INDEX 1
/* Tunnel modules put devices of their own in each new namespace, which take the low indices. */
#define BRIDGE_INDEX 100
#define ETH0_INDEX 100
/* Never ETH0_INDEX: the kernel may take a second to notice carrier on a pair with equal indices. */
#define FIRST_PORT_INDEX 1000

/*
 * All namespaces share one ARP table, by default of 1,024 entries, which 33 nodes can overflow.
 * Permanent entries are exempt, but their number is the square of this.
 */
#define PERMANENT_NEIGHBOURS_MAX 256

struct node {
	int netns;
	int utsns;
};

static struct node nodes[NODES_MAX];

static const char *advice(int error)
{
	switch (error) {
	case ENOSPC:
		return "; raise the sysctls user.max_net_namespaces and user.max_uts_namespaces";
	case EOPNOTSUPP:
		return "; load the kernel modules veth and bridge";
	case EPERM:
	case EACCES:
		return "; a security policy forbids it, so run as root or leave out --nodes";
	default:
		return "";
	}
}

/* Passes on @result unless it is a negative errno. */
static int must(int result, const char *step)
{
	if (result < 0)
		errx(EXIT_FAILURE, "--nodes cannot %s: %s%s", step, strerror(-result),
		     advice(-result));
	return result;
}

static int must_call(int result, const char *step)
{
	return must(result < 0 ? -errno : result, step);
}

static in_addr_t address_of(int node)
{
	return htonl(NETWORK + node + 1);
}

static const uint8_t *mac_of(int node, uint8_t mac[RTNL_MAC_SIZE])
{
	in_addr_t address = address_of(node);

	mac[0] = 0x02; /* locally administered */
	mac[1] = 0;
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

static void create_bridge(int bridge_rtnl)
{
	const struct rtnl_link bridge = { .index = BRIDGE_INDEX, .name = "br0" };

	must(rtnl_add_bridge(bridge_rtnl, &bridge), "make a bridge");
	procfs_write("/proc/sys/net/bridge/bridge-nf-call-arptables", "0");
	procfs_write("/proc/sys/net/bridge/bridge-nf-call-iptables", "0");
	procfs_write("/proc/sys/net/bridge/bridge-nf-call-ip6tables", "0");
}

static void introduce_neighbours(int rtnl, int node, int count)
{
	uint8_t mac[RTNL_MAC_SIZE];

	for (int other = 0; other < count; other++)
		if (other != node)
			must(rtnl_add_neighbour(rtnl, ETH0_INDEX, address_of(other),
						mac_of(other, mac)),
			     "add a neighbour");
}

static void create_node(int bridge_rtnl, int node, int count)
{
	uint8_t mac[RTNL_MAC_SIZE];
	char name[16];
	const struct rtnl_link port = { .index = FIRST_PORT_INDEX + node, .name = name };
	const struct rtnl_link eth0 = { ETH0_INDEX, "eth0", mac_of(node, mac) };
	int rtnl;

	snprintf(name, sizeof(name), NODES_NAME_FORMAT, node);
	nodes[node].utsns = enter_new_host(name);
	nodes[node].netns = enter_new_network();
	rtnl = must(rtnl_open(), "open a netlink socket");
	must(rtnl_add_veth(bridge_rtnl, &port, BRIDGE_INDEX, &eth0, nodes[node].netns),
	     "make a veth pair");
	must(rtnl_set_up(rtnl, ETH0_INDEX), "bring up eth0");
	must(rtnl_set_up(rtnl, LOOPBACK_INDEX), "bring up lo");
	must(rtnl_add_address(rtnl, ETH0_INDEX, address_of(node), PREFIX_LENGTH),
	     "give eth0 an address");
	must(rtnl_await_running(rtnl, ETH0_INDEX), "get a carrier on eth0");
	must(rtnl_await_running(bridge_rtnl, port.index), "get a carrier on the bridge");
	if (count <= PERMANENT_NEIGHBOURS_MAX)
		introduce_neighbours(rtnl, node, count);
	close(rtnl);
}

void nodes_create(int count)
{
	int bridge_netns, bridge_rtnl;

	privilege_acquire();
	bridge_netns = enter_new_network();
	bridge_rtnl = must(rtnl_open(), "open a netlink socket");
	create_bridge(bridge_rtnl);
	for (int node = 0; node < count; node++)
		create_node(bridge_rtnl, node, count);
	must_call(setns(bridge_netns, CLONE_NEWNET), "return to the bridge's namespace");
	close(bridge_rtnl);
	close(bridge_netns);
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
