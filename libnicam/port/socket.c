// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <netinet/in.h>
#include <netinet/udp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "port.h"

/* Room for several peers' full windows. Without privilege the kernel caps it, at rmem_max. */
#define BUFFER_BYTES (4 * 1024 * 1024)

/* A sender saves half a microsecond on each, and takes a dozen system calls to make. */
#define SENDS_OF_A_BUSY_PATH 64

#define V4_HEADERS 28
#define V6_HEADERS 48

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

union control {
	struct cmsghdr header;
	u8 bytes[CMSG_SPACE(sizeof(struct in6_pktinfo)) + CMSG_SPACE(sizeof(int))];
};

u32 nicam_frame_size_for(u32 mtu, bool v4)
{
	u32 size = (mtu - (v4 ? V4_HEADERS : V6_HEADERS)) & ~7U;

	return size > NICAM_FRAME_MAX ? NICAM_FRAME_MAX :
	       size < NICAM_FRAME_MIN ? NICAM_FRAME_MIN :
					size;
}

/* A dual-stack socket takes a plain IPv4 address too, and gets to the IPv4 code sooner. */
static socklen_t to_address(union address *address, const struct nicam_endpoint *endpoint)
{
	if (nicam_endpoint_is_v4(endpoint)) {
		address->v4 = (struct sockaddr_in){ .sin_family = AF_INET,
						    .sin_port = endpoint->port,
						    .sin_addr.s_addr = endpoint->ip[3] };
		return sizeof(address->v4);
	}
	address->v6 = (struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_port = endpoint->port };
	memcpy(&address->v6.sin6_addr, endpoint->ip, sizeof(endpoint->ip));
	return sizeof(address->v6);
}

static void from_address(struct nicam_endpoint *endpoint, const union address *address)
{
	if (address->any.sa_family == AF_INET)
		nicam_endpoint_set_v4(endpoint, address->v4.sin_addr.s_addr);
	else
		memcpy(endpoint->ip, &address->v6.sin6_addr, sizeof(endpoint->ip));
	endpoint->port = address->v4.sin_port;
}

static int set_option(int fd, int level, int option, int value)
{
	return setsockopt(fd, level, option, &value, sizeof(value));
}

static int set_up_sending(int fd)
{
	if (set_option(fd, SOL_SOCKET, SO_SNDBUFFORCE, BUFFER_BYTES))
		set_option(fd, SOL_SOCKET, SO_SNDBUF, BUFFER_BYTES);
	return set_option(fd, SOL_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO);
}

static int configure(const struct nicam_socket *socket)
{
	int fd = socket->fd;

	if (set_option(fd, SOL_SOCKET, SO_RCVBUFFORCE, BUFFER_BYTES))
		set_option(fd, SOL_SOCKET, SO_RCVBUF, BUFFER_BYTES);
	set_option(fd, SOL_UDP, UDP_GRO, 1);

	if (set_up_sending(fd))
		return -1;
	if (socket->family == AF_INET)
		return set_option(fd, SOL_IP, IP_PKTINFO, 1);
	return set_option(fd, SOL_IPV6, IPV6_V6ONLY, 0) ||
	       set_option(fd, SOL_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_DO) ||
	       set_option(fd, SOL_IPV6, IPV6_RECVPKTINFO, 1);
}

static int bind_in_range(struct nicam_port *port)
{
	u32 first = port->settings.first_port, count = port->settings.last_port - first + 1;
	union address address = { .v6.sin6_family = port->socket.family };

	/* Ranks start at different places, so that few of them collide. */
	for (u32 i = 0; i < count; i++) {
		address.v6.sin6_port = htons(first + (port->rank + i) % count);
		if (!bind(port->socket.fd, &address.any, sizeof(address)))
			return 0;
		if (errno != EADDRINUSE)
			return nicam_report(port, -errno, "cannot bind UDP port %u: %m",
					    ntohs(address.v6.sin6_port));
	}
	return nicam_report(port, -EADDRINUSE,
			    "no UDP port is free; NICAM_PORTS needs one for each rank of a node");
}

