/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The simulated board. Each node has one port, and runs the real firmware on it. */
#ifndef SIM_BOARD_H
#define SIM_BOARD_H

#include "firmware/receive.h"
#include "firmware/transmit.h"
#include "network.h"

/* What Ethernet's usual 1,500 bytes leave. */
#define SIM_FRAME_SIZE 1472
#define SIM_SLOTS 512
#define SIM_TIMEOUT (10 * SECOND)

/* No segment has the number 0. */
enum sim_segment_id {
	SIM_SEGMENT_DATA = 1,
	SIM_SEGMENT_SCHEDULE,
	SIM_SEGMENTS
};

#define SIM_ADDRESS(segment, offset) (((u64)(segment) << NICAM_SEGMENT_SHIFT) + (offset))
#define SIM_DATA(offset) SIM_ADDRESS(SIM_SEGMENT_DATA, offset)

struct sim_peer {
	struct nicam_peer rx;
	struct nicam_tx_peer tx;
	struct nicam_port *port;
};

struct sim_queue {
	struct sim_packet *head, *tail;
	u32 count;
};

struct nicam_port {
	struct sim_link link; /* First, so that a link leads to its port. */
	u32 node, nodes;
	struct nicam_state *state;
	struct nicam_mapped *mapped;
	struct nicam_tx tx;
	struct sim_peer **peers;
	struct sim_segment {
		u8 *bytes;
		u64 size;
	} segments[SIM_SEGMENTS];

	u64 lag; /* Frames wait up to this long for the receive half, which then takes them all. */
	struct sim_queue arrivals, feedback;
	u64 alarm; /* When the transmit half's timer goes off. */
	bool stopped;
	bool woken;
	u64 corrupt_frames;

	/* The rank. It runs only when it is woken, so a missed wake-up hangs the test. */
	void *rank;
	void (*run)(struct nicam_port *port);
	void (*complete)(struct nicam_port *port, u32 slot, int status, const void *reply,
			 u32 length);

	/* Its part in a team, which is woken with it. */
	void *member;
	void (*run_member)(struct nicam_port *port);

	/* Stands for every NIC handler that the mapped port says runs here. */
	void (*run_handler)(struct nicam_port *port, u32 handler,
			    struct nicam_nic_message *message);
	struct nicam_nic_message message;
};

/* Returns an array of ports, none of them connected. */
struct nicam_port *sim_ports_open(u32 nodes, u32 frame_size);
void *sim_port_add_segment(struct nicam_port *port, u32 segment, u64 size);
void sim_port_add_slots(struct nicam_port *port);

/* One direction of first contact. */
void sim_port_connect(struct nicam_port *port, struct nicam_port *other);

/* Each port numbers its peers differently, so that a confused index shows. */
static inline u32 sim_port_index(const struct nicam_port *port, u32 node)
{
	return (node + port->nodes - port->node) % port->nodes;
}

static inline struct sim_peer *sim_port_peer(const struct nicam_port *port, u32 node)
{
	return port->peers[sim_port_index(port, node)];
}

/* Working memory for a run of the receive half, with whatever the last run left in it. */
struct nicam_rx *sim_port_begin(void);

/* A frame waits at its port until the receive half takes all that are there. */
void sim_port_queue(struct sim_packet *packet);
void sim_port_receive(struct nicam_port *port);

/* Runs the rank and then the transmit half, unless the node is stopped. */
void sim_port_wake(struct nicam_port *port);

/* A stopped node runs its receive half, but no rank, no timer and no transmit half. */
void sim_port_stop(struct nicam_port *port);
void sim_port_continue(struct nicam_port *port);

#endif
