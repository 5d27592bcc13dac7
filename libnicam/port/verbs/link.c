// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "link.h"
#include "work.h"

/* Frames that a lane may have unapplied. The card sees to congestion. */
#define WINDOW 32

#define SILENCE (20 * NICAM_MILLISECOND)

_Static_assert(sizeof(struct nicam_pairing) <= NICAM_NOTE_BYTES, "a pairing fits a greeting");

static struct nicam_link *make_link(struct nicam_verbs *verbs, struct nicam_conn *conn)
{
	struct nicam_link *link = aligned_alloc(_Alignof(struct nicam_link), sizeof(*link));

	if (!link)
		return NULL;
	*link = (struct nicam_link){ .conn = conn,
				     .nap = &verbs->card.directory->naps[conn->index] };
	STAILQ_INIT(&link->receipts);
	STAILQ_INIT(&link->parked);
	LIST_INSERT_HEAD(&verbs->links, link, all_link);
	link->error = nicam_pair_open(&verbs->card, &link->pair, &link->reason);
	verbs->stats.queue_pairs += !link->error;
	nicam_store(&verbs->port->inline_bytes, verbs->card.inline_bytes);
	nicam_store(&verbs->port->polled, true);
	return link;
}

static int have_link(struct nicam_port *port, struct nicam_conn *conn)
{
	conn->link = conn->link ?: make_link(nicam_verbs_of(port), conn);
	return conn->link ? conn->link->error : -ENOMEM;
}

int nicam_link_introduce(struct nicam_port *port, struct nicam_conn *conn, void *note)
{
	int error = have_link(port, conn);

	if (!error)
		memcpy(note, &conn->link->pair.ours, sizeof(conn->link->pair.ours));
	return error;
}

int nicam_link_accept(struct nicam_port *port, struct nicam_conn *conn, const void *note)
{
	int error = have_link(port, conn);
	struct nicam_link *link = conn->link;

	if (error || link->pair.theirs.qp)
		return error;
	memcpy(&link->pair.theirs, note, sizeof(link->pair.theirs));
	link->error = nicam_pair_connect(&nicam_verbs_of(port)->card, &link->pair,
					 port->settings.timeout, &link->reason);
	return link->error;
}

int nicam_link_start(struct nicam_port *port, struct nicam_conn *conn)
{
	if (!conn->link || !conn->link->pair.theirs.qp)
		return -EPROTO;
	conn->frame_size = NICAM_VERBS_FRAME;
	nicam_port_peer(port, conn->index)->frame_size = NICAM_VERBS_FRAME;
	nicam_tx_peer_trust(&conn->tx, WINDOW);
	nicam_link_unwarn(nicam_verbs_of(port), conn->link);
	return 0;
}

bool nicam_link_lose(struct nicam_port *port, struct nicam_conn *conn, int error)
{
	struct nicam_verbs *verbs = nicam_verbs_of(port);
	struct nicam_device *device = &verbs->card.device;
	struct nicam_link *link = conn->link;

	/* A peer that has refused an operation lives, and may be waiting for an answer. */
	if (!link || (error == -EFAULT && !link->error))
		return false;
	if (!nicam_device_is_up(device))
		nicam_explain(&link->reason, error, "port %u of %s is down", device->gid.port_num,
			      nicam_device_name(device));
	nicam_work_break(verbs, link, error);
	if (link->reason.text[0])
		nicam_say(port, "cannot reach %s %u: %s", nicam_peer_word(port), conn->index,
			  link->reason.text);
	return link->reason.text[0];
}

/*
 * Soft-RoCE starts its retry timer afresh at each post, so a trickle of probes
 * would keep it from ever repeating a packet. After a silence, one frame asks for
 * a completion, and the rest wait for that if it is slow to come.
 */
static bool send_frame(struct nicam_verbs *verbs, struct nicam_link *link, const void *bytes,
		       u32 length)
{
	u64 now = nicam_now();
	bool silent = link->silent_since && now - link->silent_since > SILENCE;

	if ((silent && !STAILQ_EMPTY(&link->receipts)) || !nicam_work_begin(verbs, link))
		return link->error;
	if (silent || !link->silent_since)
		link->silent_since = now;
	nicam_work_end(verbs, link,
		       nicam_work_add_copy(verbs, link, IBV_WR_SEND, bytes, length) || silent);
	return true;
}

