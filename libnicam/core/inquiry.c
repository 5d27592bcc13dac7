// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "wait.h"

#define LINES_MAX 40

struct nicam_inquiry {
	FILE *text;
	u64 lines;
};

struct nicam_witness {
	struct nicam_witness *next;
	void (*describe)(struct nicam_inquiry *inquiry, void *context);
	void *context;
};

int nicam_at_inquiry(struct nicam_port *port,
		     void (*describe)(struct nicam_inquiry *inquiry, void *context), void *context)
{
	struct nicam_witness *witness = malloc(sizeof(*witness));
	struct nicam_desk *desk = &nicam_core_of(port)->desk;

	if (!witness)
		return nicam_report(port, -ENOMEM, "no memory for a layer");
	nicam_lock(port);
	*witness = (struct nicam_witness){ desk->witnesses, describe, context };
	nicam_release(&desk->witnesses, witness);
	nicam_unlock(port);
	return 0;
}

void nicam_inquiry_add(struct nicam_inquiry *inquiry, const char *format, ...)
{
	va_list arguments;

	if (inquiry->lines++ >= LINES_MAX)
		return;
	va_start(arguments, format);
	vfprintf(inquiry->text, format, arguments);
	va_end(arguments);
	fputc('\n', inquiry->text);
}

static void describe_lane(struct nicam_port *port, const struct nicam_conn *conn, u32 lane,
			  struct nicam_inquiry *inquiry)
{
	const struct nicam_queue *queue = &conn->queues[lane];
	bool is_neighbour = port->entries[conn->index].neighbour != NICAM_REMOTE;
	const char *what = NULL;

	if (!STAILQ_EMPTY(&queue->unanswered))
		what = "to serve memory that only its library can reach";
	else if (conn->tx.lanes[lane].stalled || (is_neighbour && !STAILQ_EMPTY(&queue->backlog)))
		what = "to read its messages";
	else if (conn->state != NICAM_CONN_LIVE && !STAILQ_EMPTY(&queue->backlog))
		what = "to answer first contact";
	else if (queue->slots || queue->runs)
		what = "to acknowledge or answer what was sent";
	if (what)
		nicam_inquiry_add(inquiry, "waits for %s %u %s", nicam_peer_word(port), conn->index,
				  what);
}

static void describe_peers(struct nicam_core *core, struct nicam_inquiry *inquiry)
{
	struct nicam_port *port = &core->port;

	for (u32 index = 0; index < port->peer_count; index++) {
		const struct nicam_conn *conn = port->entries[index].conn;

		if (conn && conn->error)
			nicam_inquiry_add(inquiry, "has lost %s %u: %s", nicam_peer_word(port),
					  index, strerror(-conn->error));
		for (u32 lane = 0; conn && !conn->error && lane < NICAM_LANES; lane++)
			describe_lane(port, conn, lane, inquiry);
	}
	for (u32 i = 0; i < core->mail.calls_used; i++) {
		if (core->mail.calls[i].token)
			nicam_inquiry_add(inquiry, "waits for %s %u to reply to a call",
					  nicam_peer_word(port), core->mail.calls[i].peer);
	}
	for (int index = 0; index < NICAM_HANDLERS; index++) {
		const struct nicam_binding *binding = &core->mail.bindings[index];

		if (!binding->handler && nicam_load(&binding->missed_since))
			nicam_inquiry_add(inquiry, "has a message for handler %d, which is not set",
					  index);
	}
	if (core->whens.count)
		nicam_inquiry_add(inquiry, "has operations that wait for their triggers");
}

static void describe(struct nicam_core *core, struct nicam_inquiry *inquiry)
{
	struct nicam_team *team;

	nicam_lock(&core->port);
	nicam_waits_describe(core, inquiry);
	LIST_FOREACH(team, &core->teams.all, link) {
		nicam_rounds_describe(team, inquiry);
		nicam_bulks_describe(team, inquiry);
	}
	describe_peers(core, inquiry);
	nicam_step_aside(core);
	for (struct nicam_witness *witness = nicam_acquire(&core->desk.witnesses); witness;
	     witness = witness->next)
		witness->describe(inquiry, witness->context);
}

void nicam_desk_answer(struct nicam_core *core)
{
	struct nicam_inquiry inquiry = {};
	char asked[64], *text;
	size_t length;

	if (read(core->desk.pipe[0], asked, sizeof(asked)) <= 0)
		return;
	inquiry.text = open_memstream(&text, &length);
	if (!inquiry.text)
		return;
	describe(core, &inquiry);
	if (inquiry.lines > LINES_MAX)
		fprintf(inquiry.text, "and %llu more\n", inquiry.lines - LINES_MAX);
	if (!fclose(inquiry.text) && pwrite(core->desk.file, text, length + 1, 0) < 0)
		nicam_say(&core->port, "cannot answer nicam_info: %m");
	free(text);
}

int nicam_desk_open(struct nicam_core *core)
{
	struct nicam_desk *desk = &core->desk;
	struct nicam_port *port = &core->port;
	char name[64];

	if (!pipe2(desk->pipe, O_CLOEXEC | O_NONBLOCK)) {
		snprintf(name, sizeof(name), NICAM_INQUIRY_NAME "%s",
			 port->in_job ? (int)port->rank : -1, desk->pipe[1], port->board->name);
		desk->file = memfd_create(name, MFD_CLOEXEC);
	}
	return desk->file < 0 ? nicam_report(port, -errno, "cannot listen for nicam_info: %m") : 0;
}

void nicam_desk_close(struct nicam_core *core)
{
	struct nicam_desk *desk = &core->desk;
	struct nicam_witness *witness;

	while ((witness = desk->witnesses)) {
		desk->witnesses = witness->next;
		free(witness);
	}
	nicam_close(desk->file);
	nicam_close(desk->pipe[0]);
	nicam_close(desk->pipe[1]);
}
