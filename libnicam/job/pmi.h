/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A client of PMI-1, the line protocol of MPICH's mpiexec, srun --mpi=pmi2 and nicam_run. */
#ifndef NICAM_PMI_H
#define NICAM_PMI_H

#include "job.h"

#define NICAM_PMI_LINE_BYTES 2048
#define NICAM_PMI_VALUE_BYTES 1024

/* How the name of nicam_run's key space starts. */
#define NICAM_PMI_OWN_SPACE "nicam_run"

/* Whether PMI_FD names a socket. */
bool nicam_pmi_is_open(void);

/* Writes all of the text. */
int nicam_pmi_send(int fd, const char *text);

/* Joins the job that PMI_FD offers. */
int nicam_pmi_start(struct nicam_job *job);

#endif
