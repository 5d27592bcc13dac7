// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "parcel.h"
#include "port.h"

/* Abstract names belong to the network namespace, as a node does, and leave no file behind. */
socklen_t nicam_node_address(struct sockaddr_un *address, u64 tag, const char *purpose)
{
	address->sun_family = AF_UNIX;
	address->sun_path[0] = '\0';
	return offsetof(struct sockaddr_un, sun_path) + 1 +
	       snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "nicam/%016llx/%s",
			tag, purpose);
}

static int open_socket(int *fd, u64 tag, const char *purpose)
{
	struct sockaddr_un address;
	socklen_t length = nicam_node_address(&address, tag, purpose);

	*fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	return *fd < 0 || bind(*fd, (struct sockaddr *)&address, length);
}

int nicam_node_open(struct nicam_port *port)
{
	struct nicam_node *node = &port->node;

	if (getentropy(&node->tag, sizeof(node->tag)) ||
	    open_socket(&node->descriptor_socket, node->tag, "descriptors") ||
	    open_socket(&node->wake_socket, node->tag, "wake"))
		return nicam_report(port, -errno, "cannot open a socket for this node's ranks: %m");
	return 0;
}

static size_t stations_size(const struct nicam_node *node)
{
	return node->count * sizeof(struct nicam_station);
}

int nicam_node_join(struct nicam_port *port)
{
	struct nicam_node *node = &port->node;
	struct nicam_parcel parcel = {};
	int error;

	if (!node->index) {
		parcel.fds[0] = nicam_memory_file(stations_size(node));
		parcel.count = parcel.fds[0] >= 0;
		parcel.status = parcel.count ? 0 : parcel.fds[0];
	}
	error = nicam_parcel_spread(port, 0, NULL, &parcel);
	if (!error) {
		node->stations = nicam_map(parcel.fds[0], 0, stations_size(node));
		error = node->stations ? 0 : -errno;
	}
	if (!error && !port->in_job)
		node->station_fd = parcel.fds[--parcel.count];
	nicam_parcel_close(&parcel);
	if (error)
		return nicam_report(port, error, "cannot share memory on this node: %s",
				    strerror(-error));
	for (u32 i = 0; i < node->count; i++) {
		node->neighbours[i].station = &node->stations[i];
		node->neighbours[i].index_there = port->rank;
	}
	node->own = &node->stations[node->index];
	nicam_cross_start(port);
	return 0;
}

void nicam_node_close(struct nicam_port *port)
{
	struct nicam_node *node = &port->node;

	nicam_unmap(node->stations, stations_size(node));
	for (u32 i = 0; i < node->met; i++)
		nicam_unmap(node->neighbours[node->count + i].station,
			    sizeof(struct nicam_station));
	nicam_close(node->station_fd);
	nicam_close(node->descriptor_socket);
	nicam_close(node->wake_socket);
	free(node->neighbours);
}

void nicam_node_prod(struct nicam_port *port, u32 neighbour)
{
	struct sockaddr_un address;

	sendto(port->node.wake_socket, "", 0, 0, (struct sockaddr *)&address,
	       nicam_node_address(&address, port->node.neighbours[neighbour].tag, "wake"));
}

/* Datagrams would pile up at a rank that is stopped, and use up the room for real wake-ups. */
bool nicam_node_is_alive(struct nicam_port *port, u32 neighbour)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;
	socklen_t length =
		nicam_node_address(&address, port->node.neighbours[neighbour].tag, "wake");
	bool alive = fd < 0 || !connect(fd, (struct sockaddr *)&address, length) ||
		     errno != ECONNREFUSED;

	nicam_close(fd);
	return alive;
}

void nicam_node_ring(struct nicam_port *port, u32 neighbour, u32 events)
{
	struct nicam_station *station = port->node.neighbours[neighbour].station;

	if ((nicam_load(&station->armed) & events) && nicam_swap(&station->armed, 0)) {
		nicam_fetch_add(&station->doorbell, 1);
		syscall(SYS_futex, &station->doorbell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
	}
	if ((nicam_load(&station->listening) & events) && nicam_swap(&station->listening, 0))
		nicam_node_prod(port, neighbour);
}

void nicam_node_sleep(struct nicam_station *station, u32 doorbell, u64 timeout)
{
	struct timespec span = nicam_timespec(timeout);

	syscall(SYS_futex, &station->doorbell, FUTEX_WAIT, doorbell, &span, NULL, 0);
}
