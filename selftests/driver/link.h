/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Two ports, each in a new network namespace, and a veth pair between them. */
#ifndef NICAM_SELFTESTS_LINK_H
#define NICAM_SELFTESTS_LINK_H

#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>

#include "process.h"

/* The indices at which each end knows the other. */
enum {
	OVER_IPV4,
	OVER_IPV6
};

struct link {
	struct link_end {
		struct raw_port port;
		int namespace;
	} near, far;
};

static inline void enter(const struct link_end *end)
{
	MUST(!setns(end->namespace, CLONE_NEWNET));
}

static inline void run_at(const struct link_end *end, const char *command)
{
	enter(end);
	if (system(command))
		errx(1, "failed: %s", command);
}

/* The ports belong to NOBODY. */
static inline void link_open_end(struct link_end *end)
{
	MUST(!unshare(CLONE_NEWNET));
	end->namespace = open("/proc/self/ns/net", O_RDONLY);
	port_open_as(&end->port, NOBODY);
	act_as(0);
}

/* The test may change each port's start before link_start(). */
static inline void link_open(struct link *link)
{
	char command[256];

	link_open_end(&link->near);
	link_open_end(&link->far);
	snprintf(command, sizeof(command),
		 "ip -batch - <<END\n"
		 "link add far index 9 up type veth peer name near netns /proc/self/fd/%d\n"
		 "address add 10.0.0.2/24 dev far\n"
		 "address add fd00::2/64 dev far nodad\n"
		 "END",
		 link->near.namespace);
	run_at(&link->far, command);
	run_at(&link->near, "ip -batch - <<END\n"
			    "address add 10.0.0.1/24 dev near\n"
			    "address add fd00::1/64 dev near nodad\n"
			    "link set near up\n"
			    "END");
}

static inline void link_add_peer(struct raw_port *port, u32 index, struct raw_port *other,
				 const char *ip)
{
	struct nicam_ioc_peer peer = peer_request(port, index, other->socket, other->start.key, ip);

	peer.local = endpoint_of(port->socket, "::");
	MUST(!call(port->fd, NICAM_IOC_PEER_ADD, &peer));
}

static inline void link_start(struct link *link)
{
	struct raw_port *near = &link->near.port, *far = &link->far.port;

	port_start(near);
	port_start(far);
	link_add_peer(near, OVER_IPV4, far, "::ffff:10.0.0.2");
	link_add_peer(near, OVER_IPV6, far, "fd00::2");
	link_add_peer(far, OVER_IPV4, near, "::ffff:10.0.0.1");
	link_add_peer(far, OVER_IPV6, near, "fd00::1");
}

#endif
