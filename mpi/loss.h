/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Telling the program of a lost peer, whichever of MPI's calls it waits in. */
#ifndef NICAM_MPI_LOSS_H
#define NICAM_MPI_LOSS_H

int nicam_mpi_loss_start(void);

/* For a collective that has failed. Returns the error class to give the program. */
int nicam_mpi_loss_tell(void);

/* Before the port closes. */
void nicam_mpi_loss_stop(void);

#endif
