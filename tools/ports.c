// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Live ports, from the "nicam-" lines that the driver adds to /proc/PID/fdinfo. */
#include <err.h>
#include <glob.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ports.h"

#define DEVICE "/dev/nicam"
#define PREFIX "nicam-"

static int compare_ids(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* A port has several descriptors after a fork() or a dup(). */
static bool is_new(void **seen, const char *id)
{
	char *copy;

	if (tfind(id, seen, compare_ids))
		return false;
	copy = strdup(id);
	if (!copy || !tsearch(copy, seen, compare_ids))
		err(EXIT_FAILURE, "cannot list the ports");
	return true;
}

static void print_port(FILE *info, long pid, bool json, void **seen)
{
	char line[128], name[64], value[32];
	bool begun = false;

	while (fgets(line, sizeof(line), info)) {
		if (sscanf(line, PREFIX "%63[a-z_]: %31[0-9]", name, value) != 2)
			continue;
		if (begun)
			printf(json ? ", \"%s\": %s" : "  %-17s %s\n", name, value);
		else if (is_new(seen, value))
			printf(json ? "{\"board\": \"module\", \"port\": %s, \"pid\": %ld" :
				      "\nport %s of the driver, in process %ld\n",
			       value, pid);
		else
			return;
		begun = true;
	}
	if (begun && json)
		puts("}");
}

/* Processes come and go meanwhile, and others' are closed to us. Neither is an error. */
void ports_print(bool json)
{
	void *seen = NULL;
	glob_t links;

	if (access(DEVICE, F_OK) || glob("/proc/[0-9]*/fd/*", 0, NULL, &links))
		return;
	for (size_t i = 0; i < links.gl_pathc; i++) {
		const char *link = links.gl_pathv[i];
		long pid = strtol(link + strlen("/proc/"), NULL, 10);
		char target[sizeof(DEVICE) + 1] = "", path[64];
		FILE *info;

		if (readlink(link, target, sizeof(DEVICE)) < 0 || strcmp(target, DEVICE) != 0)
			continue;
		snprintf(path, sizeof(path), "/proc/%ld/fdinfo%s", pid, strrchr(link, '/'));
		info = fopen(path, "re");
		if (!info)
			continue;
		print_port(info, pid, json, &seen);
		fclose(info);
	}
	tdestroy(seen, free);
	globfree(&links);
}
