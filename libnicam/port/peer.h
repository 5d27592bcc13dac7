/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What a port knows of its peers. An entry is all that an idle one costs the library. */
#ifndef NICAM_PEER_H
#define NICAM_PEER_H

#include "firmware/transmit.h"
#include "name.h"
#include "socket.h"
#include "transfer.h"

#define NICAM_REMOTE (-1)

struct nicam_entry {
	struct nicam_identity identity;
	int neighbour; /* Its index on this node, or NICAM_REMOTE. */
	u32 node;
	/* With system messages. Read without the lock, by transfers that would overtake it. */
	u32 backlog;
	struct nicam_conn *conn; /* Made on first use. */
};

/* What is being sent on one lane. */
struct nicam_queue {
	struct nicam_conn *conn;
	u8 lane;
	bool starved; /* It has found no slot since it last took one. */
	struct nicam_slot *open; /* The frame that is being filled. */
	u32 slots;
	u32 runs; /* Of puts and gets that the board is moving by itself. */
	STAILQ_HEAD(, nicam_waiting) backlog;
	TAILQ_ENTRY(nicam_queue) open_link, backlog_link, unanswered_link;

	/* System messages with no answer yet, and the first to meet a neighbour's full ring. */
	STAILQ_HEAD(, nicam_slot) unanswered;
	struct nicam_slot *undelivered;

	/* The port's counts when this lane last sent, and was last hurried. */
	u32 waits_seen, quiets_seen;
	u64 hurried;
};

enum nicam_conn_state {
	NICAM_CONN_IDLE,
	NICAM_CONN_GREETING,
	NICAM_CONN_COMMITTING,
	NICAM_CONN_LIVE,
};

/* A peer in use. The port's lock guards all of it. */
struct nicam_conn {
	u32 index;
	int error; /* Final. */

	/* First contact, and what it settles. */
	enum nicam_conn_state state;
	struct nicam_path path;
	u32 frame_size;
	u32 index_there;
	u32 tries;
	u64 retry_at, waited;
	u64 tag; /* Not 0 if the peer is to be met on this node. */
	TAILQ_ENTRY(nicam_conn) contact_link;

	struct nicam_queue queues[NICAM_LANES];
	u64 tickets; /* Those in use. */
	u32 fetch_bytes;
	u32 gets; /* Outstanding. */
	bool refused; /* One of its system messages was out of bounds. Final. */

	struct nicam_tx_peer tx; /* Where the transmit half runs in the library. */
	struct nicam_link *link; /* The verbs board's. */
	bool queued_in_kernel; /* A short cut might overtake frames that are in a qdisc. */
};

/*
 * All under the port's lock. These two return NULL or a negative errno when memory
 * or room runs out.
 */
struct nicam_conn *nicam_conn_get(struct nicam_port *port, u32 index);
int nicam_peer_enter(struct nicam_port *port, const struct nicam_identity *identity);

/* Returns the index of the peer with this key, or -1. */
int nicam_peer_find(const struct nicam_port *port, u64 key);

/* Fails for a peer that speaks another version. */
int nicam_peer_check(struct nicam_port *port, const struct nicam_identity *identity, u32 index);

/* Ends first contact. */
void nicam_conn_go_live(struct nicam_port *port, struct nicam_conn *conn);

/* Says why a peer is lost, and fails what waits to be sent to it. */
void nicam_conn_fail(struct nicam_port *port, struct nicam_conn *conn, int error);

#endif
