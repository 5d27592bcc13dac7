// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Choosing a board. */
#include <strings.h>

#include "port.h"

static const struct nicam_board *const boards[] = {
	&nicam_board_verbs,
	&nicam_board_module,
	&nicam_board_bpf,
	&nicam_board_thread,
};

const struct nicam_board *nicam_board_at(int index)
{
	return index >= 0 && (size_t)index < ARRAY_SIZE(boards) ? boards[index] : NULL;
}

const struct nicam_board *nicam_board_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(boards); i++) {
		if (!strcasecmp(name, boards[i]->name))
			return boards[i];
	}
	return NULL;
}

static int refuse(struct nicam_port *port, int error, const struct nicam_reason *reason)
{
	return nicam_report(port, error, "the %s board cannot work here: %s", port->board->name,
			    reason->text);
}

int nicam_board_choose(struct nicam_port *port)
{
	struct nicam_reason reason;
	int error = 0;

	if (port->settings.board) {
		port->board = port->settings.board;
		error = port->board->probe(&reason);
		return error ? refuse(port, error, &reason) : 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(boards); i++) {
		port->board = boards[i];
		if (port->board->reaches && port->size == 1)
			continue;
		error = port->board->probe(&reason);
		if (!error && port->board->advise)
			error = port->board->advise(&reason);
		if (!error && port->board->reaches)
			port->better_board = port->board;
		else if (!error)
			return 0;
	}
	return refuse(port, error, &reason);
}

int nicam_board_try(struct nicam_port *port, struct nicam_reason *reason)
{
	int error = port->board->open(port, reason);

	if (error) {
		port->board->close(port);
		port->board_data = NULL;
	}
	port->board_open = !error;
	return error;
}

int nicam_board_open(struct nicam_port *port)
{
	struct nicam_reason reason;
	int error;

	error = nicam_board_try(port, &reason);
	if (error && !port->settings.board && port->board != &nicam_board_thread &&
	    !port->board->reaches) {
		port->board = &nicam_board_thread;
		error = nicam_board_try(port, &reason);
	}
	return error ? refuse(port, error, &reason) : 0;
}
