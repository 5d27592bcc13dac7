/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The ranks of one node: their shared memory, and how they wake each other. */
#ifndef NICAM_NODE_H
#define NICAM_NODE_H

#include <sys/socket.h>
#include <sys/un.h>

#include "cross.h"

struct nicam_board;

/* A rank's part of the node's shared memory. */
struct nicam_station {
	u32 armed; /* Events for which a caller sleeps on doorbell. A wake-up clears them all. */
	u32 listening; /* The same for the progress thread, which sleeps on the wake socket. */
	u32 doorbell;
	u32 reserved[13];
	struct nicam_inbox inbox;
	struct nicam_exposed exposed;
} __attribute__((aligned(64)));

struct nicam_neighbour {
	u32 rank;
	u32 index_there; /* This port's number at the neighbour. */
	struct nicam_station *station;
	u64 tag; /* Names its two sockets. Unlike its key, anybody on the node can see it. */
	const struct nicam_board *board; /* As chosen, before it was opened. */
	u64 ring_end[NICAM_RINGS]; /* Only a hint, so threads may race on it. */
	u64 jammed_at, jam; /* When its rings were first seen to wait for a sender, and where. */
	u8 crossing; /* Any thread may find it out. */
	bool owes_runs; /* It has been sent one-way NIC messages since the last quiet. */
};

struct nicam_node {
	u64 id; /* The same for all ports of the node. */
	u64 tag;
	int descriptor_socket;
	int wake_socket;

	u32 count; /* The job's ranks here, which map each other's heaps. */
	u32 index;

	/* Without a job. Those that the port has met follow, and share only their stations. */
	bool meets;
	u32 met, room;
	int station_fd;

	bool owed_runs; /* Some neighbour owes runs. */
	struct nicam_neighbour *neighbours;
	struct nicam_station *stations;
	struct nicam_station *own;
};

int nicam_node_open(struct nicam_port *port);

/* Maps the stations, once the neighbours are known. */
int nicam_node_join(struct nicam_port *port);
void nicam_node_close(struct nicam_port *port);

/* The address of one of a rank's two sockets. */
socklen_t nicam_node_address(struct sockaddr_un *address, u64 tag, const char *purpose);

/* Makes a rank's progress thread take a pass. */
void nicam_node_prod(struct nicam_port *port, u32 neighbour);
bool nicam_node_is_alive(struct nicam_port *port, u32 neighbour);
void nicam_node_ring(struct nicam_port *port, u32 neighbour, u32 events);

/* Sleeps while the doorbell has this value, for at most timeout nanoseconds. */
void nicam_node_sleep(struct nicam_station *station, u32 doorbell, u64 timeout);

#endif
