/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A port, as the library sees it. */
#ifndef NICAM_PORT_H
#define NICAM_PORT_H

#include <pthread.h>

#include "board.h"
#include "firmware/board.h"
#include "nic.h"
#include "node.h"
#include "outbox.h"
#include "peer.h"
#include "segment.h"
#include "settings.h"
#include "system.h"

#define NICAM_EVENTS_ALL (2 * NICAM_EVENT_ROUND - 1)

struct nicam_port {
	/* Fixed once the port is open. */
	u32 rank, size, nodes;
	bool in_job;
	bool networked; /* It may have peers on other nodes. */
	bool board_open;
	struct nicam_settings settings;
	struct nicam_identity identity;
	struct nicam_socket socket;
	u32 frame_size;
	struct nicam_node node;
	struct nicam_entry *entries;
	u32 *by_key; /* A hash table of their indices, plus 1. Under the lock. */
	u32 peer_room;
	u32 peer_count; /* Only grows, and is published after the entry. */

	/* The board's. */
	const struct nicam_board *board;
	const struct nicam_board *better_board; /* If it reaches every rank. */
	void *board_data;
	int board_fd; /* Readable when the board wakes the rank, if the socket is not. */
	struct nicam_mapped *mapped;
	struct nicam_state *state;
	u8 *peers;
	size_t peer_stride;
	u8 *slots;
	u32 slot_count;

	/* Guards all that follows, and the connections. Some fields are peeked at without it. */
	pthread_mutex_t lock __attribute__((aligned(64)));
	u32 contenders;
	u32 events; /* What has happened since the lock was taken. */
	u32 activity; /* Changes whenever a frame completes or data arrives. */
	u32 data_frames; /* Those that the library has served. */
	bool reading; /* Polling the board reads the socket, so callers need no help with that. */
	bool polled; /* Only a poll can tell whether the board has news. */
	bool board_unwatched; /* board_fd will stay silent until the board is told to watch. */
	u32 inline_bytes; /* The most that put_inline takes. */
	int failure; /* The first loss of a peer. */
	u32 lost_peers;

	TAILQ_HEAD(, nicam_conn) contacts;
	u64 contact_deadline;
	u64 contact_timeout;

	struct nicam_outbox outbox;
	struct nicam_tx tx;
	struct nicam_hosted *hosted;
	u32 registrations;
	struct nicam_segment segments[NICAM_SEGMENTS];
	struct nicam_nic nics[NICAM_HANDLER_SLOTS];
};

/*
 * A zeroed port opens in steps, because a job exchanges names in between:
 *   nicam_port_clear(), nicam_port_init(), nicam_board_choose();
 *   nicam_port_size(), after which the entries and neighbours are filled in;
 *   nicam_node_join(), nicam_port_start().
 * nicam_port_stop() undoes as much as was done.
 */
void nicam_port_clear(struct nicam_port *port);
int nicam_port_init(struct nicam_port *port);
int nicam_port_size(struct nicam_port *port, u32 peers, u32 neighbours);
int nicam_port_start(struct nicam_port *port);
void nicam_port_stop(struct nicam_port *port);

/* Under the lock: takes in what has arrived, and sends what can go. True if there may be more. */
bool nicam_port_poll(struct nicam_port *port, u64 now);

static inline bool nicam_port_has_news(struct nicam_port *port)
{
	return port->board->has_news && port->board->has_news(port);
}

/* Another batch of messages might find its ring full, and be turned away. Needs no lock. */
static inline bool nicam_port_is_backed_up(struct nicam_port *port)
{
	for (u32 id = 0; id < NICAM_RINGS; id++) {
		const struct nicam_ring *ring = &port->mapped->inbox.rings[id];

		if (nicam_load(&ring->tail) - nicam_load(&ring->head) > NICAM_RING_BYTES / 8)
			return true;
	}
	return false;
}

/* These two need no lock. */
bool nicam_port_has_work(struct nicam_port *port, u64 now);
u64 nicam_port_deadline(struct nicam_port *port);

/* Under the lock. Waits that depend on nobody in particular return the error from now on. */
void nicam_port_fail(struct nicam_port *port, int error);

/* The same, on word from another member of a team. */
void nicam_port_abandon(struct nicam_port *port, u32 culprit);

/* What a job has lost may be missed by anything that it does afterwards. */
static inline int nicam_job_failure(const struct nicam_port *port)
{
	return port->in_job ? port->failure : 0;
}

static inline struct nicam_peer *nicam_port_peer(struct nicam_port *port, u32 index)
{
	return (struct nicam_peer *)(port->peers + index * port->peer_stride);
}

static inline const char *nicam_peer_word(const struct nicam_port *port)
{
	return port->in_job ? "rank" : "peer";
}

/* Under the lock. It keeps waiting callers from falling asleep. */
static inline void nicam_note_activity(struct nicam_port *port)
{
	nicam_store(&port->activity, port->activity + 1);
}

/* Wakes a rank that waits for one of the events. A fence must follow what they announce. */
static inline void nicam_node_wake(struct nicam_port *port, u32 neighbour, u32 events)
{
	struct nicam_station *station = port->node.neighbours[neighbour].station;

	if ((nicam_load(&station->armed) | nicam_load(&station->listening)) & events)
		nicam_node_ring(port, neighbour, events);
}

void nicam_lock_contended(struct nicam_port *port);

static inline __attribute__((always_inline)) void nicam_lock(struct nicam_port *port)
{
	if (unlikely(pthread_mutex_trylock(&port->lock)))
		nicam_lock_contended(port);
}

/* For threads that spin, which would otherwise starve those that block. */
static inline bool nicam_try_lock(struct nicam_port *port)
{
	return !nicam_load(&port->contenders) && !pthread_mutex_trylock(&port->lock);
}

/* Also wakes this rank's sleeping callers, if what they wait for may have happened. */
static inline void nicam_unlock(struct nicam_port *port)
{
	u32 events = port->events;

	port->events = 0;
	pthread_mutex_unlock(&port->lock);
	if (!events)
		return;
	/* Pairs with the sleeper, which arms and then looks once more. */
	nicam_fence_all();
	nicam_node_wake(port, port->node.index, events);
}

#endif
