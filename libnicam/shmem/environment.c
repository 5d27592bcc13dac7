// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The SHMEM_* variables. */
#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>

#include "environment.h"
#include "layer.h"
#include "symmetric.h"

#define SETTING(name) (getenv("SHMEM_" name) ?: getenv("SMA_" name))

static const char info[] =
	"SHMEM_VERSION         if set, print the library's version at start-up\n"
	"SHMEM_INFO            if set, print this text\n"
	"SHMEM_SYMMETRIC_SIZE  bytes, with k, m, g or t; only checked, since the heap grows on demand\n"
	"SHMEM_DEBUG           if set, each PE says where and how it runs\n"
	"See nicam(7) for NICAM_BOARD and the other settings.\n";

/* The standard ignores what follows a factor. */
static bool is_size(const char *text)
{
	regex_t size;
	bool matches;

	if (regcomp(&size, "^\\s*([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?\\s*([kmgt]|$)",
		    REG_EXTENDED | REG_ICASE | REG_NOSUB))
		return false;
	matches = !regexec(&size, text, 0, NULL, 0);
	regfree(&size);
	return matches;
}

int nicam_shmem_environment_check(void)
{
	const char *size = SETTING("SYMMETRIC_SIZE");

	if (!size || !*size || is_size(size))
		return 0;
	nicam_shmem_say("SHMEM_SYMMETRIC_SIZE is \"%s\"; give a number of bytes, such as 3.5m",
			size);
	return -EINVAL;
}

void nicam_shmem_environment_print(void)
{
	struct nicam_port *port = the_port();

	if (!nicam_rank(port) && (SETTING("VERSION") || SETTING("INFO"))) {
		printf("nicam %s, OpenSHMEM %d.%d\n%s", nicam_version(), SHMEM_MAJOR_VERSION,
		       SHMEM_MINOR_VERSION, SETTING("INFO") ? info : "");
		fflush(stdout);
	}
	if (SETTING("DEBUG"))
		nicam_shmem_say("one of %d, on node %d of %d, with board %s; globals start at %p",
				nicam_size(port), nicam_node_of(port, nicam_rank(port)),
				nicam_nodes(port), nicam_board(port), nicam_shmem_globals.base);
}
