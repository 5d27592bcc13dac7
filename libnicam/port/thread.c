// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The thread board: both halves in the library, on nothing but the socket. */
#include "hosted.h"
#include "pack.h"

static int thread_probe(struct nicam_reason *reason)
{
	return 0;
}

static int thread_peer_add(struct nicam_port *port, struct nicam_conn *conn)
{
	nicam_store(&port->reading, true);
	nicam_store(&port->polled, true);
	return 0;
}

static bool thread_poll(struct nicam_port *port, u64 now)
{
	return port->reading && nicam_hosted_receive(port, now);
}

const struct nicam_board nicam_board_thread = {
	.name = "thread",
	.in_library = true,
	.probe = thread_probe,
	.open = nicam_hosted_open,
	.close = nicam_hosted_close,
	.segment_add = nicam_segment_from_file,
	.peer_add = thread_peer_add,
	.farewell = nicam_hosted_farewell,
	.post = nicam_hosted_post,
	.put_inline = nicam_pack_put_inline,
	.doorbell = nicam_hosted_doorbell,
	.poll = thread_poll,
	.receive = nicam_hosted_receive,
	.send = nicam_hosted_send,
};
