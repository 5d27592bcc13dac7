/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The headers in front of a frame, for the image and for the library's short cut to the device. */
#ifndef NICAM_BPF_PACKET_H
#define NICAM_BPF_PACKET_H

#include <asm/byteorder.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/udp.h>

#include "maps.h"

#define NICAM_PACKET_TTL 64
#define NICAM_IP_DONT_FRAGMENT 0x4000

/* Two spare bytes align the IP header. */
struct nicam_packet {
	u16 spare;
	struct ethhdr ethernet;
	union {
		struct {
			struct iphdr ip;
			struct udphdr udp;
		} v4;
		struct {
			struct ipv6hdr ip;
			struct udphdr udp;
		} v6;
	};
} __attribute__((aligned(8)));

static inline u32 nicam_packet_length(bool v4)
{
	return ETH_HLEN + (v4 ? sizeof(struct iphdr) : sizeof(struct ipv6hdr)) +
	       sizeof(struct udphdr);
}

static inline struct udphdr *nicam_packet_udp(struct nicam_packet *packet, bool v4)
{
	return v4 ? &packet->v4.udp : &packet->v6.udp;
}

static inline u16 nicam_checksum_fold(u64 sum)
{
	sum = (sum & 0xffffffff) + (sum >> 32);
	sum = (sum & 0xffff) + (sum >> 16);
	sum = (sum & 0xffff) + (sum >> 16);
	return (sum & 0xffff) + (sum >> 16);
}

/* What a device that finishes the checksum expects to find in the UDP header. */
static inline u16 nicam_checksum_pseudo(const struct nicam_endpoint *from,
					const struct nicam_endpoint *to, u32 length)
{
	u64 sum = __cpu_to_be16(IPPROTO_UDP) + (u64)__cpu_to_be16(sizeof(struct udphdr) + length);

	/* The ffff of a mapped IPv4 address is zero in this arithmetic. */
	for (int i = 0; i < 4; i++)
		sum += (u64)from->ip[i] + to->ip[i];
	return nicam_checksum_fold(sum);
}

/* The UDP checksum of length bytes whose own sum is given. */
static inline u16 nicam_checksum_udp(const struct nicam_endpoint *from,
				     const struct nicam_endpoint *to, u32 length, u64 payload_sum)
{
	u16 check = ~nicam_checksum_fold(payload_sum + nicam_checksum_pseudo(from, to, length) +
					 from->port + to->port +
					 __cpu_to_be16(sizeof(struct udphdr) + length));

	return check ? check : 0xffff;
}

static inline void nicam_packet_build_v4(struct iphdr *ip, const struct nicam_endpoint *from,
					 const struct nicam_endpoint *to, u32 udp_length)
{
	*ip = (struct iphdr){
		.version = 4,
		.ihl = sizeof(*ip) / 4,
		.tot_len = __cpu_to_be16(sizeof(*ip) + udp_length),
		.frag_off = __cpu_to_be16(NICAM_IP_DONT_FRAGMENT),
		.ttl = NICAM_PACKET_TTL,
		.protocol = IPPROTO_UDP,
	};
	ip->saddr = from->ip[3];
	ip->daddr = to->ip[3];
	ip->check = ~nicam_checksum_fold((u64)__cpu_to_be16(0x4500) + ip->tot_len + ip->frag_off +
					 __cpu_to_be16(NICAM_PACKET_TTL << 8 | IPPROTO_UDP) +
					 ip->saddr + ip->daddr);
}

static inline void nicam_packet_build_v6(struct ipv6hdr *ip, const struct nicam_endpoint *from,
					 const struct nicam_endpoint *to, u32 udp_length)
{
	*ip = (struct ipv6hdr){
		.version = 6,
		.payload_len = __cpu_to_be16(udp_length),
		.nexthdr = IPPROTO_UDP,
		.hop_limit = NICAM_PACKET_TTL,
	};
	__builtin_memcpy(&ip->saddr, from->ip, sizeof(from->ip));
	__builtin_memcpy(&ip->daddr, to->ip, sizeof(to->ip));
}

/* Fills in everything but the two Ethernet addresses, for a frame of length bytes. */
static inline __attribute__((always_inline)) void nicam_packet_build(
	struct nicam_packet *packet, const struct nicam_endpoint *from,
	const struct nicam_endpoint *to, u32 length, u16 check)
{
	u32 udp_length = sizeof(struct udphdr) + length;
	bool v4 = nicam_endpoint_is_v4(to);
	struct udphdr *udp = nicam_packet_udp(packet, v4);

	packet->ethernet.h_proto = __cpu_to_be16(v4 ? ETH_P_IP : ETH_P_IPV6);
	if (v4)
		nicam_packet_build_v4(&packet->v4.ip, from, to, udp_length);
	else
		nicam_packet_build_v6(&packet->v6.ip, from, to, udp_length);
	udp->source = from->port;
	udp->dest = to->port;
	udp->len = __cpu_to_be16(udp_length);
	udp->check = check;
}

#endif
