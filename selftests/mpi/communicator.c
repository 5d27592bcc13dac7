// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "suite.h"

#define TEAMS 63

/* One rank after another, so a call that waited for the others would hang. */
static void ibarrier_in_turn(MPI_Comm comm, MPI_Request *request)
{
	suite_await_turn();
	OK(MPI_Ibarrier(comm, request));
	suite_pass_turn();
}

static void use_and_free(MPI_Comm *comm)
{
	MPI_Request request;

	ibarrier_in_turn(*comm, &request);
	OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
	suite_sum(*comm, 1);
	OK(MPI_Comm_free(comm));
}

CASE(a_new_communicator_has_a_team_for_its_first_ibarrier)
{
	const int yes = 1, one = 1, no_edges[64] = {};
	MPI_Comm comms[10], *comm = comms;
	MPI_Group group;

	OK(MPI_Comm_group(WORLD, &group));
	OK(MPI_Comm_dup(WORLD, comm++));
	OK(MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, comm++));
	OK(MPI_Comm_split(WORLD, 0, -rank, comm++));
	OK(MPI_Comm_create(WORLD, group, comm++));
	OK(MPI_Comm_create_group(WORLD, group, 9, comm++));
	OK(MPI_Cart_create(WORLD, 1, &size, &yes, 0, comm++));
	OK(MPI_Cart_sub(comm[-1], &yes, comm));
	OK(MPI_Graph_create(WORLD, size, no_edges, no_edges, 0, comm + 1));
	OK(MPI_Dist_graph_create(WORLD, 1, &rank, &one, &next, &one, MPI_INFO_NULL, 0, comm + 2));
	OK(MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, &one, 1, &next, &one, MPI_INFO_NULL,
					  0, comm + 3));
	OK(MPI_Group_free(&group));
	for (int i = 0; i < LENGTH(comms); i++)
		use_and_free(&comms[i]);
	CALLS(2 * LENGTH(comms), 0);
}

CASE(a_communicator_made_without_blocking_gets_its_team_at_a_blocking_call)
{
	MPI_Request request;
	MPI_Comm comm;

	OK(MPI_Comm_idup(WORLD, &comm, &request));
	OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
	ibarrier_in_turn(comm, &request);
	CALLS(0, 1);
	OK(MPI_Barrier(comm));
	OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
	use_and_free(&comm);
	CALLS(3, 0);
}

/* More rounds than there are teams, and MPI hands out the same handle for different groups. */
CASE(freed_communicators_give_back_their_teams_and_handles)
{
	for (int i = 0; i < TEAMS + 7; i++) {
		MPI_Comm comm;
		int members;

		OK(MPI_Comm_split(WORLD, rank == i % (size + 1) ? MPI_UNDEFINED : 0, rank, &comm));
		if (comm == MPI_COMM_NULL)
			continue;
		suite_sum(comm, i);
		OK(MPI_Comm_size(comm, &members));
		OK(MPI_Comm_free(&comm));
		CALLS(members > 1, members == 1);
	}
}

CASE(freeing_waits_for_nobody_and_leaves_a_request_running)
{
	MPI_Request request;
	MPI_Comm comm;
	int sum = 1;

	OK(MPI_Comm_dup(WORLD, &comm));
	suite_await_turn();
	OK(MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm, &request));
	OK(MPI_Comm_free(&comm));
	suite_pass_turn();
	OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
	EQUAL(sum, size);
	CALLS(1, 0);
}

CASE(self_and_intercommunicators_are_passed_on)
{
	MPI_Comm half, inter, merged;
	int others = 1, wanted;

	OK(MPI_Barrier(MPI_COMM_SELF));
	suite_sum(MPI_COMM_SELF, 4);
	OK(MPI_Comm_split(WORLD, rank % 2, 0, &half));
	OK(MPI_Intercomm_create(half, 0, WORLD, !(rank % 2), 0, &inter));
	OK(MPI_Barrier(inter));
	OK(MPI_Allreduce(&(int){ 1 }, &others, 1, MPI_INT, MPI_SUM, inter));
	OK(MPI_Comm_remote_size(inter, &wanted));
	EQUAL(others, wanted);
	CALLS(0, 4);
	OK(MPI_Intercomm_merge(inter, rank % 2, &merged));
	use_and_free(&merged);
	CALLS(2, 0);
	OK(MPI_Comm_free(&inter));
	OK(MPI_Comm_free(&half));
}

/* The last rank stays out of the first ones, so it has room when the others have none. */
CASE(all_members_pass_on_when_one_has_no_team_left, ALONE)
{
	MPI_Comm comms[TEAMS], extra;

	for (int i = 0; i < TEAMS; i++) {
		OK(MPI_Comm_split(WORLD, next ? 0 : MPI_UNDEFINED, 0, &comms[i]));
		if (next)
			suite_sum(comms[i], i);
	}
	CALLS(next ? TEAMS : 0, 0);
	OK(MPI_Comm_dup(WORLD, &extra));
	suite_sum(extra, 0);
	use_and_free(&extra);
	CALLS(0, 3);

	/* MPI_Finalize() gets some that were freed by all, some by one and some by none. */
	for (int i = 0; next && i < (rank ? 10 : 20); i++)
		OK(MPI_Comm_free(&comms[i]));
}

static int sum_at_the_end(MPI_Comm self, int key, void *value, void *extra)
{
	suite_sum(WORLD, 2);
	CALLS(1, 0);
	return MPI_SUCCESS;
}

CASE(a_callback_in_finalize_may_use_collectives, ALONE)
{
	int key;

	OK(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_at_the_end, &key, NULL));
	OK(MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL));
}

void suite_meet_other_world(MPI_Comm inter, int high)
{
	MPI_Comm both;

	OK(MPI_Intercomm_merge(inter, high, &both));
	suite_sum(both, 0);
	CALLS(0, 1);
	suite_sum(WORLD, 0);
	CALLS(1, 0);
	OK(MPI_Comm_free(&both));
	OK(MPI_Comm_disconnect(&inter));
}

CASE(a_communicator_of_two_worlds_is_passed_on, ALONE)
{
	MPI_Comm inter;

	OK(MPI_Comm_spawn(program_invocation_name, MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, WORLD,
			  &inter, MPI_ERRCODES_IGNORE));
	suite_meet_other_world(inter, 0);
}
