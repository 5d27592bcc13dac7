/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What libnicam-mpi.so offers besides MPI's own calls. */
#ifndef NICAM_MPI_H
#define NICAM_MPI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Counts this process's barriers and allreduces so far: those that nicam ran, and MPI's. */
__attribute__((visibility("default"))) void nicam_mpi_calls(uint64_t *taken, uint64_t *passed_on);

#ifdef __cplusplus
}
#endif

#endif
