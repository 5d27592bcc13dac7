// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Open MPI's Fortran bindings bypass the C calls, so they are wrapped too. NAME_ serves mpif.h and
 * the mpi module. NAME_f08_ serves mpi_f08, where a handle is laid out the same but the error
 * argument may be absent.
 */
#include "communicator.h"
#include "lifetime.h"
#include "report.h"

/* result is an expression, in which ORIGINAL() makes the call that this one hides. */
#define BINDING(symbol, parameters, result)                                                    \
	__attribute__((visibility("default"))) void symbol(UNWRAP parameters MPI_Fint *error); \
	void symbol(UNWRAP parameters MPI_Fint *error)                                         \
	{                                                                                      \
		typeof(&symbol) original = SYMBOL_IN(RTLD_NEXT, #symbol);                      \
		MPI_Fint status = MPI_SUCCESS;                                                 \
                                                                                               \
		status = result;                                                               \
		if (error)                                                                     \
			*error = status;                                                       \
	}
#define ORIGINAL(...) (original(__VA_ARGS__ & status), status)

#define BINDINGS(name, parameters, result)         \
	BINDING(mpi_##name##_, parameters, result) \
	BINDING(mpi_##name##_f08_, parameters, result)

static int barrier(const MPI_Fint *comm, MPI_Fint *request)
{
	MPI_Request handle;
	int error;

	if (!request)
		return MPI_Barrier(PMPI(Comm_f2c)(*comm));
	error = MPI_Ibarrier(PMPI(Comm_f2c)(*comm), &handle);
	if (!error)
		*request = PMPI(Request_c2f)(handle);
	return error;
}

/* Fortran's constants for buffers are the addresses of common blocks. */
static void *buffer(void *address)
{
	if (address == SYMBOL("mpi_fortran_in_place_"))
		return MPI_IN_PLACE;
	return address == SYMBOL("mpi_fortran_bottom_") ? MPI_BOTTOM : address;
}

static int allreduce(void *from, void *to, const MPI_Fint *count, const MPI_Fint *type,
		     const MPI_Fint *op, const MPI_Fint *comm, MPI_Fint *request)
{
	MPI_Datatype c_type = PMPI(Type_f2c)(*type);
	MPI_Comm c_comm = PMPI(Comm_f2c)(*comm);
	MPI_Op c_op = PMPI(Op_f2c)(*op);
	MPI_Request handle;
	int error;

	if (!request)
		return MPI_Allreduce(buffer(from), buffer(to), *count, c_type, c_op, c_comm);
	error = MPI_Iallreduce(buffer(from), buffer(to), *count, c_type, c_op, c_comm, &handle);
	if (!error)
		*request = PMPI(Request_c2f)(handle);
	return error;
}

static int adopt(int error, const MPI_Fint *made)
{
	MPI_Comm comm;

	if (error || !nicam_mpi.port)
		return error;
	comm = PMPI(Comm_f2c)(*made);
	return nicam_mpi_adopt(error, &comm);
}

/* Fortran passes everything by reference, so a call's parameters need only be counted. */
/* clang-format off */
#define PARAMETER(number) void *p##number,
#define ARGUMENT(number) p##number,
#define FIRST_1(each) each(1)
#define FIRST_2(each) FIRST_1(each) each(2)
#define FIRST_3(each) FIRST_2(each) each(3)
#define FIRST_4(each) FIRST_3(each) each(4)
#define FIRST_5(each) FIRST_4(each) each(5)
#define FIRST_6(each) FIRST_5(each) each(6)
#define FIRST_7(each) FIRST_6(each) each(7)
#define FIRST_8(each) FIRST_7(each) each(8)
#define FIRST_9(each) FIRST_8(each) each(9)

BINDINGS(init, (), nicam_mpi_start(ORIGINAL()))
BINDINGS(init_thread, (FIRST_2(PARAMETER)), nicam_mpi_start(ORIGINAL(FIRST_2(ARGUMENT))))

#define COLLECTIVE(name, kind, count, call) \
	BINDINGS(name, (FIRST_##count(PARAMETER)), \
		 nicam_mpi.port ? call : \
		 (nicam_mpi_count(NICAM_MPI_##kind, false), ORIGINAL(FIRST_##count(ARGUMENT))))

COLLECTIVE(barrier, BARRIER, 1, barrier(p1, NULL))
COLLECTIVE(ibarrier, IBARRIER, 2, barrier(p1, p2))
COLLECTIVE(allreduce, ALLREDUCE, 6, allreduce(p1, p2, p3, p4, p5, p6, NULL))
COLLECTIVE(iallreduce, IALLREDUCE, 7, allreduce(p1, p2, p3, p4, p5, p6, p7))

#define CONSTRUCTOR(c_name, name, inputs, parameters, arguments) \
	BINDINGS(name, (FIRST_##inputs(PARAMETER) MPI_Fint *made,), \
		 adopt(ORIGINAL(FIRST_##inputs(ARGUMENT) made,), made))

NICAM_MPI_CONSTRUCTORS(CONSTRUCTOR)
/* clang-format on */
