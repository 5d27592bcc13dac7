// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <math.h>
#include <string.h>

#include "kernel.h"

/* clang-format off */
/* Each gives the result for a and b, of type T that wraps in W. */
#define INTEGER_REDUCTIONS(X)            \
	X(NICAM_ADD, (W)a + (W)b)        \
	X(NICAM_MULTIPLY, (W)a * (W)b)   \
	X(NICAM_LEAST, a < b ? a : b)    \
	X(NICAM_GREATEST, a > b ? a : b) \
	X(NICAM_BIT_AND, a & b)          \
	X(NICAM_BIT_OR, a | b)           \
	X(NICAM_BIT_XOR, a ^ b)

#define REAL_REDUCTIONS(X)                                                                \
	X(NICAM_ADD, a + b)                                                               \
	X(NICAM_MULTIPLY, a * b)                                                          \
	X(NICAM_LEAST, (a < b) | isnan(a) | ((a == b) & (copysign(1, a) < 0)) ? a : b)    \
	X(NICAM_GREATEST, (a > b) | isnan(a) | ((a == b) & (copysign(1, a) > 0)) ? a : b)

/* The least number divided by -1 would trap. */
#define IS_MINUS_ONE(b) ((T)-1 < 1 && (b) == (T)-1)
#define COUNT(b) ((b) & (8 * sizeof(T)-1))

#define INTEGER_OTHERS(X)                                                         \
	X(NICAM_REMAINDER, !b ? a : IS_MINUS_ONE(b) ? 0 : a % b)                  \
	X(NICAM_SHIFT_LEFT, (W)a << COUNT(b))                                     \
	X(NICAM_SHIFT_RIGHT, a >> COUNT(b))                                       \
	X(NICAM_SUBTRACT, (W)a - (W)b)                                            \
	X(NICAM_DIVIDE, !b ? (T)0 : IS_MINUS_ONE(b) ? (T)(0 - (W)a) : (T)(a / b))

#define REAL_OTHERS(X) X(NICAM_SUBTRACT, a - b) X(NICAM_DIVIDE, a / b)

#define COMPARISONS(X)            \
	X(NICAM_EQUAL, a == b)    \
	X(NICAM_UNEQUAL, a != b)  \
	X(NICAM_LESS, a < b)      \
	X(NICAM_AT_MOST, a <= b)  \
	X(NICAM_GREATER, a > b)   \
	X(NICAM_AT_LEAST, a >= b)

#define EACH(...)                          \
	for (size_t i = 0; i < count; i++) \
	__VA_ARGS__

#define OP_CASE(op, R, result)                                                 \
	case op:                                                               \
		EACH({                                                         \
			T a = ((const T *)left)[i], b = ((const T *)right)[i]; \
			((R *)to)[i] = (R)(result);                            \
		})                                                             \
		break;
#define ARITHMETIC_CASE(op, result) OP_CASE(op, T, result)
#define COMPARISON_CASE(op, result) OP_CASE(op, uint8_t, result)

#define SCATTER_CASE(op, result)                                          \
	case op:                                                          \
		EACH({                                                    \
			T a = ((T *)to)[at[i]], b = ((const T *)from)[i]; \
			((T *)to)[at[i]] = (T)(result);                   \
		})                                                        \
		break;

#define INTEGER_FROM_REAL(x, least, greatest)        \
	(isnan(x)		   ? (T)0 :          \
	 (x) <= (double)(least)	   ? (T)(least) :    \
	 (x) >= (double)(greatest) ? (T)(greatest) : \
				     (T)(x))
#define REAL_FROM_REAL(x, least, greatest) ((T)(x))