/* The peer's windows and ours bound how many frames can come to wait here. */
static void park(struct nicam_verbs *verbs, struct nicam_link *link, const struct iovec *frame)
{
	struct nicam_parked *parked = malloc(sizeof(*parked) + frame->iov_len);

	if (!parked) {
		nicam_work_break(verbs, link, -ENOMEM);
		return;
	}
	parked->length = frame->iov_len;
	memcpy(parked->bytes, frame->iov_base, frame->iov_len);
	if (STAILQ_EMPTY(&link->parked))
		TAILQ_INSERT_TAIL(&verbs->parked, link, parked_link);
	STAILQ_INSERT_TAIL(&link->parked, parked, link);
}

void nicam_link_send(struct nicam_port *port, struct nicam_conn *conn, struct iovec *frames,
		     u32 count, bool cautious)
{
	struct nicam_verbs *verbs = nicam_verbs_of(port);
	struct nicam_link *link = conn->link;

	for (u32 i = 0; i < count; i++) {
		if (!STAILQ_EMPTY(&link->parked) ||
		    !send_frame(verbs, link, frames[i].iov_base, frames[i].iov_len))
			park(verbs, link, &frames[i]);
	}
	nicam_work_ring(verbs);
}

void nicam_links_unpark(struct nicam_verbs *verbs)
{
	struct nicam_link *link, *next;

	for (link = TAILQ_FIRST(&verbs->parked); link; link = next) {
		struct nicam_parked *parked;

		next = TAILQ_NEXT(link, parked_link);
		while ((parked = STAILQ_FIRST(&link->parked)) &&
		       send_frame(verbs, link, parked->bytes, parked->length)) {
			STAILQ_REMOVE_HEAD(&link->parked, link);
			free(parked);
		}
		if (!parked)
			TAILQ_REMOVE(&verbs->parked, link, parked_link);
	}
	nicam_work_ring(verbs);
}

void nicam_link_unwarn(struct nicam_verbs *verbs, struct nicam_link *link)
{
	if (!link->is_unwarned)
		LIST_INSERT_HEAD(&verbs->unwarned, link, unwarned_link);
	link->is_unwarned = true;
}

/* The write's completion has the sleeper look again, for a put that left before it landed. */
static bool warn(struct nicam_verbs *verbs, struct nicam_link *link)
{
	const struct nicam_pairing *theirs = &link->pair.theirs;

	if (!nicam_work_begin(verbs, link))
		return link->error;
	link->naps++;
	nicam_work_add_copy(verbs, link, IBV_WR_RDMA_WRITE, &link->naps, sizeof(link->naps));
	nicam_draft_aim(nicam_work_last(verbs),
			theirs->directory + sizeof(struct nicam_directory) +
				link->conn->index_there * sizeof(link->naps),
			theirs->directory_rkey);
	link->open->kind = NICAM_RECEIPT_NAP;
	nicam_work_end(verbs, link, true);
	return true;
}

void nicam_links_warn(struct nicam_verbs *verbs)
{
	struct nicam_link *link, *next;

	for (link = LIST_FIRST(&verbs->unwarned); link; link = next) {
		next = LIST_NEXT(link, unwarned_link);
		link->is_unwarned = !warn(verbs, link);
		if (!link->is_unwarned)
			LIST_REMOVE(link, unwarned_link);
	}
	nicam_work_ring(verbs);
}

void nicam_links_stop(struct nicam_verbs *verbs)
{
	struct nicam_link *link, *next;

	for (link = LIST_FIRST(&verbs->links); link; link = next) {
		struct nicam_parked *parked;

		next = LIST_NEXT(link, all_link);
		nicam_pair_close(&link->pair);
		while ((parked = STAILQ_FIRST(&link->parked))) {
			STAILQ_REMOVE_HEAD(&link->parked, link);
			free(parked);
		}
		link->conn->link = NULL;
		free(link);
	}
}
