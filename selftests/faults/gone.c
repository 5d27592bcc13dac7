// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Reads the lines of holdings.h, and waits until the kernel has freed each of those objects. */
#include <linux/bpf.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../lib/case.h"

/* Unlike a descriptor, a search keeps nothing alive. */
static bool exists(int command, uint32_t id)
{
	union bpf_attr search;

	memset(&search, 0, sizeof(search));
	search.start_id = id - 1;
	if (!syscall(SYS_bpf, command, &search, sizeof(search)))
		return search.next_id == id;
	EQUAL(errno, ENOENT);
	return false;
}

int main(void)
{
	char kind[32], id[32];

	while (scanf(" holds %31s %31s", kind, id) == 2) {
		int command = !strcmp(kind, "map_id")  ? BPF_MAP_GET_NEXT_ID :
			      !strcmp(kind, "prog_id") ? BPF_PROG_GET_NEXT_ID :
							 BPF_LINK_GET_NEXT_ID;

		EVENTUALLY(!exists(command, strtoul(id, NULL, 10)));
	}
	CHECK(feof(stdin));
	return EXIT_SUCCESS;
}
