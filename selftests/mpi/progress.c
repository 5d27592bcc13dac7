// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* MPI moves while nicam waits, and nicam while MPI does. */
#include "suite.h"

/* More than any transport sends eagerly, or a socket holds. */
#define LARGE (16 << 20)

CASE(nobody_leaves_a_barrier_before_all_have_entered)
{
	double entered, left;

	suite_await_turn();
	suite_pass_turn();
	entered = suite_now();
	OK(MPI_Barrier(WORLD));
	left = suite_now();
	OK(PMPI_Allreduce(MPI_IN_PLACE, &entered, 1, MPI_DOUBLE, MPI_MAX, WORLD));
	CHECK(left >= entered);
	CALLS(1, 0);
}

/* From rank 0 to the last rank, which is on another node if there is one. */
static char *start_large_message(MPI_Request *request)
{
	char *data = suite_buffer(LARGE);

	*request = MPI_REQUEST_NULL;
	if (!rank) {
		suite_fill(data, LARGE, 1);
		OK(MPI_Isend(data, LARGE, MPI_BYTE, size - 1, 0, WORLD, request));
	} else if (!next) {
		OK(MPI_Irecv(data, LARGE, MPI_BYTE, 0, 0, WORLD, request));
	}
	return data;
}

CASE(a_large_send_finishes_while_its_sender_is_in_a_barrier)
{
	MPI_Request request;
	char *data = start_large_message(&request);

	if (rank)
		OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
	OK(MPI_Barrier(WORLD));
	OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
	CHECK(next || suite_matches(data, LARGE, 1));
	CALLS(1, 0);
}

CASE(a_large_receive_finishes_while_its_receiver_is_in_an_allreduce)
{
	MPI_Request request;
	char *data = start_large_message(&request);

	if (!rank)
		OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
	suite_sum(WORLD, 0);
	OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
	CHECK(next || suite_matches(data, LARGE, 1));
	CALLS(1, 0);
}

/* Rank 0 watches its buffer, because any Wait or Test call would move the message itself. */
CASE(a_receive_finishes_during_collectives_that_never_wait)
{
	const int most = 50000;
	MPI_Request message, *barriers = suite_buffer(most * sizeof(MPI_Request));
	uint64_t word = rank;
	int calls = 0;

	if (!rank)
		OK(MPI_Irecv(&word, 1, MPI_UINT64_T, 1, 0, WORLD, &message));
	suite_await_turn();
	suite_pass_turn();
	if (rank == 1)
		OK(MPI_Send(&word, 1, MPI_UINT64_T, 0, 0, WORLD));
	for (; !suite_read(&word); suite_nap()) {
		CHECK(calls < most);
		OK(MPI_Ibarrier(WORLD, &barriers[calls++]));
	}
	OK(MPI_Bcast(&calls, 1, MPI_INT, 0, WORLD));
	for (int i = 0; rank && i < calls; i++)
		OK(MPI_Ibarrier(WORLD, &barriers[i]));
	OK(MPI_Waitall(calls, barriers, MPI_STATUSES_IGNORE));
	if (!rank)
		OK(MPI_Wait(&message, MPI_STATUS_IGNORE));
	CALLS(calls, 0);
}

CASE(an_ibarrier_completes_for_others_while_a_rank_is_in_a_receive)
{
	MPI_Request request;

	OK(MPI_Ibarrier(WORLD, &request));
	suite_await_turn();
	OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
	suite_pass_turn();
	CALLS(1, 0);
}

CASE(a_collective_of_mpis_finishes_during_a_barrier)
{
	MPI_Request request;
	int value = rank ? 0 : 5;

	OK(MPI_Ibcast(&value, 1, MPI_INT, 0, WORLD, &request));
	if (!next)
		OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
	OK(MPI_Barrier(WORLD));
	OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
	EQUAL(value, 5);
	CALLS(1, 0);
}
