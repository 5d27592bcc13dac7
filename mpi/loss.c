// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A receive from any source names nobody whom its transport could miss. The job's port knows
 * that no rank may leave, so MPI's progress loop polls it now and then.
 */
#include <stdbool.h>

#include "lifetime.h"
#include "loss.h"
#include "symbol.h"
#include "wait.h"

/* A turn takes nanoseconds on a core of its own, and milliseconds where it yields to others. */
#define TURNS_PER_READING 16
#define POLL_INTERVAL 0.01

/* In which a collective may report the loss, to the handler of its own communicator. */
#define GRACE 0.5

static bool is_told;
static __thread unsigned int turns __attribute__((tls_model("initial-exec")));
static __thread double polled_at, noticed_at;

static int look_for_loss(void)
{
	double now;

	if (++turns % TURNS_PER_READING || __atomic_load_n(&is_told, __ATOMIC_RELAXED))
		return 0;
	now = nicam_mpi_now();
	if (now < polled_at + POLL_INTERVAL)
		return 0;
	polled_at = now;
	if (!nicam_poll(nicam_mpi.port))
		return 0;
	if (!noticed_at)
		noticed_at = now;
	if (now > noticed_at + GRACE && !__atomic_exchange_n(&is_told, true, __ATOMIC_RELAXED))
		PMPI(Comm_call_errhandler)(MPI_COMM_WORLD, MPI_ERR_OTHER);
	return 0;
}

int nicam_mpi_loss_start(void)
{
	return nicam_mpi_join_progress(look_for_loss);
}

int nicam_mpi_loss_tell(void)
{
	nicam_mpi_loss_stop();
	return MPI_ERR_OTHER;
}

void nicam_mpi_loss_stop(void)
{
	__atomic_store_n(&is_told, true, __ATOMIC_RELAXED);
}
