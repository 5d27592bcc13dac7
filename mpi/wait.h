/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Waiting for nicam without stopping MPI. */
#ifndef NICAM_MPI_WAIT_H
#define NICAM_MPI_WAIT_H

#include <nicam.h>

/* In seconds. */
double nicam_mpi_now(void);

/* Returns the request's status. */
int nicam_mpi_wait(struct nicam_request *request);

#endif
