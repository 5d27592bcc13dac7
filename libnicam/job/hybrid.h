/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What an MPI library in this process is doing. It shares our connection to the launcher. */
#ifndef NICAM_HYBRID_H
#define NICAM_HYBRID_H

enum nicam_mpi_state {
	NICAM_MPI_ABSENT,
	NICAM_MPI_LOADED,
	NICAM_MPI_RUNNING,
	NICAM_MPI_FINALIZED
};

enum nicam_mpi_state nicam_mpi_state(void);

#endif