#define KERNELS(name, word, type, wraps, kind, least, greatest)                              \
	NICAM_VECTORISED static void op_##name(void *to, const void *left, enum nicam_op op, \
					       const void *right, size_t count)              \
	{                                                                                    \
		typedef type T;                                                              \
		typedef wraps W __attribute__((unused));                                     \
		switch (op) {                                                                \
		kind##_REDUCTIONS(ARITHMETIC_CASE)                                           \
		kind##_OTHERS(ARITHMETIC_CASE)                                               \
		COMPARISONS(COMPARISON_CASE)                                                 \
		default:                                                                     \
			break;                                                               \
		}                                                                            \
	}                                                                                    \
	static void scatter_##name(void *to, const uint32_t *at, int op, const void *from,   \
				   size_t count)                                             \
	{                                                                                    \
		typedef type T;                                                              \
		typedef wraps W __attribute__((unused));                                     \
		switch (op) {                                                                \
		kind##_REDUCTIONS(SCATTER_CASE)                                              \
		default:                                                                     \
			EACH(((T *)to)[at[i]] = ((const T *)from)[i]);                       \
		}                                                                            \
	}                                                                                    \
	NICAM_VECTORISED static void widen_##name(union nicam_total *to, const void *from,   \
						  size_t count)                              \
	{                                                                                    \
		if (nicam_cell_is_real(NICAM_CELL_##name))                                   \
			EACH(to[i].f = (double)((const type *)from)[i]);                     \
		else                                                                         \
			EACH(to[i].i = (int64_t)((const type *)from)[i]);                    \
	}                                                                                    \
	NICAM_VECTORISED static void narrow_##name(void *to, const union nicam_total *from,  \
						   enum nicam_cell wide, size_t count)       \
	{                                                                                    \
		typedef type T;                                                              \
		if (wide == NICAM_CELL_INT64)                                                \
			EACH(((T *)to)[i] = (T)from[i].i);                                   \
		else if (wide == NICAM_CELL_UINT64)                                          \
			EACH(((T *)to)[i] = (T)from[i].u);                                   \
		else                                                                         \
			EACH(((T *)to)[i] = kind##_FROM_REAL(from[i].f, least, greatest));   \
	}
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-signed-char-misuse): these are numbers, not characters */
NICAM_NUMBERS(KERNELS)

static void narrow_bits(void *to, const union nicam_total *from, enum nicam_cell wide, size_t count)
{
	EACH(((uint8_t *)to)[i] = wide == NICAM_CELL_DOUBLE ? from[i].f != 0 : from[i].u != 0);
}

#define ENTRY(name, ...) \
	[NICAM_CELL_##name] = { op_##name, scatter_##name, widen_##name, narrow_##name },

static const struct {
	void (*op)(void *to, const void *left, enum nicam_op op, const void *right, size_t count);
	void (*scatter)(void *to, const uint32_t *at, int op, const void *from, size_t count);
	void (*widen)(union nicam_total *to, const void *from, size_t count);
	void (*narrow)(void *to, const union nicam_total *from, enum nicam_cell wide, size_t count);
} kernels[] = { [NICAM_CELL_BIT] = { op_UINT8, scatter_UINT8, widen_UINT8, narrow_bits },
		NICAM_NUMBERS(ENTRY) };

bool nicam_cell_has_op(enum nicam_cell type, enum nicam_op op)
{
	if (op >= NICAM_EQUAL)
		return op <= NICAM_AT_LEAST;
	if (type == NICAM_CELL_BIT)
		return op >= NICAM_MULTIPLY && op <= NICAM_BIT_XOR;
	return !nicam_cell_is_real(type) || op < NICAM_BIT_AND || op >= NICAM_SUBTRACT;
}

/* Converting a real saturates, so an infinity gives the greatest or the least of any type. */
union nicam_total nicam_cell_identity(enum nicam_cell type, enum nicam_reduction op)
{
	union nicam_total wide = { .f = op == NICAM_MIN ? INFINITY : -INFINITY }, cell = {};

	if (op == NICAM_PRODUCT || op == NICAM_AND) {
		wide.i = op == NICAM_AND ? -1 : 1;
		kernels[type].narrow(&cell, &wide, NICAM_CELL_INT64, 1);
	} else if (op == NICAM_MIN || (op == NICAM_MAX && type != NICAM_CELL_BIT)) {
		kernels[type].narrow(&cell, &wide, NICAM_CELL_DOUBLE, 1);
	}
	return cell;
}

NICAM_VECTORISED static void fill(size_t width, void *to, const void *value, size_t count)
{
	NICAM_BY_WIDTH(width, T cell = *(const T *)value; EACH(((T *)to)[i] = cell));
}

void nicam_cells_fill(size_t width, void *to, const void *value, size_t count)
{
	if (value)
		fill(width, to, value, count);
	else
		memset(to, 0, count * width);
}

void nicam_cells_op(enum nicam_cell type, void *to, const void *a, enum nicam_op op, const void *b,
		    size_t count)
{
	kernels[type].op(to, a, op, b, count);
}

NICAM_VECTORISED static void choose(size_t width, void *to, const uint8_t *bits, const void *if_set,
				    const void *if_clear, size_t count)
{
	NICAM_BY_WIDTH(width, EACH({
			       T set = ((const T *)if_set)[i], clear = ((const T *)if_clear)[i];

			       ((T *)to)[i] = bits[i] ? set : clear;
		       }));
}

void nicam_cells_select(size_t width, void *to, const uint8_t *bits, const void *if_set,
			const void *if_clear, size_t count)
{
	choose(width, to, bits, if_set, if_clear, count);
}

void nicam_cells_convert(enum nicam_cell to_type, void *to, enum nicam_cell from_type,
			 const void *from, size_t count)
{
	union nicam_total strip[NICAM_STRIP];

	for (size_t done = 0; done < count; done += NICAM_STRIP) {
		size_t part = count - done < NICAM_STRIP ? count - done : NICAM_STRIP;

		kernels[from_type].widen(
			strip, (const char *)from + done * nicam_cell_width(from_type), part);
		kernels[to_type].narrow((char *)to + done * nicam_cell_width(to_type), strip,
					nicam_cell_widened(from_type), part);
	}
}

void nicam_cells_scatter(enum nicam_cell type, void *to, const uint32_t *at,
			 enum nicam_reduction op, const void *from, size_t count)
{
	kernels[type].scatter(to, at, op, from, count);
}

void nicam_cells_gather(size_t width, void *to, const void *from, const uint32_t *at, size_t count)
{
	NICAM_BY_WIDTH(width, EACH(((T *)to)[i] = ((const T *)from)[at[i]]));
}
