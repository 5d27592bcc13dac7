/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A nonblocking collective is a generalized request, which Open MPI's own progress loop completes.
 * So it works in every Wait and Test call, and none of them is wrapped.
 */
#ifndef NICAM_MPI_REQUEST_H
#define NICAM_MPI_REQUEST_H

#include <nicam.h>
#include <sys/queue.h>

#include "symbol.h"

struct nicam_mpi_request {
	struct nicam_request ours;
	MPI_Request handle;
	int error; /* MPI's code. */
	TAILQ_ENTRY(nicam_mpi_request) link;
};

int nicam_mpi_requests_start(void);

/* NULL without memory. MPI frees it with its handle. */
struct nicam_mpi_request *nicam_mpi_request_new(void);

/* error is that of starting the collective. */
void nicam_mpi_request_track(struct nicam_mpi_request *request, int error);

#endif
