/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Messages, and the counts that NICAM_MPI_REPORT prints. */
#ifndef NICAM_MPI_REPORT_H
#define NICAM_MPI_REPORT_H

#include <stdbool.h>

enum nicam_mpi_call {
	NICAM_MPI_BARRIER,
	NICAM_MPI_IBARRIER,
	NICAM_MPI_ALLREDUCE,
	NICAM_MPI_IALLREDUCE,
	NICAM_MPI_CALLS
};

void nicam_mpi_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
void nicam_mpi_count(enum nicam_mpi_call call, bool taken);
void nicam_mpi_report_if_asked(void);

#endif
