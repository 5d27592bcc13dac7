// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <uapi/nicam_driver.h>

#include "contact.h"
#include "hosted.h"
#include "meet.h"
#include "pack.h"
#include "port.h"
#include "system_message.h"

void nicam_port_clear(struct nicam_port *port)
{
	port->socket.fd = -1;
	port->board_fd = -1;
	port->node.descriptor_socket = -1;
	port->node.wake_socket = -1;
	port->node.station_fd = -1;
	port->contact_deadline = NICAM_NEVER;
	port->tx.deadline = NICAM_NEVER;
	port->outbox.keepalive_at = NICAM_NEVER;
	pthread_mutex_init(&port->lock, NULL);
	TAILQ_INIT(&port->contacts);
}

int nicam_port_init(struct nicam_port *port)
{
	return nicam_settings_read(port) ?: nicam_socket_open(port) ?: nicam_node_open(port);
}

int nicam_port_size(struct nicam_port *port, u32 peers, u32 neighbours)
{
	port->contact_timeout = port->settings.timeout;
	port->slot_count = nicam_min(NICAM_SLOTS_MAX, NICAM_SLOT_BYTES_MAX / port->frame_size);
	port->inline_bytes = NICAM_WHOLE_PAYLOAD;
	port->peer_room = peers;
	port->node.count = neighbours;
	port->node.room = port->in_job ? neighbours : nicam_min(peers, NICAM_MET_MAX + 1);
	port->entries = calloc(peers, sizeof(*port->entries));
	port->by_key = calloc(peers, 2 * sizeof(*port->by_key));
	port->node.neighbours = calloc(port->node.room, sizeof(*port->node.neighbours));
	if (!port->entries || !port->by_key || !port->node.neighbours)
		return nicam_report(port, -ENOMEM, "no memory for %u peers", peers);
	return 0;
}

int nicam_port_start(struct nicam_port *port)
{
	int error;

	error = nicam_board_open(port);
	if (error)
		return error;
	error = nicam_hosted_start(port) ?: nicam_outbox_start(port);
	return error ? nicam_report(port, error, "no memory for the port") : 0;
}

void nicam_port_stop(struct nicam_port *port)
{
	if (port->board_open) {
		if (port->hosted)
			port->board->farewell(port);
		port->board->close(port);
		port->board_open = false;
	}
	for (u32 id = 0; id < NICAM_SEGMENTS; id++)
		nicam_segment_drop(port, id);
	for (u32 index = 0; index < NICAM_HANDLER_SLOTS; index++)
		nicam_nic_unload(&port->nics[index]);
	nicam_outbox_stop(port);
	nicam_hosted_stop(port);
	for (u32 i = 0; i < port->peer_count; i++)
		free(port->entries[i].conn);
	free(port->entries);
	free(port->by_key);
	nicam_node_close(port);
	nicam_socket_close(&port->socket);
	pthread_mutex_destroy(&port->lock);
}

void nicam_lock_contended(struct nicam_port *port)
{
	nicam_fetch_add(&port->contenders, 1);
	pthread_mutex_lock(&port->lock);
	nicam_fetch_add(&port->contenders, -1);
}

void nicam_port_fail(struct nicam_port *port, int error)
{
	if (!port->failure)
		nicam_store(&port->failure, error);
	port->events |= NICAM_EVENTS_ALL;
}

void nicam_port_abandon(struct nicam_port *port, u32 culprit)
{
	nicam_say(port, "a collective cannot complete: rank %u is lost, or has failed", culprit);
	nicam_port_fail(port, -ECONNABORTED);
}

u64 nicam_port_deadline(struct nicam_port *port)
{
	return nicam_min(
		nicam_min(nicam_load(&port->tx.deadline), nicam_load(&port->contact_deadline)),
		nicam_load(&port->outbox.keepalive_at));
}

bool nicam_port_has_work(struct nicam_port *port, u64 now)
{
	return nicam_load(&port->polled) || nicam_port_has_news(port) ||
	       nicam_load(&port->outbox.backlog) || nicam_port_deadline(port) <= now;
}

bool nicam_port_poll(struct nicam_port *port, u64 now)
{
	bool more = port->board->poll(port, now);

	if (unlikely(port->contact_deadline <= now))
		nicam_contact_run(port, now);
	if (unlikely(!TAILQ_EMPTY(&port->outbox.unanswered)))
		nicam_system_tend(port, now);
	if (port->outbox.backlog)
		nicam_outbox_pump(port);
	if (port->tx.ready || port->tx.deadline <= now)
		nicam_outbox_ring(port, now);
	return more && !nicam_port_is_backed_up(port);
}
