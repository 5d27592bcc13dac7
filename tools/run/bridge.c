// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* --nodes: each node has an eth0 on one bridge. */
#include <stdio.h>
#include <unistd.h>

#include "bridge.h"
#include "nodes.h"
#include "procfs.h"
#include "rtnl.h"

#define NETWORK 0x0a000000 /* node K is 10.0.0.0 + K + 1 */
#define PREFIX_LENGTH 16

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

static in_addr_t address_of(int node)
{
	return htonl(NETWORK + node + 1);
}

static void create_bridge(int bridge_rtnl)
{
	const struct rtnl_link bridge = { .index = BRIDGE_INDEX, .name = "br0" };

	nodes_must(rtnl_add_bridge(bridge_rtnl, &bridge), "make a bridge");
	procfs_write("/proc/sys/net/bridge/bridge-nf-call-arptables", "0");
	procfs_write("/proc/sys/net/bridge/bridge-nf-call-iptables", "0");
	procfs_write("/proc/sys/net/bridge/bridge-nf-call-ip6tables", "0");
}

static void introduce_neighbours(int rtnl, int node, int count)
{
	uint8_t mac[RTNL_MAC_SIZE];

	for (int other = 0; other < count; other++)
		if (other != node)
			nodes_must(rtnl_add_neighbour(rtnl, ETH0_INDEX, address_of(other),
						      nodes_mac(address_of(other), 0, mac)),
				   "add a neighbour");
}

static void create_node(int bridge_rtnl, int node, int count)
{
	uint8_t mac[RTNL_MAC_SIZE];
	char name[16];
	const struct rtnl_link port = { .index = FIRST_PORT_INDEX + node, .name = name };
	const struct rtnl_link eth0 = { ETH0_INDEX, "eth0", nodes_mac(address_of(node), 0, mac) };
	int rtnl = nodes_add(node, node);

	snprintf(name, sizeof(name), NODES_NAME_FORMAT, node);
	nodes_must(rtnl_add_veth(bridge_rtnl, &port, BRIDGE_INDEX, &eth0, nodes_netns(node)),
		   "make a veth pair");
	nodes_must(rtnl_set_up(rtnl, ETH0_INDEX), "bring up eth0");
	nodes_must(rtnl_add_address(rtnl, ETH0_INDEX, address_of(node), PREFIX_LENGTH),
		   "give eth0 an address");
	nodes_must(rtnl_await_running(rtnl, ETH0_INDEX), "get a carrier on eth0");
	nodes_must(rtnl_await_running(bridge_rtnl, port.index), "get a carrier on the bridge");
	if (count <= PERMANENT_NEIGHBOURS_MAX)
		introduce_neighbours(rtnl, node, count);
	close(rtnl);
}

void bridge_create(int count)
{
	int bridge_rtnl = nodes_begin("--nodes");

	create_bridge(bridge_rtnl);
	for (int node = 0; node < count; node++)
		create_node(bridge_rtnl, node, count);
	close(bridge_rtnl);
	nodes_end();
}
