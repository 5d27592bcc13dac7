// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The launcher's side of libnicam/vchan/wiring.h. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "program.h"
#include "wiring.h"

static int fill(int fd, const struct nif *nif, int rank, int input_lock)
{
	const struct nif_node *node = &nif->nodes[rank];
	size_t size = sizeof(struct nicam_wiring) + node->end_count * sizeof(struct nicam_wire);
	struct nicam_wiring *wiring;

	if (ftruncate(fd, size))
		return -1;
	wiring = mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, 0);
	if (wiring == MAP_FAILED)
		return -1;
	wiring->version = NICAM_WIRING_VERSION;
	wiring->node = node->number;
	wiring->input_lock = input_lock;
	wiring->count = node->end_count;
	nif_wires(nif, rank, wiring->wires);
	return munmap(wiring, size);
}

/* Reading or mapping a file sets its time of access, which starts at 0 here. */
static int mark_unread(int fd)
{
	const struct timespec times[2] = { {}, { .tv_nsec = UTIME_OMIT } };

	return futimens(fd, times);
}

bool wiring_was_read(int fd)
{
	struct stat status;

	return fstat(fd, &status) || status.st_atime;
}

int wiring_export(const struct nif *nif, int rank, int input_lock)
{
	int fd = memfd_create("nicam_wiring", 0);

	if (fd < 0)
		return -1;
	if (!fill(fd, nif, rank, input_lock) && !mark_unread(fd) &&
	    !program_export(NICAM_WIRING_VARIABLE, fd))
		return fd;
	close(fd);
	return -1;
}
