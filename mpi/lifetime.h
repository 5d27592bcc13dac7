/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The nicam job that lasts from MPI_Init() to MPI_Finalize(). */
#ifndef NICAM_MPI_LIFETIME_H
#define NICAM_MPI_LIFETIME_H

#include <nicam.h>

/* Written only inside those two calls. */
struct nicam_mpi {
	/* While it is NULL every call is passed on unread, so its handles may be any MPI's. */
	struct nicam_port *port;
	int rank, size; /* In MPI_COMM_WORLD. */
};

extern struct nicam_mpi nicam_mpi;

/* Takes the result of initializing MPI, and returns it. */
int nicam_mpi_start(int error);

#endif
