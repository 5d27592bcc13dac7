// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <string.h>

#include "lifetime.h"
#include "reduction.h"

#define ELEMENTS_MAX 8

/* The standard's groups of operations. MPI reports a type that is given one of another group. */
enum group {
	ARITHMETIC = 1,
	BITWISE = 2,
	LOGICAL = 4,
	ANY = ARITHMETIC | BITWISE | LOGICAL
};

/* The commonest come first. The second column is the type of the same kind with 8 bytes. */
#define TYPES(X)                                          \
	X(MPI_DOUBLE, NICAM_DOUBLE, ARITHMETIC)           \
	X(MPI_INT, NICAM_INT64, ANY)                      \
	X(MPI_LONG, NICAM_INT64, ANY)                     \
	X(MPI_FLOAT, NICAM_DOUBLE, ARITHMETIC)            \
	X(MPI_LONG_LONG, NICAM_INT64, ANY)                \
	X(MPI_SHORT, NICAM_INT64, ANY)                    \
	X(MPI_SIGNED_CHAR, NICAM_INT64, ANY)              \
	X(MPI_UNSIGNED, NICAM_UINT64, ANY)                \
	X(MPI_UNSIGNED_LONG, NICAM_UINT64, ANY)           \
	X(MPI_UNSIGNED_LONG_LONG, NICAM_UINT64, ANY)      \
	X(MPI_UNSIGNED_SHORT, NICAM_UINT64, ANY)          \
	X(MPI_UNSIGNED_CHAR, NICAM_UINT64, ANY)           \
	X(MPI_INT64_T, NICAM_INT64, ANY)                  \
	X(MPI_INT32_T, NICAM_INT64, ANY)                  \
	X(MPI_INT16_T, NICAM_INT64, ANY)                  \
	X(MPI_INT8_T, NICAM_INT64, ANY)                   \
	X(MPI_UINT64_T, NICAM_UINT64, ANY)                \
	X(MPI_UINT32_T, NICAM_UINT64, ANY)                \
	X(MPI_UINT16_T, NICAM_UINT64, ANY)                \
	X(MPI_UINT8_T, NICAM_UINT64, ANY)                 \
	X(MPI_C_BOOL, NICAM_UINT64, LOGICAL)              \
	X(MPI_CXX_BOOL, NICAM_UINT64, LOGICAL)            \
	X(MPI_BYTE, NICAM_UINT64, BITWISE)                \
	X(MPI_AINT, NICAM_INT64, ARITHMETIC | BITWISE)    \
	X(MPI_OFFSET, NICAM_INT64, ARITHMETIC | BITWISE)  \
	X(MPI_COUNT, NICAM_INT64, ARITHMETIC | BITWISE)   \
	X(MPI_INTEGER, NICAM_INT64, ARITHMETIC | BITWISE) \
	X(MPI_REAL, NICAM_DOUBLE, ARITHMETIC)             \
	X(MPI_DOUBLE_PRECISION, NICAM_DOUBLE, ARITHMETIC) \
	X(MPI_LOGICAL, NICAM_INT64, LOGICAL)              \
	SIZED_FORTRAN_TYPES(X)

#if defined(MPI_INTEGER4) && defined(MPI_INTEGER8) && defined(MPI_REAL4) && defined(MPI_REAL8)
#define SIZED_FORTRAN_TYPES(X)                             \
	X(MPI_INTEGER4, NICAM_INT64, ARITHMETIC | BITWISE) \
	X(MPI_INTEGER8, NICAM_INT64, ARITHMETIC | BITWISE) \
	X(MPI_REAL4, NICAM_DOUBLE, ARITHMETIC)             \
	X(MPI_REAL8, NICAM_DOUBLE, ARITHMETIC)
#else
#define SIZED_FORTRAN_TYPES(X)
#endif

