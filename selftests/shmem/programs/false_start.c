// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* With an argument it is no PE, and meets the others' start with a barrier, so that it fails. */
#include <nicam.h>
#include <shmem.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct nicam_port *port;

	if (argc > 1 && !nicam_init(&port) && nicam_barrier(nicam_world(port)))
		pause();
	for (int try = 0; try < 2; try++)
		puts(shmem_init_thread(SHMEM_THREAD_SINGLE, NULL) ? "failed" : "started");
	return 3;
}
