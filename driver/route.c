// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* UDP and IP on the socket's behalf, so that routes, IPsec and the firewall treat frames as its. */
#include <linux/security.h>
#include <linux/udp.h>
#include <net/addrconf.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/route.h>

#include "peer.h"
#include "route.h"

/* The lookup refuses a source address that is not this host's. */
static struct dst_entry *find4(struct flowi4 *flow, struct sock *sk,
			       const struct nicam_driver_peer *peer, __be16 source_port)
{
	struct rtable *table;

	table = ip_route_output_ports(sock_net(sk), flow, sk, peer->remote.s6_addr32[3],
				      peer->local.s6_addr32[3], peer->rx.remote.port, source_port,
				      IPPROTO_UDP, RT_TOS(READ_ONCE(inet_sk(sk)->tos)),
				      READ_ONCE(sk->sk_bound_dev_if));
	if (IS_ERR(table))
		return ERR_CAST(table);
	if (table->rt_flags & RTCF_BROADCAST) {
		ip_rt_put(table);
		return ERR_PTR(-EACCES);
	}
	return &table->dst;
}

static struct udphdr *push_udp(struct sk_buff *skb, __be16 source, __be16 destination)
{
	struct udphdr *udp = skb_push(skb, sizeof(*udp));

	skb_reset_transport_header(skb);
	udp->source = source;
	udp->dest = destination;
	udp->len = htons(skb->len);
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb->transport_header;
	skb->csum_offset = offsetof(struct udphdr, check);
	return udp;
}

static void output4(const struct flowi4 *flow, struct sock *sk, struct sk_buff *skb)
{
	struct udphdr *udp = push_udp(skb, flow->fl4_sport, flow->fl4_dport);
	int ttl = READ_ONCE(inet_sk(sk)->uc_ttl);
	struct iphdr *ip;

	udp->check = ~csum_tcpudp_magic(flow->saddr, flow->daddr, skb->len, IPPROTO_UDP, 0);

	ip = skb_push(skb, sizeof(*ip));
	skb_reset_network_header(skb);
	ip->version = 4;
	ip->ihl = sizeof(*ip) / 4;
	ip->tos = READ_ONCE(inet_sk(sk)->tos);
	ip->id = 0;
	ip->frag_off = htons(IP_DF);
	ip->ttl = ttl < 0 ? ip4_dst_hoplimit(skb_dst(skb)) : ttl;
	ip->protocol = IPPROTO_UDP;
	ip->saddr = flow->saddr;
	ip->daddr = flow->daddr;
	ip_local_out(sock_net(sk), sk, skb);
}

#if IS_ENABLED(CONFIG_IPV6)
/* This lookup takes any source address, so the check that sendmsg() makes is repeated here. */
static struct dst_entry *find6(struct flowi6 *flow, struct sock *sk,
			       const struct nicam_driver_peer *peer, __be16 source_port)
{
	if (!ipv6_addr_any(&peer->local) && !ipv6_chk_addr(sock_net(sk), &peer->local, NULL, 0))
		return ERR_PTR(-EADDRNOTAVAIL);

	*flow = (struct flowi6){
		.flowi6_oif = READ_ONCE(sk->sk_bound_dev_if),
		.flowi6_mark = READ_ONCE(sk->sk_mark),
		.flowi6_proto = IPPROTO_UDP,
		.flowi6_uid = READ_ONCE(sk->sk_uid),
		.daddr = peer->remote,
		.saddr = peer->local,
		.flowlabel = ip6_make_flowinfo(inet6_sk(sk)->tclass, 0),
		.fl6_dport = peer->rx.remote.port,
		.fl6_sport = source_port,
	};
	security_sk_classify_flow(sk, flowi6_to_flowi_common(flow));
	return ip6_dst_lookup_flow(sock_net(sk), sk, flow, NULL);
}

static void output6(const struct flowi6 *flow, struct sock *sk, struct sk_buff *skb)
{
	struct udphdr *udp = push_udp(skb, flow->fl6_sport, flow->fl6_dport);
	int hops = inet6_sk(sk)->hop_limit;
	struct ipv6hdr *ip;

	udp->check = ~csum_ipv6_magic(&flow->saddr, &flow->daddr, skb->len, IPPROTO_UDP, 0);

	ip = skb_push(skb, sizeof(*ip));
	skb_reset_network_header(skb);
	ip6_flow_hdr(ip, ip6_tclass(flow->flowlabel), 0);
	ip->nexthdr = IPPROTO_UDP;
	ip->hop_limit = hops < 0 ? ip6_dst_hoplimit(skb_dst(skb)) : hops;
	ip->saddr = flow->saddr;
	ip->daddr = flow->daddr;
	ip6_local_out(sock_net(sk), sk, skb);
}
#else
static struct dst_entry *find6(struct flowi6 *flow, struct sock *sk,
			       const struct nicam_driver_peer *peer, __be16 source_port)
{
	return ERR_PTR(-EAFNOSUPPORT);
}

static void output6(const struct flowi6 *flow, struct sock *sk, struct sk_buff *skb)
{
	kfree_skb(skb);
}
#endif

int nicam_route_find(struct nicam_route *route, struct sock *sk,
		     const struct nicam_driver_peer *peer)
{
	/* Read for every send: a socket can give up its port, and another user can then bind it. */
	__be16 source_port = READ_ONCE(inet_sk(sk)->inet_sport);

	if (!source_port)
		return -ENOTCONN;
	route->sk = sk;
	route->ipv4 = ipv6_addr_v4mapped(&peer->remote);
	if (route->ipv4)
		route->dst = find4(&route->flow.u.ip4, sk, peer, source_port);
	else
		route->dst = find6(&route->flow.u.ip6, sk, peer, source_port);
	return PTR_ERR_OR_ZERO(route->dst);
}

u32 nicam_route_headroom(const struct nicam_route *route)
{
	u32 below_ip = LL_RESERVED_SPACE(route->dst->dev) + route->dst->header_len;

	return below_ip + sizeof(struct ipv6hdr) + sizeof(struct udphdr);
}

void nicam_route_output(const struct nicam_route *route, struct sk_buff *skb)
{
	skb->mark = READ_ONCE(route->sk->sk_mark);
	skb->priority = READ_ONCE(route->sk->sk_priority);
	skb_dst_set(skb, dst_clone(route->dst));
	if (route->ipv4)
		output4(&route->flow.u.ip4, route->sk, skb);
	else
		output6(&route->flow.u.ip6, route->sk, skb);
}
