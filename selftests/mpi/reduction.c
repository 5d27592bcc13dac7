// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdio.h>

#include "suite.h"

#define ELEMENTS 8

/* The operations come in the standard's groups, and a type takes a run of them. */
enum {
	ARITHMETIC = 0,
	BITWISE = 4,
	LOGICAL = 7,
	END = 10
};
static const MPI_Op ops[END] = { MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_BAND,
				 MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR };

struct type {
	MPI_Datatype handle;
	int first_op, end_op;
};

/* clang-format off */
#define C_INTEGER(handle) { handle, ARITHMETIC, END }
#define INTEGER(handle) { handle, ARITHMETIC, LOGICAL }
#define FLOATING(handle) { handle, ARITHMETIC, BITWISE }
#define BOOLEAN(handle) { handle, LOGICAL, END }
static const struct type types[] = {
	C_INTEGER(MPI_SIGNED_CHAR), C_INTEGER(MPI_UNSIGNED_CHAR), C_INTEGER(MPI_SHORT),
	C_INTEGER(MPI_UNSIGNED_SHORT), C_INTEGER(MPI_INT), C_INTEGER(MPI_UNSIGNED),
	C_INTEGER(MPI_LONG), C_INTEGER(MPI_UNSIGNED_LONG), C_INTEGER(MPI_LONG_LONG),
	C_INTEGER(MPI_UNSIGNED_LONG_LONG), C_INTEGER(MPI_INT8_T), C_INTEGER(MPI_UINT8_T),
	C_INTEGER(MPI_INT16_T), C_INTEGER(MPI_UINT16_T), C_INTEGER(MPI_INT32_T),
	C_INTEGER(MPI_UINT32_T), C_INTEGER(MPI_INT64_T), C_INTEGER(MPI_UINT64_T),
	INTEGER(MPI_AINT), INTEGER(MPI_OFFSET), INTEGER(MPI_COUNT), INTEGER(MPI_INTEGER),
	INTEGER(MPI_INTEGER4), INTEGER(MPI_INTEGER8),
	FLOATING(MPI_FLOAT), FLOATING(MPI_DOUBLE), FLOATING(MPI_REAL), FLOATING(MPI_REAL4),
	FLOATING(MPI_REAL8), FLOATING(MPI_DOUBLE_PRECISION),
	BOOLEAN(MPI_C_BOOL), BOOLEAN(MPI_CXX_BOOL), BOOLEAN(MPI_LOGICAL),
	{ MPI_BYTE, BITWISE, LOGICAL },
};
/* clang-format on */

/* One more than is ever reduced, to show an overrun. */
union elements {
	unsigned char bytes[(ELEMENTS + 1) * sizeof(double)];
	float floats[ELEMENTS];
	double doubles[ELEMENTS];
};

/* Integers use all their bits, or are zero. Floating-point numbers are exact in any order. */
static void fill(union elements *data, const struct type *type, int seed)
{
	unsigned char dice[ELEMENTS];
	int width;

	OK(MPI_Type_size(type->handle, &width));
	suite_fill(data, sizeof(*data), seed);
	suite_fill(dice, sizeof(dice), ~seed);
	for (int i = 0; i < ELEMENTS; i++) {
		unsigned char *element = data->bytes + i * width;
		int small = (dice[i] >> 4) - 8;

		if (type->end_op == BITWISE && width == sizeof(float)) {
			data->floats[i] = (float)small + 0.5F;
		} else if (type->end_op == BITWISE) {
			data->doubles[i] = small + 0.5;
		} else if (type->first_op == LOGICAL || small < -3) {
			memset(element, 0, width);
			element[0] = small >= -3;
		} else {
			element[0] ^= small & 1;
		}
	}
}

enum form {
	PLAIN,
	IN_PLACE,
	NONBLOCKING,
	FORMS
};

static void reduce(enum form form, const void *from, void *to, int count, MPI_Datatype type,
		   MPI_Op op)
{
	MPI_Request request;
	int width;

	if (form == PLAIN) {
		OK(MPI_Allreduce(from, to, count, type, op, WORLD));
	} else if (form == IN_PLACE) {
		OK(MPI_Type_size(type, &width));
		memcpy(to, from, (size_t)count * width);
		OK(MPI_Allreduce(MPI_IN_PLACE, to, count, type, op, WORLD));
	} else {
		OK(MPI_Iallreduce(from, to, count, type, op, WORLD, &request));
		OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
	}
}

/* Where Open MPI's answer is not the one that arithmetic gives. */
static bool is_left_to_mpi(MPI_Datatype type, MPI_Op op, int count)
{
	int width;

	OK(MPI_Type_size(type, &width));
	if (op == MPI_SUM)
		return width == 2 && count == ELEMENTS;
	return (op == MPI_MIN || op == MPI_MAX) &&
	       (type == MPI_UNSIGNED_LONG || type == MPI_OFFSET);
}

