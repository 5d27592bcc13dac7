// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <string.h>

#include "contact.h"
#include "meet.h"
#include "port.h"

#define FIRST_RETRY (2 * NICAM_MILLISECOND)
#define LONGEST_RETRY (200 * NICAM_MILLISECOND)

/* After this many tries, a switch that drops large frames is likelier than plain loss. */
#define TRIES_BEFORE_STANDARD 4
#define TRIES_BEFORE_SMALLEST 6
#define STANDARD_MTU 1500

#define NO_INDEX UINT32_MAX

struct contact_frame {
	struct nicam_header header;
	struct nicam_contact contact;
	u8 padding[NICAM_FRAME_MAX]; /* Starts with the board's note, in HELLO and ECHO. */
};

static void send_step(struct nicam_port *port, struct nicam_conn *conn, struct nicam_path *path,
		      u32 step, u32 frame_size)
{
	bool trial = step == NICAM_CONTACT_HELLO || step == NICAM_CONTACT_ECHO;
	struct contact_frame frame = {
		.header = { .version = NICAM_WIRE_VERSION,
			    .type = NICAM_FRAME_CONTACT,
			    /* A board may learn the way back from a frame that names its sender. */
			    .peer = trial ? NO_INDEX : conn->index_there,
			    .key = port->entries[conn->index].identity.key },
		.contact = { .step = step,
			     .frame_size = frame_size,
			     .index = conn->index,
			     .key = port->identity.key },
	};
	struct iovec bytes = { &frame,
			       trial ? frame_size : offsetof(struct contact_frame, padding) };
	int error = trial && port->board->introduce ?
			    port->board->introduce(port, conn, frame.padding) :
			    0;

	if (error) {
		nicam_conn_fail(port, conn, error);
		return;
	}
	if (nicam_meet_is_wanted(port)) {
		frame.contact.node = port->node.id;
		frame.contact.tag = port->node.tag;
	}
	nicam_socket_send(&port->socket, path, &bytes, 1, true);
}

static u32 route_size(struct nicam_port *port, const struct nicam_endpoint *to)
{
	return nicam_min(nicam_socket_route_size(&port->socket, to), port->frame_size);
}

/* The largest size goes first, so that its echo wins wherever it gets through. */
static void greet(struct nicam_port *port, struct nicam_conn *conn)
{
	const struct nicam_identity *identity = &port->entries[conn->index].identity;
	struct nicam_path path = {};

	for (u32 i = 0; nicam_identity_endpoint(identity, i, &path.remote); i++) {
		u32 standard =
			nicam_frame_size_for(STANDARD_MTU, nicam_endpoint_is_v4(&path.remote));
		u32 size = route_size(port, &path.remote);

		if (!size)
			continue;
		send_step(port, conn, &path, NICAM_CONTACT_HELLO, size);
		if (conn->tries >= TRIES_BEFORE_STANDARD && standard < size)
			send_step(port, conn, &path, NICAM_CONTACT_HELLO, standard);
		if (conn->tries >= TRIES_BEFORE_SMALLEST && NICAM_FRAME_MIN < size)
			send_step(port, conn, &path, NICAM_CONTACT_HELLO, NICAM_FRAME_MIN);
	}
}

static u64 retry_interval(const struct nicam_conn *conn)
{
	return nicam_min(FIRST_RETRY << nicam_min(conn->tries, 16), LONGEST_RETRY);
}

static void try_once(struct nicam_port *port, struct nicam_conn *conn)
{
	if (conn->state == NICAM_CONN_GREETING)
		greet(port, conn);
	else if (conn->tag)
		nicam_meet_offer(port, conn);
	else
		send_step(port, conn, &conn->path, NICAM_CONTACT_COMMIT, conn->frame_size);
	conn->retry_at = nicam_now() + retry_interval(conn);
	nicam_store(&port->contact_deadline, nicam_min(port->contact_deadline, conn->retry_at));
}

void nicam_contact_start(struct nicam_port *port, struct nicam_conn *conn)
{
	if (conn->state != NICAM_CONN_IDLE || conn->error)
		return;
	conn->state = NICAM_CONN_GREETING;
	TAILQ_INSERT_TAIL(&port->contacts, conn, contact_link);
	try_once(port, conn);
}

void nicam_contact_run(struct nicam_port *port, u64 now)
{
	struct nicam_conn *conn, *next;
	u64 deadline = NICAM_NEVER;

	for (conn = TAILQ_FIRST(&port->contacts); conn; conn = next) {
		next = TAILQ_NEXT(conn, contact_link);
		if (conn->retry_at <= now) {
			conn->waited += retry_interval(conn);
			conn->tries++;
			if (conn->waited >= port->contact_timeout)
				nicam_conn_fail(port, conn, -ETIMEDOUT);
			else
				try_once(port, conn);
		}
		if (conn->error || conn->state == NICAM_CONN_LIVE)
			TAILQ_REMOVE(&port->contacts, conn, contact_link);
		else
			deadline = nicam_min(deadline, conn->retry_at);
	}
	nicam_store(&port->contact_deadline, deadline);
}

static bool is_to_be_met(struct nicam_port *port, const struct nicam_contact *contact)
{
	return nicam_meet_is_wanted(port) && contact->node == port->node.id;
}

static void adopt_path(struct nicam_port *port, struct nicam_conn *conn,
		       const struct nicam_datagram *datagram, const struct nicam_contact *contact)
{
	conn->path = (struct nicam_path){ .remote = datagram->path.remote,
					  .local = datagram->path.local };
	conn->path.local.port = port->identity.port;
	conn->frame_size = contact->frame_size;
	conn->index_there = contact->index;
}

