// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <pthread.h>
#include <stdlib.h>

#include "lifetime.h"
#include "loss.h"
#include "request.h"

static struct {
	pthread_mutex_t lock;
	TAILQ_HEAD(, nicam_mpi_request) list;
	int count; /* Also read without the lock, in every turn of MPI's progress loop. */
} active = { PTHREAD_MUTEX_INITIALIZER, TAILQ_HEAD_INITIALIZER(active.list), 0 };

static int query(void *state, MPI_Status *status)
{
	const struct nicam_mpi_request *request = state;

	status->MPI_SOURCE = MPI_ANY_SOURCE;
	status->MPI_TAG = MPI_ANY_TAG;
	status->MPI_ERROR = request->error;
	PMPI(Status_set_cancelled)(status, 0);
	PMPI(Status_set_elements)(status, MPI_BYTE, 0);
	return request->error;
}

static int release(void *state)
{
	free(state);
	return MPI_SUCCESS;
}

/* The standard does not let a collective be cancelled. */
static int cancel(void *state, int complete)
{
	return MPI_ERR_REQUEST;
}

struct nicam_mpi_request *nicam_mpi_request_new(void)
{
	struct nicam_mpi_request *request = calloc(1, sizeof(*request));

	if (request && !PMPI(Grequest_start)(query, release, cancel, request, &request->handle))
		return request;
	free(request);
	return NULL;
}

/* Another thread's wait may free the request from here on. */
static void complete(struct nicam_mpi_request *request, int state)
{
	request->error = state < 0 ? nicam_mpi_loss_tell() : MPI_SUCCESS;
	PMPI(Grequest_complete)(request->handle);
}

static int is_pending(const struct nicam_mpi_request *request)
{
	return __atomic_load_n(&request->ours.pending, __ATOMIC_RELAXED);
}

void nicam_mpi_request_track(struct nicam_mpi_request *request, int error)
{
	if (error || !is_pending(request)) {
		complete(request, error ?: nicam_test(nicam_mpi.port, &request->ours));
		return;
	}
	pthread_mutex_lock(&active.lock);
	TAILQ_INSERT_TAIL(&active.list, request, link);
	__atomic_store_n(&active.count, active.count + 1, __ATOMIC_RELAXED);
	pthread_mutex_unlock(&active.lock);
}

static int complete_finished(void)
{
	struct nicam_mpi_request *request, *next;
	int completed = 0;

	if (!__atomic_load_n(&active.count, __ATOMIC_RELAXED) || !nicam_mpi.port)
		return 0;
	/* One poll serves every request. It may yield, so it is outside the lock. */
	nicam_poll(nicam_mpi.port);
	if (pthread_mutex_trylock(&active.lock))
		return 0;
	for (request = TAILQ_FIRST(&active.list); request; request = next) {
		next = TAILQ_NEXT(request, link);
		if (is_pending(request))
			continue;
		TAILQ_REMOVE(&active.list, request, link);
		complete(request, nicam_test(nicam_mpi.port, &request->ours));
		completed++;
	}
	__atomic_store_n(&active.count, active.count - completed, __ATOMIC_RELAXED);
	pthread_mutex_unlock(&active.lock);
	return completed;
}

int nicam_mpi_requests_start(void)
{
	return nicam_mpi_join_progress(complete_finished);
}