int nicam_socket_open(struct nicam_port *port)
{
	struct nicam_socket *own = &port->socket;
	socklen_t length = sizeof(union address);
	union address address = {};
	int error;

	own->family = AF_INET6;
	own->fd = socket(AF_INET6, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (own->fd < 0 && errno == EAFNOSUPPORT) {
		own->family = AF_INET;
		own->fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	}
	if (own->fd < 0 || configure(own))
		return nicam_report(port, -errno, "cannot open a UDP socket: %m");
	error = bind_in_range(port);
	if (error)
		return error;
	getsockname(own->fd, &address.any, &length);
	return nicam_identity_make(port, address.v4.sin_port);
}

void nicam_socket_close(struct nicam_socket *socket)
{
	while (socket->sender_count)
		close(socket->senders[--socket->sender_count]);
	nicam_close(socket->fd);
}

/* Returns a socket that shows the route to an address, or a negative errno. */
static int try_route(int family, const struct nicam_endpoint *to)
{
	int fd = socket(nicam_endpoint_is_v4(to) ? AF_INET : family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	union address address;

	if (fd < 0)
		return -EMFILE;
	if (!connect(fd, &address.any, to_address(&address, to)))
		return fd;
	close(fd);
	return -ENETUNREACH;
}

static bool route_picks_source(const struct nicam_path *path)
{
	int fd = try_route(AF_INET, &path->remote);
	socklen_t length = sizeof(union address);
	union address source = {};

	if (fd < 0)
		return false;
	getsockname(fd, &source.any, &length);
	close(fd);
	return source.v4.sin_addr.s_addr == path->local.ip[3];
}

/* A socket may join those on a UDP port only while all of them allow it. */
static void share_port(const struct nicam_socket *own, int newcomer, bool on)
{
	set_option(own->fd, SOL_SOCKET, SO_REUSEPORT, on);
	for (u32 i = 0; i < own->sender_count; i++)
		set_option(own->senders[i], SOL_SOCKET, SO_REUSEPORT, on);
	set_option(newcomer, SOL_SOCKET, SO_REUSEPORT, on);
}

/*
 * A connected socket keeps its route, but would also take the peer's frames from
 * the port's. One that is bound to the broadcast address receives none of them, and
 * sends from the address that the route picks.
 */
static void open_sender(struct nicam_socket *own, struct nicam_path *path)
{
	union address address = { .v4 = { .sin_family = AF_INET,
					  .sin_port = path->local.port,
					  .sin_addr.s_addr = htonl(INADDR_BROADCAST) } };
	bool bound;
	int fd;

	if (own->sender_count == NICAM_SENDERS || !nicam_endpoint_is_v4(&path->remote) ||
	    !route_picks_source(path))
		return;
	fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return;
	share_port(own, fd, true);
	bound = !bind(fd, &address.any, sizeof(address.v4));
	share_port(own, fd, false);
	if (!bound || set_up_sending(fd) ||
	    connect(fd, &address.any, to_address(&address, &path->remote))) {
		close(fd);
		return;
	}
	own->senders[own->sender_count] = fd;
	path->sender = &own->senders[own->sender_count++];
}

static void add_control(struct msghdr *message, int level, int type, const void *data, size_t size)
{
	struct cmsghdr *header = (void *)((u8 *)message->msg_control + message->msg_controllen);

	header->cmsg_level = level;
	header->cmsg_type = type;
	header->cmsg_len = CMSG_LEN(size);
	memcpy(CMSG_DATA(header), data, size);
	message->msg_controllen += CMSG_SPACE(size);
}

/* The peer accepts one source address, whichever the routes would pick later. */
static void add_source(struct msghdr *message, const struct nicam_path *path)
{
	if (nicam_endpoint_is_v4(&path->remote)) {
		struct in_pktinfo source = { .ipi_spec_dst.s_addr = path->local.ip[3] };

		add_control(message, SOL_IP, IP_PKTINFO, &source, sizeof(source));
	} else {
		struct in6_pktinfo source = {};

		memcpy(&source.ipi6_addr, path->local.ip, sizeof(path->local.ip));
		add_control(message, SOL_IPV6, IPV6_PKTINFO, &source, sizeof(source));
	}
}

/* The kernel copies one long piece faster than many short ones. */
static u32 join_pieces(struct iovec *pieces, const struct iovec *frames, u32 count)
{
	struct iovec *last = pieces;

	*last = frames[0];
	for (u32 i = 1; i < count; i++) {
		if ((u8 *)last->iov_base + last->iov_len == frames[i].iov_base)
			last->iov_len += frames[i].iov_len;
		else
			*++last = frames[i];
	}
	return last + 1 - pieces;
}

/* The C library's wrappers are cancellation points, and the port's lock is held. */
static int send_datagram(const struct nicam_socket *socket, const struct nicam_path *path,
			 struct iovec *frames, u32 count, const int *sender)
{
	u16 frame_size = frames[0].iov_len;
	struct iovec pieces[NICAM_BATCH_FRAMES];
	union control control = {};
	union address address;
	struct msghdr message = {
		.msg_iov = pieces,
		.msg_iovlen = join_pieces(pieces, frames, count),
		.msg_control = &control,
	};

	if (!sender) {
		message.msg_name = &address;
		message.msg_namelen = to_address(&address, &path->remote);
		add_source(&message, path);
	}
	if (count > 1)
		add_control(&message, SOL_UDP, UDP_SEGMENT, &frame_size, sizeof(frame_size));
	return syscall(SYS_sendmsg, sender ? *sender : socket->fd, &message, 0) < 0 ? -errno : 0;
}

void nicam_socket_send(struct nicam_socket *socket, struct nicam_path *path, struct iovec *frames,
		       u32 count, bool cautious)
{
	const int *sender = cautious ? NULL : path->sender;

	if (likely(sender && count == 1)) {
		syscall(SYS_sendto, *sender, frames->iov_base, frames->iov_len, 0, NULL, 0);
		return;
	}
	if (!cautious && path->sends < SENDS_OF_A_BUSY_PATH &&
	    ++path->sends == SENDS_OF_A_BUSY_PATH)
		open_sender(socket, path);
	/* EIO: the route has IPsec, or a device that cannot take over the checksum. */
	if (count > 1 && !path->unsegmented) {
		if (send_datagram(socket, path, frames, count, sender) != -EIO)
			return;
		path->unsegmented = true;
	}
	for (u32 i = 0; i < count; i++)
		send_datagram(socket, path, &frames[i], 1, sender);
}

static void read_control(struct nicam_datagram *datagram, const struct cmsghdr *header)
{
	const void *data = CMSG_DATA(header);

	if (header->cmsg_level == SOL_UDP && header->cmsg_type == UDP_GRO) {
		datagram->buffer.frame_size = *(const int *)data;
	} else if (header->cmsg_level == SOL_IP && header->cmsg_type == IP_PKTINFO) {
		const struct in_pktinfo *info = data;

		nicam_endpoint_set_v4(&datagram->path.local, info->ipi_addr.s_addr);
		datagram->ifindex = info->ipi_ifindex;
	} else if (header->cmsg_level == SOL_IPV6 && header->cmsg_type == IPV6_PKTINFO) {
		const struct in6_pktinfo *info = data;

		memcpy(datagram->path.local.ip, &info->ipi6_addr, sizeof(info->ipi6_addr));
		datagram->ifindex = info->ipi6_ifindex;
	}
}

bool nicam_socket_receive(const struct nicam_socket *socket, struct nicam_datagram *datagram)
{
	struct iovec buffer = { datagram->buffer.bytes, NICAM_BUFFER_BYTES };
	union control control;
	union address address;
	struct msghdr message = {
		.msg_name = &address,
		.msg_namelen = sizeof(address),
		.msg_iov = &buffer,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	long length = syscall(SYS_recvmsg, socket->fd, &message, 0);

	if (length < 0)
		return false;
	datagram->buffer.length = length;
	datagram->buffer.frame_size = length;
	from_address(&datagram->path.remote, &address);
	for (struct cmsghdr *header = CMSG_FIRSTHDR(&message); header;
	     header = CMSG_NXTHDR(&message, header))
		read_control(datagram, header);
	return true;
}

u32 nicam_socket_route_size(const struct nicam_socket *own, const struct nicam_endpoint *to)
{
	bool v4 = nicam_endpoint_is_v4(to);
	int fd = try_route(own->family, to);
	socklen_t size = sizeof(int);
	int mtu = 0;

	/* Out of descriptors, the route is unknown but may well exist. */
	if (fd < 0)
		return fd == -EMFILE ? NICAM_FRAME_MIN : 0;
	getsockopt(fd, v4 ? SOL_IP : SOL_IPV6, v4 ? IP_MTU : IPV6_MTU, &mtu, &size);
	close(fd);
	/* An emulator such as qemu-user may not tell a route's MTU. */
	return mtu ? nicam_frame_size_for(mtu, v4) : NICAM_FRAME_MIN;
}
