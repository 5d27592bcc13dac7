// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "port.h"

void nicam_say(const struct nicam_port *port, const char *format, ...)
{
	char host[HOST_NAME_MAX + 1] = "", text[768];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	gethostname(host, sizeof(host) - 1);
	if (port && port->in_job)
		fprintf(stderr, "nicam: rank %u (%s): %s\n", port->rank, host, text);
	else
		fprintf(stderr, "nicam: process %d (%s): %s\n", getpid(), host, text);
}

int nicam_explain(struct nicam_reason *reason, int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reason->text, sizeof(reason->text), format, arguments);
	va_end(arguments);
	return error;
}
