// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The verbs board: the card moves puts and gets, and carries frames to firmware in the library. */
#include <sched.h>
#include <string.h>

#include "../hosted.h"
#include "completion.h"
#include "link.h"
#include "pin.h"
#include "rdma.h"
#include "trial.h"
#include "work.h"

#define SLOTS 512

/* A port without a job often has room for far more peers than it will get. */
#define LIKELY_PEERS 16

/* How long the last acknowledgements may take. A peer that has closed first never takes them. */
#define LINGER (50 * NICAM_MILLISECOND)

static int look_at_device(struct nicam_reason *reason, bool hardware_only)
{
	struct nicam_device device;
	int error = nicam_device_open(&device, NULL, reason);

	if (!error && hardware_only && nicam_device_is_software(&device))
		error = nicam_explain(reason, -EOPNOTSUPP, "%s is a software device",
				      nicam_device_name(&device));
	nicam_device_close(&device);
	return error;
}

static int verbs_probe(struct nicam_reason *reason)
{
	return look_at_device(reason, false);
}

static int verbs_advise(struct nicam_reason *reason)
{
	return look_at_device(reason, true);
}

static int verbs_open(struct nicam_port *port, struct nicam_reason *reason)
{
	struct nicam_verbs *verbs = nicam_map(-1, 0, sizeof(*verbs));
	u32 remote = port->peer_room - port->node.count;
	int error;

	port->board_data = verbs;
	if (!verbs)
		return nicam_explain(reason, -ENOMEM, "%s", strerror(ENOMEM));
	verbs->port = port;
	port->frame_size = NICAM_VERBS_FRAME;
	port->slot_count = SLOTS;
	if (!port->in_job)
		remote = nicam_min(remote, LIKELY_PEERS);
	error = nicam_card_open(&verbs->card, &port->settings, port->peer_room, remote, reason);
	error = error ?: nicam_hosted_open(port, reason);
	if (error)
		return error;
	nicam_work_start(verbs);
	port->board_fd = verbs->card.channel->fd;
	nicam_completions_watch(port);
	return 0;
}

static void verbs_close(struct nicam_port *port)
{
	struct nicam_verbs *verbs = nicam_verbs_of(port);

	if (!verbs)
		return;
	nicam_links_stop(verbs);
	nicam_pins_stop(verbs);
	nicam_card_close(&verbs->card);
	nicam_unmap(verbs, sizeof(*verbs));
	nicam_hosted_close(port);
}

/* The ranks of a job have all had their acknowledgements before any of them closes. */
static void verbs_farewell(struct nicam_port *port)
{
	struct nicam_verbs *verbs = nicam_verbs_of(port);
	u64 deadline = nicam_now() + LINGER;

	if (port->in_job)
		return;
	nicam_hosted_farewell(port);
	while (verbs->free_count < verbs->card.receipts && nicam_now() < deadline &&
	       TAILQ_EMPTY(&port->outbox.pending)) {
		while (!TAILQ_EMPTY(&verbs->open))
			nicam_work_signal(verbs, TAILQ_FIRST(&verbs->open));
		nicam_work_ring(verbs);
		nicam_completions_take(port, nicam_now());
		sched_yield();
	}
}

static void verbs_post(struct nicam_port *port, struct nicam_conn *conn,
		       const struct nicam_command *command)
{
	if ((command->flags & NICAM_COMMAND_HURRY) && conn->link->open &&
	    conn->link->open->pending.queue)
		nicam_work_signal(nicam_verbs_of(port), conn->link);
	nicam_hosted_post(port, conn, command);
}

static void verbs_doorbell(struct nicam_port *port, u64 now)
{
	if (port->tx.ready || port->tx.deadline <= now)
		nicam_hosted_doorbell(port, now);
	nicam_work_ring(nicam_verbs_of(port));
}

static const char *verbs_stat(const struct nicam_port *port, u32 index, uint64_t *value)
{
#define NAME(name) #name,
	static const char *const names[] = { NICAM_VERBS_STATS(NAME) };
#undef NAME

	if (index >= ARRAY_SIZE(names))
		return NULL;
	*value = nicam_load((const u64 *)&nicam_verbs_of(port)->stats + index);
	return names[index];
}

const struct nicam_board nicam_board_verbs = {
	.name = "verbs",
	.in_library = true,
	.lossless = true,
	.probe = verbs_probe,
	.advise = verbs_advise,
	.reaches = nicam_verbs_try,
	.open = verbs_open,
	.close = verbs_close,
	.segment_add = nicam_segment_from_file,
	.segment_reach = nicam_pin_add,
	.segment_drop = nicam_pin_drop,
	.introduce = nicam_link_introduce,
	.accept = nicam_link_accept,
	.peer_add = nicam_link_start,
	.peer_lose = nicam_link_lose,
	.farewell = verbs_farewell,
	.post = verbs_post,
	.move = nicam_rdma_move,
	.put_inline = nicam_rdma_put_inline,
	.doorbell = verbs_doorbell,
	.poll = nicam_completions_take,
	.receive = nicam_hosted_receive,
	.watch = nicam_completions_watch,
	.woken = nicam_completions_woken,
	.send = nicam_link_send,
	.stat = verbs_stat,
};
