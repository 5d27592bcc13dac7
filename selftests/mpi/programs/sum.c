// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* For any MPI. With -DPLUGIN it is a library, as an interpreter's extension is. */
#include <mpi.h>
#include <stdio.h>

#ifdef PLUGIN
#define main plugin_main
#endif

int main(void)
{
	MPI_Request request;
	MPI_Comm comm;
	int sum = 1;

	MPI_Init(NULL, NULL);
	MPI_Comm_dup(MPI_COMM_WORLD, &comm);
	MPI_Barrier(comm);
	MPI_Ibarrier(comm, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
	MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_MAX, comm, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	printf("sum %d\n", sum);
	return MPI_Finalize();
}
