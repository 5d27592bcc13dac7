// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The few rtnetlink requests that building nodes takes. All fit struct message many times over. */
#include <errno.h>
#include <net/if.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/ip.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>

#include "rtnl.h"

#define CREATE (NLM_F_ACK | NLM_F_CREATE | NLM_F_EXCL)
#define RP_FILTER_LOOSE 2
#define RUNNING_POLL_US 200
#define RUNNING_POLLS_MAX 50000

struct message {
	struct nlmsghdr header;
	char body[496];
};

static void *append(struct message *message, const void *data, size_t length)
{
	char *place = message->body + message->header.nlmsg_len - NLMSG_HDRLEN;

	message->header.nlmsg_len += NLMSG_ALIGN(length);
	return memcpy(place, data, length);
}

static void begin(struct message *message, int type, int flags, const void *body, size_t length)
{
	memset(message, 0, sizeof(*message));
	message->header.nlmsg_len = NLMSG_HDRLEN;
	message->header.nlmsg_type = type;
	message->header.nlmsg_flags = NLM_F_REQUEST | flags;
	append(message, body, length);
}

static struct rtattr *put(struct message *message, int type, const void *data, size_t length)
{
	const struct rtattr header = { .rta_len = RTA_LENGTH(length), .rta_type = type };
	struct rtattr *attribute = append(message, &header, sizeof(header));

	append(message, data, length);
	return attribute;
}

static void put_u32(struct message *message, int type, uint32_t value)
{
	put(message, type, &value, sizeof(value));
}

static void put_string(struct message *message, int type, const char *text)
{
	put(message, type, text, strlen(text) + 1);
}

static void put_link(struct message *message, const struct rtnl_link *link)
{
	put_string(message, IFLA_IFNAME, link->name);
	if (link->mac)
		put(message, IFLA_ADDRESS, link->mac, RTNL_MAC_SIZE);
}

static struct rtattr *nest_begin(struct message *message, int type)
{
	return put(message, type, "", 0);
}

static void nest_end(struct message *message, struct rtattr *nest)
{
	nest->rta_len = (char *)message + message->header.nlmsg_len - (char *)nest;
}

/* Replaces the request with the start of its reply, which is all that we ever need. */
static int exchange(int fd, struct message *message)
{
	struct nlmsgerr result;

	if (send(fd, message, message->header.nlmsg_len, 0) < 0 ||
	    recv(fd, message, sizeof(*message), 0) < 0)
		return -errno;
	if (message->header.nlmsg_type != NLMSG_ERROR)
		return 0;
	memcpy(&result, message->body, sizeof(result));
	return result.error;
}

static void begin_link_up(struct message *message, int flags, int index)
{
	const struct ifinfomsg link = { .ifi_index = index,
					.ifi_flags = IFF_UP,
					.ifi_change = IFF_UP };

	begin(message, RTM_NEWLINK, flags, &link, sizeof(link));
}

int rtnl_open(void)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);

	return fd < 0 ? -errno : fd;
}

int rtnl_add_bridge(int fd, const struct rtnl_link *bridge)
{
	struct rtattr *info, *data;
	struct message message;
	const uint8_t off = 0;

	begin_link_up(&message, CREATE, bridge->index);
	put_link(&message, bridge);
	info = nest_begin(&message, IFLA_LINKINFO);
	put_string(&message, IFLA_INFO_KIND, "bridge");
	data = nest_begin(&message, IFLA_INFO_DATA);
	put_u32(&message, IFLA_BR_STP_STATE, 0);
	put_u32(&message, IFLA_BR_FORWARD_DELAY, 0);
	put(&message, IFLA_BR_MCAST_SNOOPING, &off, sizeof(off));
	nest_end(&message, data);
	nest_end(&message, info);
	return exchange(fd, &message);
}

