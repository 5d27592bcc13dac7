/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* MPI's types and operations, as the firmware's. */
#ifndef NICAM_MPI_REDUCTION_H
#define NICAM_MPI_REDUCTION_H

#include <nicam.h>
#include <stdbool.h>

#include "symbol.h"

struct nicam_mpi_reduction {
	const void *from;
	void *to;
	size_t count, width;
	enum nicam_type type;
	enum nicam_reduction op;
	bool logical;
};

void nicam_mpi_reductions_start(void);

/*
 * False if the call is for MPI. With a predefined operation the standard has all ranks give the
 * same count and type, so in a correct program they all get the same answer.
 */
bool nicam_mpi_reduction_plan(struct nicam_mpi_reduction *plan, const void *from, void *to,
			      int count, MPI_Datatype type, MPI_Op op);

int nicam_mpi_reduction_run(const struct nicam_mpi_reduction *plan, struct nicam_team *team,
			    struct nicam_request *request);

#endif
