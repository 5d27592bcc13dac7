// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "port.h"

#define DEFAULT_TIMEOUT_S 60
#define LONGEST_TIMEOUT_S 1000000

/* Copies a variable without its white space. False if nothing is left. */
static bool read_variable(const char *name, char *value, size_t size)
{
	const char *text = getenv(name);
	size_t length = 0;

	for (; text && *text && length < size - 1; text++) {
		if (!isspace((unsigned char)*text))
			value[length++] = *text;
		else if (length && isalnum((unsigned char)value[length - 1]) &&
			 isalnum((unsigned char)text[1]))
			value[length++] = ',';
	}
	value[length] = '\0';
	return length;
}

static int read_board(struct nicam_port *port)
{
	char value[64];

	if (!read_variable("NICAM_BOARD", value, sizeof(value)) || !strcasecmp(value, "auto"))
		return 0;
	port->settings.board = nicam_board_find(value);
	if (port->settings.board)
		return 0;
	return nicam_report(port, -EINVAL,
			    "NICAM_BOARD is \"%s\"; use auto, verbs, module, bpf or thread",
			    getenv("NICAM_BOARD"));
}

static int read_ports(struct nicam_port *port)
{
	unsigned long first, last;
	char value[64], *end;

	if (!read_variable("NICAM_PORTS", value, sizeof(value)))
		return 0;
	first = strtoul(value, &end, 10);
	last = *end == '-' || *end == ':' ? strtoul(end + 1, &end, 10) : first;
	if (*end || !first || first > last || last > UINT16_MAX)
		return nicam_report(
			port, -EINVAL,
			"NICAM_PORTS is \"%s\"; give a range of UDP ports, such as 41000-41255",
			getenv("NICAM_PORTS"));
	port->settings.first_port = first;
	port->settings.last_port = last;
	return 0;
}

static int read_timeout(struct nicam_port *port)
{
	unsigned long seconds = DEFAULT_TIMEOUT_S;
	char value[64], *end;

	if (read_variable("NICAM_TIMEOUT", value, sizeof(value))) {
		seconds = strtoul(value, &end, 10);
		if (*end || !seconds || seconds > LONGEST_TIMEOUT_S)
			return nicam_report(
				port, -EINVAL,
				"NICAM_TIMEOUT is \"%s\"; give whole seconds, from 1 to %d",
				getenv("NICAM_TIMEOUT"), LONGEST_TIMEOUT_S);
	}
	port->settings.timeout = seconds * NICAM_SECOND;
	return 0;
}

int nicam_settings_read(struct nicam_port *port)
{
	read_variable("NICAM_IFACE", port->settings.interfaces, sizeof(port->settings.interfaces));
	return read_board(port) ?: read_ports(port) ?: read_timeout(port);
}

bool nicam_settings_allow(const struct nicam_settings *settings, const char *interface)
{
	const char *name = settings->interfaces;

	if (!*name)
		return true;
	while (*name) {
		size_t length = strcspn(name, ",");

		if (length == strlen(interface) && !strncmp(name, interface, length))
			return true;
		name += length + (name[length] == ',');
	}
	return false;
}
