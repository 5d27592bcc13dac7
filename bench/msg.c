// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* nicam's side of the rows of tagged messages. */
#include <nicam/msg.h>

#include "peer.h"
#include "tools/need.h"

typedef struct nicam_msg_request message_request;

static struct nicam_mailbox *box;
static char *buffer, *result;

static void send_message(const struct peer_run *run, size_t length, int tag)
{
	need(nicam_msg_send(box, !run->rank, tag, buffer, length));
}

static void receive_message(const struct peer_run *run, size_t length, int tag)
{
	need(nicam_msg_receive(box, (struct nicam_match){ !run->rank, tag, 0 }, buffer, length,
			       NULL));
}

static void start_message(const struct peer_run *run, bool sends, int tag, message_request *request)
{
	if (!sends)
		need(nicam_msg_receive_nb(box, (struct nicam_match){ !run->rank, tag, 0 }, result,
					  run->bytes, request, NULL));
	else
		need(nicam_msg_send_nb(box,
				       &(struct nicam_envelope){ .rank = !run->rank, .tag = tag },
				       buffer, run->bytes, request, NULL));
}

static void finish_messages(size_t count, message_request *started)
{
	for (size_t i = 0; i < count; i++)
		need(nicam_msg_wait(box, &started[i]));
}

#include "messages.h"

int main(int argc, char **argv)
{
	static const struct peer_op ops[] = { MESSAGE_OPS, {} };
	struct peer_run run;
	const struct peer_op *op = peer_parse(&run, ops, argc, argv);
	struct nicam_port *port;

	need(nicam_init(&port));
	need(nicam_mailbox_open(port, 0, &box));
	run.rank = nicam_rank(port);
	run.size = nicam_size(port);
	buffer = peer_buffer(&run);
	result = peer_buffer(&run);
	peer_measure(&run, op);
	free(result);
	free(buffer);
	return need(nicam_finalize(port));
}
