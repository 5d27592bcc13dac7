// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <pthread.h>

#include "suite.h"

enum {
	BARRIER,
	RECEIVE,
	NOTHING,
	SUM,
	SEND,
	REQUESTS
};

enum call {
	WAIT,
	WAITALL,
	WAITANY,
	WAITSOME,
	TEST,
	TESTALL,
	TESTANY,
	TESTSOME,
	GET_STATUS,
	COMPLETION_CALLS
};

/* Makes the call once. Those that take one request get the one at first. */
static void try_to_complete(enum call call, MPI_Request *requests, int first)
{
	MPI_Status statuses[REQUESTS];
	int indices[REQUESTS], done;

	switch (call) {
	case WAIT:
		OK(MPI_Wait(&requests[first], statuses));
		break;
	case WAITALL:
		OK(MPI_Waitall(REQUESTS, requests, statuses));
		EQUAL(statuses[RECEIVE].MPI_SOURCE, previous);
		OK(MPI_Test_cancelled(&statuses[BARRIER], &done));
		EQUAL(done, 0);
		break;
	case WAITANY:
		OK(MPI_Waitany(REQUESTS, requests, indices, statuses));
		break;
	case WAITSOME:
		OK(MPI_Waitsome(REQUESTS, requests, &done, indices, MPI_STATUSES_IGNORE));
		break;
	case TEST:
		OK(MPI_Test(&requests[first], &done, MPI_STATUS_IGNORE));
		break;
	case TESTALL:
		OK(MPI_Testall(REQUESTS, requests, &done, MPI_STATUSES_IGNORE));
		break;
	case TESTANY:
		OK(MPI_Testany(REQUESTS, requests, indices, &done, statuses));
		break;
	case TESTSOME:
		OK(MPI_Testsome(REQUESTS, requests, &done, indices, statuses));
		break;
	default:
		OK(MPI_Request_get_status(requests[first], &done, statuses));
		if (done)
			OK(MPI_Wait(&requests[first], MPI_STATUS_IGNORE));
	}
}

/* Each rank starts only after the one before has seen its own requests incomplete. */
static void complete_mixed_requests(enum call call)
{
	int one = 1, sum = 0, received = -1, done;
	double deadline = suite_now() + 20;
	MPI_Request requests[REQUESTS];

	suite_await_turn();
	requests[NOTHING] = MPI_REQUEST_NULL;
	OK(MPI_Ibarrier(WORLD, &requests[BARRIER]));
	OK(MPI_Irecv(&received, 1, MPI_INT, previous, 0, WORLD, &requests[RECEIVE]));
	OK(MPI_Iallreduce(&one, &sum, 1, MPI_INT, MPI_SUM, WORLD, &requests[SUM]));
	OK(MPI_Isend(&rank, 1, MPI_INT, next, 0, WORLD, &requests[SEND]));
	OK(MPI_Request_get_status(requests[BARRIER], &done, MPI_STATUS_IGNORE));
	CHECK(!done || !next);
	suite_pass_turn();
	for (int first = 0; first < REQUESTS; first++) {
		while (requests[first] != MPI_REQUEST_NULL) {
			CHECK(suite_now() < deadline);
			try_to_complete(call, requests, first);
		}
	}
	EQUAL(sum, size);
	EQUAL(received, previous);
	CALLS(2, 0);
}

CASE(every_wait_and_test_call_completes_requests_mixed_with_mpis)
{
	for (int call = 0; call < COMPLETION_CALLS; call++)
		complete_mixed_requests(call);
}

CASE(many_requests_complete_in_any_order)
{
	MPI_Request requests[200];
	int sums[LENGTH(requests)];

	for (int i = 0; i < LENGTH(requests); i++) {
		sums[i] = i;
		OK(MPI_Iallreduce(MPI_IN_PLACE, &sums[i], 1, MPI_INT, MPI_SUM, WORLD,
				  &requests[i]));
	}
	suite_sum(WORLD, 3);
	for (int i = LENGTH(requests) - 1; i >= 0; i--) {
		OK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
		EQUAL(sums[i], i * size);
	}
	CALLS(LENGTH(requests) + 1, 0);
}

#define THREADS 3
#define ROUNDS 20

struct worker {
	pthread_t thread;
	MPI_Comm comm;
	MPI_Request request;
	int salt;
};

static void *work(void *argument)
{
	struct worker *worker = argument;
	MPI_Comm own;

	OK(MPI_Wait(&worker->request, MPI_STATUS_IGNORE));
	OK(MPI_Comm_dup(worker->comm, &own));
	for (int i = 0; i < ROUNDS; i++) {
		OK(MPI_Ibarrier(own, &worker->request));
		suite_sum(worker->comm, worker->salt + i);
		OK(MPI_Wait(&worker->request, MPI_STATUS_IGNORE));
	}
	OK(MPI_Comm_free(&own));
	OK(MPI_Comm_free(&worker->comm));
	return NULL;
}

CASE(threads_run_collectives_at_once_and_complete_anothers_request, ALONE)
{
	struct worker workers[THREADS];

	for (int i = 0; i < THREADS; i++) {
		workers[i].salt = 1000 * i;
		OK(MPI_Comm_dup(WORLD, &workers[i].comm));
		OK(MPI_Ibarrier(WORLD, &workers[i].request));
		OK(pthread_create(&workers[i].thread, NULL, work, &workers[i]));
	}
	for (int i = 0; i < THREADS; i++)
		OK(pthread_join(workers[i].thread, NULL));
	CALLS(THREADS * (1 + 2 * ROUNDS), 0);
}
