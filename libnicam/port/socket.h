/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A port's UDP socket, and its senders. */
#ifndef NICAM_SOCKET_H
#define NICAM_SOCKET_H

#include <sys/uio.h>

#include "firmware/stream.h"

#define NICAM_SENDERS 16

struct nicam_socket {
	int fd;
	int family; /* AF_INET6 serves IPv4 too. */
	/* Connected sockets that only send, for the first paths that prove busy. */
	int senders[NICAM_SENDERS];
	u32 sender_count;
};

struct nicam_path {
	struct nicam_endpoint remote;
	struct nicam_endpoint local; /* If its ip is all zeros, the kernel chooses. */
	bool unsegmented; /* The route has refused UDP segmentation. */
	u8 sends; /* Counted until the path has been considered for a sender. */
	const int *sender;
};

/* One frame, or several that the kernel has kept together. */
struct nicam_datagram {
	struct nicam_path path;
	u32 ifindex;
	struct nicam_buffer buffer;
};

/* Binds the socket and names the port. */
int nicam_socket_open(struct nicam_port *port);
void nicam_socket_close(struct nicam_socket *socket);

/* Sends frames as nicam_board_transmit() describes. An error is a loss. */
void nicam_socket_send(struct nicam_socket *socket, struct nicam_path *path, struct iovec *frames,
		       u32 count, bool cautious);

/* False if nothing is waiting. */
bool nicam_socket_receive(const struct nicam_socket *socket, struct nicam_datagram *datagram);

/* The largest frame that this node's route to an address takes, or 0 if there is no route. */
u32 nicam_socket_route_size(const struct nicam_socket *socket, const struct nicam_endpoint *to);

u32 nicam_frame_size_for(u32 mtu, bool v4);

#endif
