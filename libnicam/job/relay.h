/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * One PMI-1 connection for two clients: us and an MPI library. A launcher hangs up at the first
 * finalize, and Slurm ignores a second init. So a thread takes the launcher's place at MPI's
 * descriptor, and passes on everything but the later init and the earlier finalize.
 */
#ifndef NICAM_RELAY_H
#define NICAM_RELAY_H

#include <stdbool.h>

/* Once in a process. Gives the descriptor for our requests, and the launcher's own. */
int nicam_relay_start(int mpi_fd, bool mpi_is_running, int *own_fd, int *launcher_fd);

#endif
