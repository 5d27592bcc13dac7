// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <glob.h>
#include <stdio.h>

#include "../lib/case.h"
#include "holdings.h"

/* Returns how many there were. */
static int print_bpf_objects(const char *path)
{
	FILE *info = fopen(path, "r");
	char line[256], name[32], id[32];
	int count = 0;

	if (!info)
		return 0;
	while (fgets(line, sizeof(line), info)) {
		if (sscanf(line, "%31[a-z_]: %31s", name, id) != 2 ||
		    (strcmp(name, "map_id") != 0 && strcmp(name, "prog_id") != 0 &&
		     strcmp(name, "link_id") != 0))
			continue;
		printf("holds %s %s\n", name, id);
		count++;
	}
	fclose(info);
	return count;
}

void holdings_print(void)
{
	int objects = 0;
	glob_t open;

	OK(glob("/proc/self/fdinfo/*", 0, NULL, &open));
	for (size_t i = 0; i < open.gl_pathc; i++)
		objects += print_bpf_objects(open.gl_pathv[i]);
	/* Senders have a bound of their own. */
	printf("rank %d has %zu descriptors on %s\n", rank, open.gl_pathc - suite_senders(),
	       objects ? "bpf" : "thread");
	globfree(&open);
}
