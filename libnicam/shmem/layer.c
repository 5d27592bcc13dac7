// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "layer.h"

struct nicam_port *nicam_shmem_port;
bool nicam_shmem_is_threaded;

void nicam_shmem_say(const char *format, ...)
{
	va_list arguments;
	char text[512];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (nicam_shmem_port)
		fprintf(stderr, "nicam: PE %d: %s\n", nicam_rank(nicam_shmem_port), text);
	else
		fprintf(stderr, "nicam: %s\n", text);
}

void nicam_shmem_die(void)
{
	nicam_abort(nicam_shmem_port, EXIT_FAILURE);
}

void *nicam_shmem_scratch(size_t count, size_t size)
{
	void *memory = calloc(count ?: 1, size ?: 1);

	if (!memory)
		nicam_shmem_fatal("no memory for %zu times %zu bytes", count, size);
	return memory;
}
