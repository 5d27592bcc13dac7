// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "parcel.h"
#include "port.h"

/* A full queue at the receiver cannot be polled for on an unconnected socket. */
#define RETRY_MS 1

struct label {
	u64 key; /* The receiver's, since anybody on the node can write to its socket. */
	u32 giver;
	int status;
	u32 count;
	u32 reserved;
};

union control {
	struct cmsghdr header;
	u8 bytes[CMSG_SPACE(NICAM_PARCEL_FDS * sizeof(int))];
};

void nicam_parcel_close(struct nicam_parcel *parcel)
{
	while (parcel->count)
		close(parcel->fds[--parcel->count]);
}

/* Returns -EAGAIN if it should be tried again. */
static int give(struct nicam_port *port, u32 to, const struct nicam_parcel *parcel)
{
	const struct nicam_neighbour *neighbour = &port->node.neighbours[to];
	struct label label = { .key = port->entries[neighbour->rank].identity.key,
			       .giver = port->node.index,
			       .status = parcel->status,
			       .count = parcel->count };
	struct iovec buffer = { &label, sizeof(label) };
	size_t bytes = label.count * sizeof(int);
	union control control = { .header = { .cmsg_len = CMSG_LEN(bytes),
					      .cmsg_level = SOL_SOCKET,
					      .cmsg_type = SCM_RIGHTS } };
	struct sockaddr_un address;
	struct msghdr message = {
		.msg_name = &address,
		.msg_namelen = nicam_node_address(&address, neighbour->tag, "descriptors"),
		.msg_iov = &buffer,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = bytes ? CMSG_SPACE(bytes) : 0,
	};

	if (bytes)
		memcpy(CMSG_DATA(&control.header), parcel->fds, bytes);
	if (sendmsg(port->node.descriptor_socket, &message, 0) >= 0)
		return 0;
	if (errno == EAGAIN || errno == ETOOMANYREFS)
		return -EAGAIN;
	return nicam_report(port, -errno, "cannot reach rank %u on this node: %m", neighbour->rank);
}

/* False if nothing is waiting. */
static bool collect(struct nicam_port *port, struct label *label, struct nicam_parcel *parcel)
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
	struct label label;

	if (giver != port->node.index) {
		while (!collect(port, &label, parcel))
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
	struct label label;
	int status = 0;

	while (given < count || taken < count) {
		int error = -EAGAIN;

		if (given < count)
			error = give(port, (port->node.index + given) % count, &mine);
		if (error && error != -EAGAIN)
			return error;
		given += !error;
		if (taken < count && collect(port, &label, &parcel)) {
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
