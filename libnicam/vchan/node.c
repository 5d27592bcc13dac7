// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A node's place in its network information file. */
#define NICAM_VCHAN_LIBRARY
#include <nicam/vchan.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../csp/failure.h"
#include "input.h"
#include "remote.h"

static int node = 1;
static bool has_file;
static struct nicam_ends ends;

static struct nicam_wiring *read_wiring(const char *descriptor)
{
	int fd = (int)strtol(descriptor, NULL, 10);
	struct nicam_wiring *wiring = NULL;
	struct stat status;

	if (!fstat(fd, &status) && (size_t)status.st_size >= sizeof(*wiring))
		wiring = malloc(status.st_size);
	if (!wiring || pread(fd, wiring, status.st_size, 0) != status.st_size ||
	    wiring->version != NICAM_WIRING_VERSION ||
	    status.st_size - sizeof(*wiring) != wiring->count * sizeof(struct nicam_wire))
		nicam_fail("%s does not come from this version's nicam_run --nif",
			   NICAM_WIRING_VARIABLE);
	close(fd);
	return wiring;
}

static void start(void)
{
	const char *descriptor = getenv(NICAM_WIRING_VARIABLE);
	struct nicam_wiring *wiring;

	if (!descriptor)
		return;
	wiring = read_wiring(descriptor);
	/* A program that this one starts is no node. */
	unsetenv(NICAM_WIRING_VARIABLE);
	has_file = true;
	node = wiring->node;
	nicam_failure_name_node(node);
	setlinebuf(stdout);
	if (wiring->input_lock >= 0)
		nicam_input_share(wiring->input_lock);
	nicam_ends_make(&ends, wiring, &nicam_remote_kind);
	free(wiring);
	if (ends.count)
		nicam_remote_join(&ends);
}

int nicam_node_number(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start);
	return node;
}

struct nicam_channel *nicam_vchan(int handle)
{
	struct nicam_vchan_end *end;

	nicam_node_number();
	if (handle < NICAM_HANDLE_MIN || handle > NICAM_HANDLE_MAX)
		nicam_fail("there is no handle %d: they go from %d to %d", handle, NICAM_HANDLE_MIN,
			   NICAM_HANDLE_MAX);
	if (!has_file)
		nicam_fail("handle %d is not wired: start the program with nicam_run --nif FILE",
			   handle);
	end = nicam_end_find(&ends, handle);
	if (!end)
		nicam_fail("handle %d is not wired: the file has no channel with an end %d[%d]",
			   handle, node, handle);
	if (__atomic_exchange_n(&end->is_open, true, __ATOMIC_RELAXED))
		nicam_fail("handle %d is opened twice", handle);
	return (struct nicam_channel *)&end->channel;
}

int nicam_vchan_handle(struct nicam_channel *channel)
{
	size_t offset = (uintptr_t)channel - (uintptr_t)ends.all;

	return offset < ends.count * sizeof(*ends.all) ?
		       ends.all[offset / sizeof(*ends.all)].wire.handle :
		       0;
}