int rtnl_add_veth(int fd, const struct rtnl_link *port, int bridge, const struct rtnl_link *peer,
		  int peer_netns)
{
	const struct ifinfomsg peer_header = { .ifi_index = peer->index };
	struct rtattr *info, *data, *other_end;
	struct message message;

	begin_link_up(&message, CREATE, port->index);
	put_link(&message, port);
	if (bridge)
		put_u32(&message, IFLA_MASTER, bridge);
	info = nest_begin(&message, IFLA_LINKINFO);
	put_string(&message, IFLA_INFO_KIND, "veth");
	data = nest_begin(&message, IFLA_INFO_DATA);
	other_end = put(&message, VETH_INFO_PEER, &peer_header, sizeof(peer_header));
	put_link(&message, peer);
	put_u32(&message, IFLA_NET_NS_FD, peer_netns);
	nest_end(&message, other_end);
	nest_end(&message, data);
	nest_end(&message, info);
	return exchange(fd, &message);
}

int rtnl_add_address(int fd, int index, in_addr_t address, int prefix_length)
{
	const struct ifaddrmsg header = { .ifa_family = AF_INET,
					  .ifa_prefixlen = prefix_length,
					  .ifa_index = index };
	struct message message;

	begin(&message, RTM_NEWADDR, CREATE, &header, sizeof(header));
	put_u32(&message, IFA_LOCAL, address);
	if (prefix_length < 32)
		put_u32(&message, IFA_BROADCAST, address | htonl(UINT32_MAX >> prefix_length));
	return exchange(fd, &message);
}

int rtnl_add_neighbour(int fd, int index, in_addr_t address, const uint8_t *mac)
{
	const struct ndmsg header = { .ndm_family = AF_INET,
				      .ndm_ifindex = index,
				      .ndm_state = NUD_PERMANENT };
	struct message message;

	begin(&message, RTM_NEWNEIGH, CREATE, &header, sizeof(header));
	put_u32(&message, NDA_DST, address);
	put(&message, NDA_LLADDR, mac, RTNL_MAC_SIZE);
	return exchange(fd, &message);
}

int rtnl_add_route(int fd, int index, in_addr_t destination, in_addr_t gateway)
{
	const struct rtmsg header = { .rtm_family = AF_INET,
				      .rtm_dst_len = 32,
				      .rtm_table = RT_TABLE_MAIN,
				      .rtm_protocol = RTPROT_STATIC,
				      .rtm_type = RTN_UNICAST,
				      .rtm_flags = RTNH_F_ONLINK };
	struct message message;

	begin(&message, RTM_NEWROUTE, CREATE, &header, sizeof(header));
	put_u32(&message, RTA_DST, destination);
	put_u32(&message, RTA_GATEWAY, gateway);
	put_u32(&message, RTA_OIF, index);
	return exchange(fd, &message);
}

/* Not through /proc/sys, which containers mount read-only. */
int rtnl_set_forwarding(int fd, int index)
{
	const struct ifinfomsg link = { .ifi_index = index };
	struct rtattr *families, *inet, *settings;
	struct message message;

	begin(&message, RTM_SETLINK, NLM_F_ACK, &link, sizeof(link));
	families = nest_begin(&message, IFLA_AF_SPEC);
	inet = nest_begin(&message, AF_INET);
	settings = nest_begin(&message, IFLA_INET_CONF);
	put_u32(&message, IPV4_DEVCONF_FORWARDING, 1);
	put_u32(&message, IPV4_DEVCONF_RP_FILTER, RP_FILTER_LOOSE);
	nest_end(&message, settings);
	nest_end(&message, inet);
	nest_end(&message, families);
	return exchange(fd, &message);
}

int rtnl_set_up(int fd, int index)
{
	struct message message;

	begin_link_up(&message, NLM_F_ACK, index);
	return exchange(fd, &message);
}

int rtnl_await_running(int fd, int index)
{
	for (int polls = 0; polls < RUNNING_POLLS_MAX; polls++) {
		struct ifinfomsg link = { .ifi_index = index };
		struct message message;
		int error;

		begin(&message, RTM_GETLINK, 0, &link, sizeof(link));
		error = exchange(fd, &message);
		if (error)
			return error;
		memcpy(&link, message.body, sizeof(link));
		if (link.ifi_flags & IFF_RUNNING)
			return 0;
		usleep(RUNNING_POLL_US);
	}
	return -ETIMEDOUT;
}
