/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_DRIVER_ROUTE_H
#define NICAM_DRIVER_ROUTE_H

#include <net/flow.h>

struct nicam_driver_peer;
struct sk_buff;
struct sock;

/* The way to a peer, for one send. It is never cached, so it is never stale. */
struct nicam_route {
	struct sock *sk;
	struct dst_entry *dst;
	bool ipv4;
	struct flowi flow;
};

/* On success the caller must release route->dst. */
int nicam_route_find(struct nicam_route *route, struct sock *sk,
		     const struct nicam_driver_peer *peer);
u32 nicam_route_headroom(const struct nicam_route *route);
/* Puts UDP and IP headers before the payload, and sends it. Consumes skb. */
void nicam_route_output(const struct nicam_route *route, struct sk_buff *skb);

#endif