static void go_live(struct nicam_port *port, struct nicam_conn *conn)
{
	struct nicam_peer *peer = nicam_port_peer(port, conn->index);
	int error;

	nicam_peer_init(peer, port->entries[conn->index].identity.key, conn->index_there,
			conn->frame_size, &conn->path.remote);
	nicam_tx_peer_init(&conn->tx, peer, conn->index);
	error = port->board->peer_add ? port->board->peer_add(port, conn) : 0;
	if (error) {
		nicam_conn_fail(port, conn, error);
		return;
	}
	nicam_release(&peer->live, 1);
	/* UDP passes, so a peer that is silent at first contact may only be stopped. */
	if (!port->in_job)
		port->contact_timeout = port->settings.timeout;
	nicam_conn_go_live(port, conn);
}

bool nicam_contact_confirm(struct nicam_port *port, const struct nicam_endpoint *source,
			   const struct nicam_header *header, u32 length)
{
	struct nicam_conn *conn;

	if (length < sizeof(*header) || header->version != NICAM_WIRE_VERSION ||
	    header->key != port->identity.key || header->peer >= port->peer_count)
		return false;
	conn = port->entries[header->peer].conn;
	if (!conn || conn->state != NICAM_CONN_COMMITTING || conn->error ||
	    !nicam_endpoint_equal(source, &conn->path.remote))
		return false;
	go_live(port, conn);
	return !conn->error;
}

/* On a port without a job, knowing its key is introduction enough. */
static struct nicam_conn *find_sender(struct nicam_port *port,
				      const struct nicam_datagram *datagram,
				      const struct nicam_contact *contact)
{
	int index = nicam_peer_find(port, contact->key);
	struct nicam_identity identity;

	if (index < 0 && contact->step == NICAM_CONTACT_HELLO) {
		nicam_identity_of(&identity, contact->key, &datagram->path.remote);
		index = nicam_peer_enter(port, &identity);
	}
	if (index < 0 || port->entries[index].neighbour != NICAM_REMOTE)
		return NULL;
	return nicam_conn_get(port, index);
}

static void take_hello(struct nicam_port *port, struct nicam_conn *conn,
		       const struct nicam_datagram *datagram, const struct nicam_contact *contact)
{
	struct nicam_path path = datagram->path;
	u32 size = nicam_min(route_size(port, &path.remote), contact->frame_size);

	if (size)
		send_step(port, conn, &path, NICAM_CONTACT_ECHO, size);
}

/* If both ends commit at once, the one with the lower key has its way. */
static void take_commit(struct nicam_port *port, struct nicam_conn *conn,
			const struct nicam_datagram *datagram, const struct nicam_contact *contact)
{
	if (conn->state == NICAM_CONN_COMMITTING && port->identity.key < contact->key)
		return;
	if (conn->state != NICAM_CONN_LIVE) {
		adopt_path(port, conn, datagram, contact);
		go_live(port, conn);
	}
	if (conn->state == NICAM_CONN_LIVE)
		send_step(port, conn, &conn->path, NICAM_CONTACT_DONE, conn->frame_size);
}

/* Only the side that asked minds a peer on another wire. Its echo tells that side so. */
static int take_note(struct nicam_port *port, struct nicam_conn *conn,
		     const struct nicam_contact *contact, u32 length)
{
	const u32 *note = (const u32 *)(contact + 1);
	bool noted = length >= offsetof(struct contact_frame, padding) + NICAM_NOTE_BYTES && *note;

	if (noted && port->board->accept)
		return port->board->accept(port, conn, note);
	if (contact->step == NICAM_CONTACT_ECHO && (noted || port->board->accept))
		return -EPROTONOSUPPORT;
	return 0;
}

/* For a peer that is to be reached over the network. */
static int prepare_board(struct nicam_port *port, struct nicam_conn *conn,
			 const struct nicam_datagram *datagram, const struct nicam_contact *contact,
			 u32 length)
{
	if (is_to_be_met(port, contact))
		return 0;
	if (port->board->expect)
		port->board->expect(port, datagram->ifindex);
	return contact->step <= NICAM_CONTACT_ECHO ? take_note(port, conn, contact, length) : 0;
}

void nicam_contact_receive(struct nicam_port *port, const struct nicam_datagram *datagram,
			   const struct nicam_frame *frame, u32 length)
{
	const struct nicam_contact *contact = (const void *)(&frame->header + 1);
	struct nicam_conn *conn = NULL;
	int error;

	if (length >= offsetof(struct contact_frame, padding) && !(contact->frame_size % 8) &&
	    contact->frame_size >= NICAM_FRAME_MIN &&
	    contact->frame_size <=
		    (contact->step == NICAM_CONTACT_HELLO ? length : port->frame_size))
		conn = find_sender(port, datagram, contact);
	if (!conn || conn->error) {
		nicam_count(port->mapped, strays, 1);
		return;
	}
	error = prepare_board(port, conn, datagram, contact, length);

	if (error) {
		nicam_conn_fail(port, conn, error);
	} else if (contact->step == NICAM_CONTACT_HELLO) {
		take_hello(port, conn, datagram, contact);
	} else if (contact->step == NICAM_CONTACT_ECHO && conn->state == NICAM_CONN_GREETING) {
		adopt_path(port, conn, datagram, contact);
		if (is_to_be_met(port, contact))
			conn->tag = contact->tag;
		conn->state = NICAM_CONN_COMMITTING;
		conn->tries = 0;
		try_once(port, conn);
	} else if (contact->step == NICAM_CONTACT_COMMIT) {
		take_commit(port, conn, datagram, contact);
	} else if (contact->step == NICAM_CONTACT_DONE && conn->state == NICAM_CONN_COMMITTING) {
		adopt_path(port, conn, datagram, contact);
		go_live(port, conn);
	}
}
