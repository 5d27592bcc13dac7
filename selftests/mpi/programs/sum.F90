! SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
! The collectives of sum.c, so that the two can share a job. BINDING is mpi or mpi_f08.
program sums
  use BINDING
  implicit none
#ifdef F08
  type(MPI_Comm) :: comm
  type(MPI_Request) :: request
#else
  integer :: comm, request
#endif
  integer, asynchronous :: total
  integer :: error, provided

#ifdef F08
  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
#else
  call MPI_Init(error)
#endif
  call MPI_Comm_dup(MPI_COMM_WORLD, comm, error)
  call MPI_Barrier(comm, error)
  call MPI_Ibarrier(comm, request, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  total = 1
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, comm, error)
  if (error /= MPI_SUCCESS) error stop
  call MPI_Iallreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_MAX, comm, request, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  print '(a, i0)', 'sum ', total
  call MPI_Finalize(error)
end program
