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

#define UNWRAP(...) __VA_ARGS__

/*
 * Those calls, in one table since ranks may make a communicator in different languages: the
 * names in C and Fortran, the inputs' count, and the inputs after the first, twice.
 */
/* clang-format off */
#define NICAM_MPI_CONSTRUCTORS(X) \
	X(Comm_dup, comm_dup, 1, (), ()) \
	X(Comm_dup_with_info, comm_dup_with_info, 2, (MPI_Info info,), (info,)) \
	X(Comm_create, comm_create, 2, (MPI_Group group,), (group,)) \
	X(Comm_create_group, comm_create_group, 3, (MPI_Group group, int tag,), \
	  (group, tag,)) \
	X(Comm_split, comm_split, 3, (int color, int key,), (color, key,)) \
	X(Comm_split_type, comm_split_type, 4, (int type, int key, MPI_Info info,), \
	  (type, key, info,)) \
	X(Intercomm_merge, intercomm_merge, 2, (int high,), (high,)) \
	X(Cart_create, cart_create, 5, \
	  (int count, const int sizes[], const int periods[], int reorder,), \
	  (count, sizes, periods, reorder,)) \
	X(Cart_sub, cart_sub, 2, (const int kept[],), (kept,)) \
	X(Graph_create, graph_create, 5, \
	  (int count, const int ends[], const int edges[], int reorder,), \
	  (count, ends, edges, reorder,)) \
	X(Dist_graph_create, dist_graph_create, 8, \
	  (int count, const int from[], const int degrees[], const int to[], const int weights[], \
	   MPI_Info info, int reorder,), \
	  (count, from, degrees, to, weights, info, reorder,)) \
	X(Dist_graph_create_adjacent, dist_graph_create_adjacent, 9, \
	  (int ins, const int from[], const int in_weights[], int outs, const int to[], \
	   const int out_weights[], MPI_Info info, int reorder,), \
	  (ins, from, in_weights, outs, to, out_weights, info, reorder,))
/* clang-format on */

#endif
