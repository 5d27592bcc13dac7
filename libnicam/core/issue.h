/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Handing transfers to a neighbour or to the outbox. */
#ifndef NICAM_ISSUE_H
#define NICAM_ISSUE_H

#include "../port/local.h"
#include "../port/pack.h"
#include "wait.h"

/* The request, which may be NULL, is set up here, also when there is an error. */
static inline int nicam_issue_check(struct nicam_port *port, int rank,
				    struct nicam_request *request)
{
	if (request)
		*request = (struct nicam_request){};
	return nicam_check_rank(port, rank);
}

/* Ends a blocking call. Even after an error, a part that did start must let go of the request. */
static inline int nicam_issue_finish(struct nicam_port *port, struct nicam_request *request,
				     int error)
{
	int status = nicam_await_request(nicam_core_of(port), request);

	return error ?: status;
}

/* The whole of a blocking call, given the expression that starts it. */
#define nicam_issue_and_wait(port, request, start) \
	(nicam_check_caller(port) ?: nicam_issue_finish(port, request, start))

/* Ends an _nb call. After an error the request is complete, and holds it too. */
static inline int nicam_issue_result(struct nicam_port *port, struct nicam_request *request,
				     int error)
{
	if (unlikely(error) && request)
		request->status = nicam_issue_finish(port, request, error);
	return error;
}

/*
 * The short way for a small operation in the middle of a burst to another node, whose
 * start has set the timer. False if it must go the usual way, which also checks it.
 */
static inline __attribute__((always_inline)) bool nicam_join_burst(struct nicam_port *port,
								   int rank, struct nicam_op op,
								   const void *payload)
{
	const struct nicam_entry *entry;
	struct nicam_conn *conn;
	bool joined;

	if (!nicam_load(&port->outbox.holding) || (u32)rank >= nicam_acquire(&port->peer_count))
		return false;
	entry = &port->entries[rank];
	if (nicam_acquire(&entry->neighbour) != NICAM_REMOTE)
		return false;
	nicam_lock(port);
	conn = entry->conn;
	joined = conn && !entry->backlog && !conn->error &&
		 nicam_outbox_is_bursting(&port->outbox, &conn->queues[NICAM_LANE_REQUEST]) &&
		 nicam_pack_inline(conn, op, payload);
	pthread_mutex_unlock(&port->lock);
	return joined;
}

/* Locks the port once the rank's backlog has room, which bounds the memory of _nb calls. */
void nicam_issue_lock(struct nicam_core *core, int rank);

int nicam_issue_locked(struct nicam_core *core, int rank, struct nicam_transfer *transfers,
		       u32 count, bool urgent);

static inline __attribute__((always_inline)) int nicam_issue(struct nicam_port *port, int rank,
							     struct nicam_transfer *transfers,
							     u32 count, bool urgent)
{
	struct nicam_entry *entry = &port->entries[rank];
	int neighbour = nicam_acquire(&entry->neighbour), status = 0;

	if (neighbour == NICAM_REMOTE || nicam_acquire(&entry->backlog) ||
	    (transfers->code == NICAM_OP_MESSAGE && transfers->length > NICAM_LOCAL_FRAGMENT))
		return nicam_issue_locked(nicam_core_of(port), rank, transfers, count, urgent);
	for (; count && !status; count--, transfers++) {
		status = nicam_local_run(port, neighbour, NICAM_LANE_REQUEST, transfers);
		if (unlikely(status == -EAGAIN))
			return nicam_issue_locked(nicam_core_of(port), rank, transfers, count,
						  urgent);
	}
	return status;
}

#endif