#define OPS(X)                                 \
	X(MPI_SUM, NICAM_SUM, ARITHMETIC)      \
	X(MPI_MAX, NICAM_MAX, ARITHMETIC)      \
	X(MPI_MIN, NICAM_MIN, ARITHMETIC)      \
	X(MPI_PROD, NICAM_PRODUCT, ARITHMETIC) \
	X(MPI_LAND, NICAM_AND, LOGICAL)        \
	X(MPI_LOR, NICAM_OR, LOGICAL)          \
	X(MPI_LXOR, NICAM_XOR, LOGICAL)        \
	X(MPI_BAND, NICAM_AND, BITWISE)        \
	X(MPI_BOR, NICAM_OR, BITWISE)          \
	X(MPI_BXOR, NICAM_XOR, BITWISE)

struct row {
	const void *handle; /* NULL ends a table. */
	int ours;
	int groups;
	int width;
};

#define EMPTY_ROW(...) {},
static struct row types[] = { TYPES(EMPTY_ROW){} }, ops[] = { OPS(EMPTY_ROW){} };

static struct row type_row(MPI_Datatype type, enum nicam_type widest, int groups)
{
	int width;

	PMPI(Type_size)(type, &width);
	if (width < 1 || width > 8)
		return (struct row){ .handle = type };
	/* nicam.h lists each kind's types in a row, each twice as wide as the one before. */
	return (struct row){ type, (int)widest - __builtin_ctz(8 / width), groups, width };
}

void nicam_mpi_reductions_start(void)
{
	struct row *type = types, *op = ops;

#define ADD_TYPE(handle, widest, groups) *type++ = type_row(handle, widest, groups);
#define ADD_OP(handle, ours, group) *op++ = (struct row){ handle, ours, group, 0 };
	TYPES(ADD_TYPE)
	OPS(ADD_OP)
}

/* An unknown handle gets the last row, which is in no group. */
static const struct row *find(const struct row *row, const void *handle)
{
	while (row->handle && row->handle != handle)
		row++;
	return row;
}

/* Open MPI lets a single element be its own result, which some ranks may do and others not. */
static bool buffers_are_valid(const void *from, const void *to, int count)
{
	return from && to && to != MPI_IN_PLACE && (from != to || count == 1);
}

/*
 * Open MPI 4.1 orders MPI_UNSIGNED_LONG as signed and MPI_OFFSET as unsigned, and saturates 16-bit
 * sums that fill a vector register. They are left to it, so that this library changes no result.
 */
static bool mpi_has_its_own_way(const struct nicam_mpi_reduction *plan, MPI_Datatype type)
{
	if (plan->op == NICAM_MIN || plan->op == NICAM_MAX)
		return type == MPI_UNSIGNED_LONG || type == MPI_OFFSET;
	return plan->op == NICAM_SUM && plan->width == 2 && plan->count == ELEMENTS_MAX;
}

bool nicam_mpi_reduction_plan(struct nicam_mpi_reduction *plan, const void *from, void *to,
			      int count, MPI_Datatype type, MPI_Op op)
{
	const struct row *element, *operation;

	if (!nicam_mpi.port || count < 1 || count > ELEMENTS_MAX ||
	    !buffers_are_valid(from, to, count))
		return false;
	element = find(types, type);
	operation = find(ops, op);
	*plan = (struct nicam_mpi_reduction){ .from = from == MPI_IN_PLACE ? to : from,
					      .to = to,
					      .count = count,
					      .width = element->width,
					      .type = element->ours,
					      .op = operation->ours,
					      .logical = operation->groups == LOGICAL };
	return (element->groups & operation->groups) && !mpi_has_its_own_way(plan, type);
}

/* On zeros and ones the bitwise operations are the logical ones. nicam is little-endian. */
static void write_truths(const struct nicam_mpi_reduction *plan)
{
	for (size_t at = 0; at < plan->count * plan->width; at += plan->width) {
		uint64_t word = 0;

		memcpy(&word, (const char *)plan->from + at, plan->width);
		word = !!word;
		memcpy((char *)plan->to + at, &word, plan->width);
	}
}

int nicam_mpi_reduction_run(const struct nicam_mpi_reduction *plan, struct nicam_team *team,
			    struct nicam_request *request)
{
	if (plan->logical)
		write_truths(plan);
	return nicam_allreduce_start(team, plan->logical ? plan->to : plan->from, plan->to,
				     plan->count, plan->type, plan->op, request);
}
