// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Opening and closing a port, with a job or without. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../job/roster.h"
#include "wait.h"

_Static_assert(NICAM_RANKS_MAX == NICAM_PEERS_MAX, "the public limit is the boards'");

/* Every rank is known to be running by then, so silence means a firewall or a missing route. */
#define START_CONTACT_TIMEOUT (8 * NICAM_SECOND)

static struct nicam_core *new_core(void)
{
	struct nicam_core *core = nicam_map(-1, 0, sizeof(*core));

	if (!core)
		return NULL;
	core->progress.epoll = -1;
	core->progress.timer = -1;
	core->desk = (struct nicam_desk){ -1, { -1, -1 }, NULL };
	core->port.outbox.answered = nicam_calls_answer_nic;
	nicam_heap_start(core);
	nicam_port_clear(&core->port);
	return core;
}

struct nicam_closer {
	struct nicam_closer *next;
	void (*function)(void *context);
	void *context;
};

int nicam_at_close(struct nicam_port *port, void (*function)(void *context), void *context)
{
	struct nicam_closer *closer = malloc(sizeof(*closer));
	struct nicam_core *core = nicam_core_of(port);

	if (!closer)
		return nicam_report(port, -ENOMEM, "no memory for a layer");
	nicam_lock(port);
	*closer = (struct nicam_closer){ core->closers, function, context };
	core->closers = closer;
	nicam_unlock(port);
	return 0;
}

static void run_closers(struct nicam_core *core)
{
	struct nicam_closer *closer;

	while ((closer = core->closers)) {
		core->closers = closer->next;
		closer->function(closer->context);
		free(closer);
	}
}

static void free_core(struct nicam_core *core, bool clean)
{
	nicam_progress_stop(core);
	nicam_desk_close(core);
	run_closers(core);
	nicam_whens_stop(core);
	nicam_mail_stop(core);
	nicam_teams_stop(core);
	nicam_heap_stop(core);
	nicam_port_stop(&core->port);
	nicam_job_end(&core->job, clean);
	nicam_unmap(core, sizeof(*core));
}

static int job_barrier(struct nicam_core *core)
{
	return core->job.ops->barrier(&core->job);
}

static int open_socket(struct nicam_core *core)
{
	core->port.rank = core->job.rank;
	core->port.size = core->job.size;
	return nicam_port_init(&core->port);
}

/* The barriers keep one exchange of descriptors from the next. */
static int share_node(struct nicam_core *core)
{
	struct nicam_port *port = &core->port;
	int error;

	error = nicam_node_join(port) ?: job_barrier(core);
	error = error ?: nicam_port_start(port);
	error = error ?: nicam_segment_add(port, NICAM_TEAM_SEGMENT, NICAM_SEGMENT_UNIT, 1);
	error = error ?: job_barrier(core);
	error = error ?: nicam_segment_share(port, NICAM_TEAM_SEGMENT);
	return error ?: nicam_world_start(core);
}

static void set_contact_timeout(struct nicam_port *port, u64 timeout)
{
	nicam_lock(port);
	port->contact_timeout = nicam_min(timeout, port->settings.timeout);
	nicam_unlock(port);
}

static int join_world(struct nicam_core *core)
{
	struct nicam_team *world = nicam_world(&core->port);
	int error = nicam_desk_open(core) ?: nicam_progress_start(core) ?: job_barrier(core);

	set_contact_timeout(&core->port, START_CONTACT_TIMEOUT);
	error = error ?: nicam_team_connect(world);
	/* A port without a job is starting until its first peer has answered. */
	if (core->port.in_job)
		set_contact_timeout(&core->port, NICAM_NEVER);
	return error ?: nicam_barrier(world);
}

/* error is that of finding the job. */
static int open_core(struct nicam_port **port, struct nicam_core *core, u32 extra_peers, int error)
{
	error = error ?: open_socket(core);
	error = error ?: nicam_board_choose(&core->port);
	error = error ?: nicam_roster_fill(&core->port, &core->job, extra_peers, &core->crowded);
	error = error ?: share_node(core);
	error = error ?: join_world(core);
	if (error)
		free_core(core, false);
	*port = error ? NULL : &core->port;
	return error;
}

static int no_core(struct nicam_port **port)
{
	*port = NULL;
	return nicam_report(NULL, -ENOMEM, "no memory for a port");
}

int nicam_init(struct nicam_port **port)
{
	struct nicam_core *core = new_core();

	if (!core)
		return no_core(port);
	core->port.in_job = true;
	return open_core(port, core, 0, nicam_job_from_launcher(&core->job));
}

int nicam_init_with(struct nicam_port **port, const struct nicam_bootstrap *bootstrap)
{
	struct nicam_core *core = new_core();

	if (!core)
		return no_core(port);
	core->port.in_job = true;
	return open_core(port, core, 0, nicam_job_from_caller(&core->job, bootstrap));
}

int nicam_port_open(struct nicam_port **port, int peers)
{
	struct nicam_core *core = new_core();
	int error = 0;

	if (!core)
		return no_core(port);
	nicam_job_alone(&core->job);
	if (peers < 0 || peers >= NICAM_PEERS_MAX)
		error = nicam_report(NULL, -EINVAL, "a port can have 0 to %d peers, and not %d",
				     NICAM_PEERS_MAX - 1, peers);
	return open_core(port, core, peers, error);
}

int nicam_port_meet_neighbours(struct nicam_port *port)
{
	struct nicam_core *core = nicam_core_of(port);
	bool too_late;

	nicam_lock(port);
	too_late = port->in_job || port->peer_count > 1 || port->node.meets;
	port->node.meets |= !too_late;
	nicam_unlock(port);
	if (too_late)
		return nicam_report(port, -EINVAL,
				    "only a new port without a job can meet neighbours");
	nicam_mail_listen(core);
	return nicam_progress_watch_node(core);
}

/*
 * The last signal of a barrier may be lost, and must then be asked for again.
 * So no rank leaves until the launcher says that all have come through.
 */
int nicam_finalize(struct nicam_port *port)
{
	struct nicam_core *core = nicam_core_of(port);
	int error = nicam_check_caller(port);

	if (error)
		return error;
	error = nicam_barrier(nicam_world(port)) ?: nicam_quiet(port) ?: job_barrier(core);
	free_core(core, !error);
	return error;
}

int nicam_port_close(struct nicam_port *port)
{
	return nicam_finalize(port);
}

void nicam_abort(struct nicam_port *port, int status)
{
	fflush(NULL);
	nicam_job_abort(status);
	_exit(status);
}

static int try_board(struct nicam_core *core, const struct nicam_board *board,
		     struct nicam_reason *reason)
{
	struct nicam_port *port = &core->port;
	int error = board->probe(reason);

	if (error)
		return error;
	nicam_job_alone(&core->job);
	port->board = board;
	error = open_socket(core) ?: nicam_roster_fill(port, &core->job, 1, &core->crowded);
	if (error)
		return nicam_explain(reason, error, "no port can be opened: %s", strerror(-error));
	return nicam_board_try(port, reason);
}

int nicam_board_check(const char *name, char *text, size_t size)
{
	const struct nicam_board *board = nicam_board_find(name);
	struct nicam_reason reason = { "there is no such board" };
	struct nicam_core *core = board ? new_core() : NULL;
	int error = board ? -ENOMEM : -EINVAL;

	if (core) {
		error = try_board(core, board, &reason);
		free_core(core, false);
	}
	if (!error && (!board->advise || !board->advise(&reason)))
		reason.text[0] = '\0';
	snprintf(text, size, "%s", error == -ENOMEM ? strerror(ENOMEM) : reason.text);
	return error;
}
