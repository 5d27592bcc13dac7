/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A client of PMIx, which Open MPI's mpirun and srun --mpi=pmix offer. */
#ifndef NICAM_PMIX_H
#define NICAM_PMIX_H

#include "job.h"

/* Joins the job that PMIX_NAMESPACE names. */
int nicam_pmix_start(struct nicam_job *job);

#endif