static void compare(const struct type *type, int op, int count, int seed)
{
	bool left = is_left_to_mpi(type->handle, ops[op], count);
	union elements from, wanted;

	fill(&from, type, seed * size + rank);
	suite_fill(&wanted, sizeof(wanted), 0);
	OK(PMPI_Allreduce(&from, &wanted, count, type->handle, ops[op], WORLD));
	for (int form = 0; form < FORMS; form++) {
		char name[MPI_MAX_OBJECT_NAME];
		union elements got;
		int length;

		suite_fill(&got, sizeof(got), 0);
		reduce(form, &from, &got, count, type->handle, ops[op]);
		/* A saturating sum depends on the order, which MPI varies with the form. */
		if ((left && form != PLAIN) || !memcmp(got.bytes, wanted.bytes, sizeof(got)))
			continue;
		OK(MPI_Type_get_name(type->handle, name, &length));
		fprintf(stderr, "%d of %s differ in operation %d, form %d\n", count, name, op,
			form);
		exit(EXIT_FAILURE);
	}
	CALLS(left ? 0 : FORMS, left ? FORMS : 0);
}

CASE(every_type_and_operation_gives_what_mpi_gives)
{
	int seed = 0;

	for (const struct type *type = types; type < types + LENGTH(types); type++) {
		for (int op = type->first_op; op < type->end_op; op++)
			compare(type, op, ELEMENTS, ++seed);
		compare(type, type->first_op, 1 + seed % (ELEMENTS - 1), seed);
	}
}

CASE(ranks_may_differ_in_aliasing_and_in_the_name_of_a_type)
{
	long own = 1, sum = 0;

	OK(MPI_Allreduce(&own, rank ? &sum : &own, 1, rank ? MPI_LONG : MPI_INT64_T, MPI_SUM,
			 WORLD));
	EQUAL(rank ? sum : own, size);
	CALLS(1, 0);
}

static void add_pairs(void *in, void *inout, int *count, MPI_Datatype *type)
{
	int bytes;

	OK(MPI_Type_size(*type, &bytes));
	for (size_t i = 0; i < (size_t)*count * bytes / sizeof(int); i++)
		((int *)inout)[i] += ((int *)in)[i];
}

/* A user's operation is the one case in which ranks may give different types and counts. */
CASE(user_operations_and_derived_types_are_passed_on)
{
	int own[2] = { 1, 2 }, sum[2];
	MPI_Datatype pair;
	MPI_Op add;

	OK(MPI_Op_create(add_pairs, 1, &add));
	OK(MPI_Type_contiguous(2, MPI_INT, &pair));
	OK(MPI_Type_commit(&pair));
	for (int form = 0; form < FORMS; form++) {
		reduce(form, own, sum, 1, pair, add);
		EQUAL(sum[1], 2 * size);
		reduce(form, own, sum, 1, MPI_INT, add);
		EQUAL(sum[0], size);
	}
	OK(MPI_Type_free(&pair));
	OK(MPI_Op_free(&add));
	CALLS(0, 2 * FORMS);
}

CASE(what_the_firmware_cannot_combine_is_passed_on)
{
	int located[2] = { -rank, rank }, many[ELEMENTS + 1] = { [ELEMENTS] = 1 };
	long double wide = 1;

	OK(MPI_Allreduce(MPI_IN_PLACE, located, 1, MPI_2INT, MPI_MINLOC, WORLD));
	EQUAL(located[1], size - 1);
	OK(MPI_Allreduce(MPI_IN_PLACE, many, LENGTH(many), MPI_INT, MPI_SUM, WORLD));
	EQUAL(many[ELEMENTS], size);
	OK(MPI_Allreduce(MPI_IN_PLACE, &wide, 1, MPI_LONG_DOUBLE, MPI_SUM, WORLD));
	EQUAL(wide, size);
	OK(MPI_Allreduce(rank ? NULL : located, rank ? NULL : many, 0, MPI_INT, MPI_SUM, WORLD));
	CALLS(0, 4);
}

/* Only rank 0 errs, so a call that communicated would hang. */
CASE(mpi_reports_bad_arguments)
{
	double from[2] = {}, to[2];

	if (rank)
		return;
	OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
	EQUAL(MPI_Barrier(MPI_COMM_NULL), MPI_ERR_COMM);
	EQUAL(MPI_Allreduce(from, to, 1, MPI_INT, MPI_SUM, MPI_COMM_NULL), MPI_ERR_COMM);
	EQUAL(MPI_Allreduce(from, to, -1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_COUNT);
	EQUAL(MPI_Allreduce(from, to, 1, MPI_DOUBLE, MPI_BAND, WORLD), MPI_ERR_OP);
	EQUAL(MPI_Allreduce(from, to, 1, MPI_C_BOOL, MPI_SUM, WORLD), MPI_ERR_OP);
	EQUAL(MPI_Allreduce(from, to, 1, MPI_INT, MPI_OP_NULL, WORLD), MPI_ERR_OP);
	EQUAL(MPI_Allreduce(to, to, 2, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
	EQUAL(MPI_Allreduce(from, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
	OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL));
	CALLS(0, 8);
}
