// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "parcel.h"
#include "port.h"

/* A full queue at the receiver cannot be polled for on an unconnected socket. */
#define RETRY_MS 1

union control {
	struct cmsghdr header;
	u8 bytes[CMSG_SPACE(NICAM_PARCEL_FDS * sizeof(int))];
};

void nicam_parcel_close(struct nicam_parcel *parcel)
{
	while (parcel->count)
		close(parcel->fds[--parcel->count]);
}

static int send_descriptors(int fd, struct msghdr message, const int *fds, u32 count)
{
	size_t bytes = count * sizeof(int);
	union control control = { .header = { .cmsg_len = CMSG_LEN(bytes),
					      .cmsg_level = SOL_SOCKET,
					      .cmsg_type = SCM_RIGHTS } };

	message.msg_control = &control;
	message.msg_controllen = bytes ? CMSG_SPACE(bytes) : 0;
	memcpy(CMSG_DATA(&control.header), fds, bytes);
	if (sendmsg(fd, &message, 0) >= 0)
		return 0;
	return errno == ETOOMANYREFS ? -EAGAIN : -errno;
}

/*
 * A socket that lies in its own queue is freed by the kernel's collector, with all
 * else that lies there. Closing the socket starts that, since Linux 6.9 in a worker.
 */
void nicam_close_in_background(int fd)
{
	int pair[2];

	if (fd < 0 || socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, pair)) {
		nicam_close(fd);
		return;
	}
	send_descriptors(pair[0], (struct msghdr){}, (int[]){ fd, pair[1] }, 2);
	close(fd);
	close(pair[1]);
	close(pair[0]);
}

int nicam_parcel_send(struct nicam_port *port, u64 tag, struct nicam_label label,
		      const struct nicam_parcel *parcel)
{
	struct iovec buffer = { &label, sizeof(label) };
	struct sockaddr_un address;
	struct msghdr message = {
		.msg_name = &address,
		.msg_namelen = nicam_node_address(&address, tag, "descriptors"),
		.msg_iov = &buffer,
		.msg_iovlen = 1,
	};

	label.status = parcel->status;
	label.count = parcel->count;
	return send_descriptors(port->node.descriptor_socket, message, parcel->fds, parcel->count);
}

static int give(struct nicam_port *port, u32 to, const struct nicam_parcel *parcel)
{
	const struct nicam_neighbour *neighbour = &port->node.neighbours[to];
	struct nicam_label label = { .key = port->entries[neighbour->rank].identity.key,
				     .giver = port->node.index };
	int error = nicam_parcel_send(port, neighbour->tag, label, parcel);

	if (!error || error == -EAGAIN)
		return error;
	return nicam_report(port, error, "cannot reach rank %u on this node: %s", neighbour->rank,
			    strerror(-error));
}

bool nicam_parcel_collect(struct nicam_port *port, struct nicam_label *label,
			  struct nicam_parcel *parcel)
{
	struct iovec buffer = { label, sizeof(*label) };
	union control control;

	for (;;) {
		struct msghdr message = { .msg_iov = &buffer,
					  .msg_iovlen = 1,
					  .msg_control = &control,
					  .msg_controllen = sizeof(control) };
		ssize_t length = recvmsg(port->node.descriptor_socket, &message, MSG_CMSG_CLOEXEC);

		if (length < 0)
			return false;
		*parcel = (struct nicam_parcel){};
		if (message.msg_controllen && control.header.cmsg_type == SCM_RIGHTS) {
			parcel->count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
			memcpy(parcel->fds, CMSG_DATA(&control.header),
			       parcel->count * sizeof(int));
		}
		if (length == sizeof(*label) && label->key == port->identity.key)
			break;
		nicam_parcel_close(parcel);
	}
	parcel->status = label->status;
	if (parcel->count != label->count)
		parcel->status = nicam_report(
			port, -EMFILE,
			"no descriptor is free for this node's memory; raise ulimit -n");
	return true;
}

static void await_parcel(struct nicam_port *port, int timeout_ms)
{
	struct pollfd waiting = { .fd = port->node.descriptor_socket, .events = POLLIN };

	poll(&waiting, 1, timeout_ms);
}

static int give_patiently(struct nicam_port *port, u32 to, const struct nicam_parcel *parcel)
{
	int error;

	while ((error = give(port, to, parcel)) == -EAGAIN)
		poll(NULL, 0, RETRY_MS);
	return error;
}

int nicam_parcel_spread(struct nicam_port *port, u32 giver, const struct nicam_board *board,
			struct nicam_parcel *parcel)
{
	struct nicam_label label;

	if (giver != port->node.index) {
		while (!nicam_parcel_collect(port, &label, parcel))
			await_parcel(port, -1);
		return parcel->status;
	}
	for (u32 to = 0; to < port->node.count; to++) {
		int error;

		if (to == giver || (board && port->node.neighbours[to].board != board))
			continue;
		error = give_patiently(port, to, parcel);
		if (error)
			return error;
	}
	return parcel->status;
}

int nicam_parcel_swap(struct nicam_port *port, int fd,
		      int (*take)(struct nicam_port *port, u32 giver, int fd, void *context),
		      void *context)
{
	struct nicam_parcel mine = { .count = 1, .fds = { fd } }, parcel;
	u32 count = port->node.count, given = 1, taken = 1;
	struct nicam_label label;
	int status = 0;

	while (given < count || taken < count) {
		int error = -EAGAIN;

		if (given < count)
			error = give(port, (port->node.index + given) % count, &mine);
		if (error && error != -EAGAIN)
			return error;
		given += !error;
		if (taken < count && nicam_parcel_collect(port, &label, &parcel)) {
			if (!status)
				status = parcel.status ?:
						 take(port, label.giver, parcel.fds[0], context);
			nicam_parcel_close(&parcel);
			taken++;
		} else if (error) {
			await_parcel(port, given < count || taken == count ? RETRY_MS : -1);
		}
	}
	return status;
}
