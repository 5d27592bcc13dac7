/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_RTNL_H
#define RUN_RTNL_H

#include <netinet/in.h>
#include <stdint.h>

#define RTNL_MAC_SIZE 6

/* An interface whose index we choose, which saves asking for it. */
struct rtnl_link {
	int index;
	const char *name;
	const uint8_t *mac; /* NULL for a random one */
};

/* Returns a socket that configures the present network namespace, wherever it is used later. */
int rtnl_open(void);

/* Each of these returns 0 or a negative errno. */
int rtnl_add_bridge(int fd, const struct rtnl_link *bridge);
/* @port is created up and in @bridge, unless that is 0; @peer down and in @peer_netns. */
int rtnl_add_veth(int fd, const struct rtnl_link *port, int bridge, const struct rtnl_link *peer,
		  int peer_netns);
int rtnl_add_address(int fd, int index, in_addr_t address, int prefix_length);
int rtnl_add_neighbour(int fd, int index, in_addr_t address, const uint8_t *mac);
/* A route to one address, through a neighbour that need not be in any of the link's networks. */
int rtnl_add_route(int fd, int index, in_addr_t destination, in_addr_t gateway);
/* Relays what arrives on the link, whichever link leads back to its sender. */
int rtnl_set_forwarding(int fd, int index);
int rtnl_set_up(int fd, int index);
/* A link passes no frame until a kernel worker has noticed its carrier. */
int rtnl_await_running(int fd, int index);

#endif
