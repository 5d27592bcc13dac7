// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The thread board: both halves in the library, on nothing but the socket. */
#include <string.h>

#include "hosted.h"

static int thread_probe(struct nicam_reason *reason)
{
	return 0;
}

static int thread_open(struct nicam_port *port, struct nicam_reason *reason)
{
	port->mapped = nicam_map(-1, 0, sizeof(*port->mapped));
	if (!port->mapped || nicam_hosted_map_state(port) || nicam_hosted_map_slots(port))
		return nicam_explain(reason, -ENOMEM, "%s", strerror(ENOMEM));
	return 0;
}

static void thread_close(struct nicam_port *port)
{
	nicam_hosted_unmap_slots(port);
	nicam_hosted_unmap_state(port);
	nicam_unmap(port->mapped, sizeof(*port->mapped));
}

static int thread_peer_add(struct nicam_port *port, struct nicam_conn *conn)
{
	nicam_store(&port->reading, true);
	return 0;
}

static bool thread_poll(struct nicam_port *port, u64 now)
{
	return port->reading && nicam_hosted_receive(port, now);
}

static bool thread_has_news(struct nicam_port *port)
{
	return nicam_load(&port->reading);
}

const struct nicam_board nicam_board_thread = {
	.name = "thread",
	.in_library = true,
	.probe = thread_probe,
	.open = thread_open,
	.close = thread_close,
	.segment_add = nicam_segment_from_file,
	.peer_add = thread_peer_add,
	.farewell = nicam_hosted_farewell,
	.post = nicam_hosted_post,
	.doorbell = nicam_hosted_doorbell,
	.poll = thread_poll,
	.receive = nicam_hosted_receive,
	.has_news = thread_has_news,
	.send = nicam_hosted_send,
};
