// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <dlfcn.h>

#include "mpi/nicam_mpi.h"
#include "suite.h"

#define TURN_TAG 77

struct calls suite_calls(void)
{
	typeof(&nicam_mpi_calls) count = dlsym(RTLD_DEFAULT, "nicam_mpi_calls");
	static struct calls now;
	struct calls before = now;

	CHECK(count);
	count(&now.taken, &now.passed_on);
	return (struct calls){ now.taken - before.taken, now.passed_on - before.passed_on };
}

void suite_sum(MPI_Comm comm, int salt)
{
	int member, members, sum;

	OK(MPI_Comm_rank(comm, &member));
	OK(MPI_Comm_size(comm, &members));
	member += salt;
	OK(MPI_Allreduce(&member, &sum, 1, MPI_INT, MPI_SUM, comm));
	EQUAL(sum, members * (members - 1) / 2 + members * salt);
}

void suite_await_turn(void)
{
	if (rank)
		OK(MPI_Recv(NULL, 0, MPI_INT, previous, TURN_TAG, WORLD, MPI_STATUS_IGNORE));
}

void suite_pass_turn(void)
{
	if (next)
		OK(MPI_Send(NULL, 0, MPI_INT, next, TURN_TAG, WORLD));
}

static void settle(void)
{
	CALLS(0, 0);
	OK(PMPI_Barrier(WORLD));
}

int main(int argc, char **argv)
{
	int own_rank, ranks, provided;
	MPI_Comm parent;

	suite_list_if_asked(argc, argv);
	if (getenv("NICAM_TEST_ONE_THREAD"))
		OK(MPI_Init(&argc, &argv));
	else
		OK(MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided));
	OK(MPI_Comm_rank(WORLD, &own_rank));
	OK(MPI_Comm_size(WORLD, &ranks));
	OK(MPI_Comm_get_parent(&parent));
	if (parent != MPI_COMM_NULL)
		suite_meet_other_world(parent, 1);
	else
		suite_run(argc, argv, own_rank, ranks, settle);
	return MPI_Finalize();
}
