/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Which communicators have a team. An attribute holds the answer, and so goes with its handle. */
#ifndef NICAM_MPI_COMMUNICATOR_H
#define NICAM_MPI_COMMUNICATOR_H

#include <stdbool.h>

#include "team.h"

/* For an attribute that a duplicate does not inherit. */
int nicam_mpi_new_key(MPI_Comm_delete_attr_function *deleted);

void nicam_mpi_communicators_start(void);

/*
 * For a collective of comm, in which every member gets a team or every member gets NULL. Only one
 * that may block can form the team.
 */
struct nicam_mpi_team *nicam_mpi_team_of(MPI_Comm comm, bool may_block);

/* Follows a blocking call that makes a communicator, whose result it takes and returns. */
int nicam_mpi_adopt(int error, const MPI_Comm *made);

#endif
