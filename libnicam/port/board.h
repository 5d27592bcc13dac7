/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What differs between boards, as the library sees them. */
#ifndef NICAM_PORT_BOARD_H
#define NICAM_PORT_BOARD_H

#include <stdint.h>
#include <sys/uio.h>

#include "firmware/transmit.h"
#include "report.h"

struct nicam_bootstrap;
struct nicam_conn;
struct nicam_nic;
struct nicam_pending;
struct nicam_queue;
struct nicam_segment;
struct nicam_settings;
struct nicam_transfer;

/* What a board with a wire of its own may add to a greeting. Its first word is not 0. */
#define NICAM_NOTE_BYTES 64

/* From move(): the transfer is to be packed into frames. */
#define NICAM_BY_FRAME 1

/*
 * Once the port is open, all but nic_load and those for segments are called under
 * its lock.
 */
struct nicam_board {
	const char *name;
	bool in_library; /* The receive half runs nowhere else. */
	bool keeps_lanes; /* The library cannot see them, so it must leave their frames alone. */
	bool lossless; /* Frames that it sends arrive, or the peer is lost. */

	/* A quick look, before the ranks of a node agree on their boards. */
	int (*probe)(struct nicam_reason *reason);
	/* Optional: a reason for auto to pass over a board that would work. */
	int (*advise)(struct nicam_reason *reason);
	/*
	 * For a board with a wire of its own, which auto takes for all ranks or none.
	 * They call it together. Returns 1 if the wire joins them, 0 if not, or an error.
	 */
	int (*reaches)(const struct nicam_settings *settings, const struct nicam_bootstrap *job);
	/*
	 * Provides port->mapped, state, peers and slots. Ranks of a node that
	 * chose one board call it together. close follows even if it fails.
	 */
	int (*open)(struct nicam_port *port, struct nicam_reason *reason);
	void (*close)(struct nicam_port *port);

	/* Gives the segment a descriptor that the node's ranks can map, and maps it here. */
	int (*segment_add)(struct nicam_port *port, struct nicam_segment *segment);
	/* Optional: has the receive half serve a segment. False if it cannot. */
	bool (*segment_reach)(struct nicam_port *port, struct nicam_segment *segment);
	void (*segment_drop)(struct nicam_port *port, struct nicam_segment *segment);

	/* Optional: sets nic->program and nic->state, or neither if the library must run it. */
	int (*nic_load)(struct nicam_port *port, struct nicam_nic *nic);
	int (*nic_install)(struct nicam_port *port, u32 index, int program);

	/* Optional: a peer's frames will arrive on this interface. */
	void (*expect)(struct nicam_port *port, u32 ifindex);
	/* Optional: write the note for a greeting, and take the peer's. Both may be repeated. */
	int (*introduce)(struct nicam_port *port, struct nicam_conn *conn, void *note);
	int (*accept)(struct nicam_port *port, struct nicam_conn *conn, const void *note);
	/* Optional: the peer is set up, and about to go live. */
	int (*peer_add)(struct nicam_port *port, struct nicam_conn *conn);
	/* Optional: the peer is lost. True if the board has said why. */
	bool (*peer_lose)(struct nicam_port *port, struct nicam_conn *conn, int error);
	void (*farewell)(struct nicam_port *port);

	void (*post)(struct nicam_port *port, struct nicam_conn *conn,
		     const struct nicam_command *command);
	/* Optional: takes a put or a get as nicam_pack() would, or returns NICAM_BY_FRAME. */
	int (*move)(struct nicam_port *port, struct nicam_queue *queue,
		    struct nicam_transfer *transfer, struct nicam_pending *owner);
	/* The short way for a put of at most port->inline_bytes, with no backlog. Or false. */
	bool (*put_inline)(struct nicam_port *port, struct nicam_conn *conn, u64 address,
			   const void *from, size_t length);
	void (*doorbell)(struct nicam_port *port, u64 now);
	/* Takes what has arrived for the transmit half, or from it. True if there may be more. */
	bool (*poll)(struct nicam_port *port, u64 now);
	/* Serves one datagram from the socket. False if there is none. */
	bool (*receive)(struct nicam_port *port, u64 now);
	/* Optional: whether poll may find anything. Needs no lock. See also port->polled. */
	bool (*has_news)(struct nicam_port *port);
	/* Optional: has board_fd signal the next news, once; and takes that signal. */
	void (*watch)(struct nicam_port *port);
	void (*woken)(struct nicam_port *port);
	/* Sends frames that the library has made, as nicam_board_transmit() describes. */
	void (*send)(struct nicam_port *port, struct nicam_conn *conn, struct iovec *frames,
		     u32 count, bool cautious);

	/* Optional: counters of its own, as nicam_stat() gives them. Needs no lock. */
	const char *(*stat)(const struct nicam_port *port, u32 index, uint64_t *value);
};

extern const struct nicam_board nicam_board_verbs, nicam_board_module, nicam_board_bpf,
	nicam_board_thread;

/* In the order that auto tries them; NULL past the last. */
const struct nicam_board *nicam_board_at(int index);
const struct nicam_board *nicam_board_find(const char *name);

/* Sets port->board from the settings, and port->better_board if auto would rather have that. */
int nicam_board_choose(struct nicam_port *port);

/* Opens port->board and no other. */
int nicam_board_try(struct nicam_port *port, struct nicam_reason *reason);

/* Under auto it falls back to thread, if that shares its wire. */
int nicam_board_open(struct nicam_port *port);

#endif
