// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <math.h>

#include "suite.h"

#define EXPECT(T, plane, wanted)                \
	do {                                    \
		const T *got = whole_of(plane); \
		EACH_CELL {                     \
			T right = (T)(wanted);  \
                                                \
			CHECK(got[i] == right); \
		}                               \
	} while (0)

#define OP(T, op, wanted)                          \
	OK(nicam_plane_op(to, first, op, second)); \
	EXPECT(T, to, wanted)
#define COMPARE(op, sign)                            \
	OK(nicam_plane_op(bits, first, op, second)); \
	EXPECT(uint8_t, bits, a[i] sign b[i])

#define ARITHMETIC(T, name, ...)                                                   \
	do {                                                                       \
		T *a = buffer_of(sizeof(T)), *b = buffer_of(sizeof(T)), three = 3; \
		struct nicam_plane *first, *second, *to = plane_of(name, NULL);    \
		struct nicam_plane *bits = plane_of(NICAM_CELL_BIT, NULL);         \
		EACH_CELL {                                                        \
			a[i] = (T)((int)dice(200) - 100);                          \
			b[i] = (T)(dice(7) + 1);                                   \
		}                                                                  \
		first = plane_of(name, a);                                         \
		second = plane_of(name, b);                                        \
		OP(T, NICAM_ADD, a[i] + b[i]);                                     \
		OP(T, NICAM_SUBTRACT, a[i] - b[i]);                                \
		OP(T, NICAM_MULTIPLY, a[i] * b[i]);                                \
		OP(T, NICAM_DIVIDE, a[i] / b[i]);                                  \
		OP(T, NICAM_LEAST, a[i] < b[i] ? a[i] : b[i]);                     \
		OP(T, NICAM_GREATEST, a[i] > b[i] ? a[i] : b[i]);                  \
		COMPARE(NICAM_EQUAL, ==);                                          \
		COMPARE(NICAM_UNEQUAL, !=);                                        \
		COMPARE(NICAM_LESS, <);                                            \
		COMPARE(NICAM_AT_MOST, <=);                                        \
		COMPARE(NICAM_GREATER, >);                                         \
		COMPARE(NICAM_AT_LEAST, >=);                                       \
		__VA_ARGS__;                                                       \
		OK(nicam_plane_op_value(second, second, NICAM_MULTIPLY, &three));  \
		OK(nicam_plane_select(first, bits, first, second));                \
		EXPECT(T, first, a[i] >= b[i] ? a[i] : (T)(b[i] * 3));             \
	} while (0)

#define INTEGER(T, name)                                                                   \
	ARITHMETIC(T, name, OP(T, NICAM_REMAINDER, a[i] % b[i]);                           \
		   OP(T, NICAM_BIT_AND, a[i] & b[i]); OP(T, NICAM_BIT_OR, a[i] | b[i]);    \
		   OP(T, NICAM_BIT_XOR, a[i] ^ b[i]);                                      \
		   OP(T, NICAM_SHIFT_LEFT, (uint64_t)a[i] << b[i]);                        \
		   OP(T, NICAM_SHIFT_RIGHT, a[i] >> b[i]); OK(nicam_plane_not(to, first)); \
		   EXPECT(T, to, -1 - a[i]))

#define TYPE_CASE(T, name, test)            \
	CASE(arithmetic_is_cs_for_##T)      \
	{                                   \
		use_shape(13, 101);         \
		test(T, NICAM_CELL_##name); \
	}
#define REAL(T, name) ARITHMETIC(T, name, )

/* NOLINTBEGIN(bugprone-signed-char-misuse) */
TYPE_CASE(int8_t, INT8, INTEGER)
TYPE_CASE(int16_t, INT16, INTEGER)
TYPE_CASE(int32_t, INT32, INTEGER)
TYPE_CASE(int64_t, INT64, INTEGER)
TYPE_CASE(uint8_t, UINT8, INTEGER)
TYPE_CASE(uint16_t, UINT16, INTEGER)
TYPE_CASE(uint32_t, UINT32, INTEGER)
TYPE_CASE(uint64_t, UINT64, INTEGER)
TYPE_CASE(float, FLOAT, REAL)
TYPE_CASE(double, DOUBLE, REAL)
/* NOLINTEND(bugprone-signed-char-misuse) */

CASE(what_c_leaves_undefined_has_a_value)
{
	const int32_t a[] = { INT32_MIN, 7, 1 }, b[] = { -1, 0, 33 };
	struct nicam_plane *first, *second, *to, *reals, *bits;

	use_shape(3, 1);
	first = plane_of(NICAM_CELL_INT32, a);
	second = plane_of(NICAM_CELL_INT32, b);
	to = plane_of(NICAM_CELL_INT32, NULL);
	OP(int32_t, NICAM_DIVIDE, i ? 0 : INT32_MIN);
	OP(int32_t, NICAM_REMAINDER, i == 1 ? 7 : !!i);
	OP(int32_t, NICAM_SHIFT_LEFT, i == 1 ? 7 : i);
	reals = plane_of(NICAM_CELL_DOUBLE, (double[]){ NAN, 1e30, -0.5 });
	OK(nicam_plane_convert(to, reals));
	EXPECT(int32_t, to, i == 1 ? INT32_MAX : 0);
	bits = plane_of(NICAM_CELL_BIT, (uint8_t[]){ 0, 200, 1 });
	OK(nicam_plane_not(bits, bits));
	EXPECT(uint8_t, bits, !i);
}

static void count_and_reduce(void)
{
	struct nicam_plane *index = plane_of(NICAM_CELL_INT32, NULL),
			   *reals = plane_of(NICAM_CELL_FLOAT, NULL);
	struct nicam_plane *bits = plane_of(NICAM_CELL_BIT, NULL);
	int32_t *whole = buffer_of(sizeof(*whole));
	union nicam_total total;

	OK(nicam_plane_count(reals, NICAM_ROW));
	EXPECT(float, reals, (long)(i / columns));
	OK(nicam_plane_count(reals, NICAM_COLUMN));
	EXPECT(float, reals, i % columns);
	OK(nicam_plane_count(index, NICAM_INDEX) ?:
		   nicam_plane_op_value(index, index, NICAM_SUBTRACT, &(int32_t){ 5 }));
	OK(nicam_plane_reduce(index, NICAM_SUM, &total));
	EQUAL(total.i, cells * (cells - 1) / 2 - 5 * cells);
	OK(nicam_plane_reduce(index, NICAM_MAX, &total));
	EQUAL(total.i, cells - 6);
	OK(nicam_plane_convert(reals, index) ?: nicam_plane_reduce(reals, NICAM_MIN, &total));
	CHECK(total.f == -5);
	OK(nicam_plane_convert(bits, index) ?: nicam_plane_reduce(bits, NICAM_SUM, &total));
	EQUAL(total.u, cells - (cells > 5));
	OK(nicam_plane_reduce(bits, NICAM_AND, &total));
	EQUAL(total.u, cells <= 5);

	OK(nicam_plane_gather(index, size - 1, rank == size - 1 ? whole : NULL));
	OK(nicam_plane_fill(index, &(int32_t){ 9 }));
	EXPECT(int32_t, index, 9);
	OK(nicam_plane_scatter(index, size - 1, rank == size - 1 ? whole : NULL));
	EXPECT(int32_t, index, i - 5);
}

CASE(indices_reductions_and_roots_work_on_any_shape)
{
	on_each_shape(count_and_reduce);
}

static void never_called(void *context, const struct nicam_block *block)
{
	CHECK(false);
}

CASE(mistakes_are_refused_and_change_nothing)
{
	struct nicam_plane *ints, *reals, *foreign;
	struct nicam_grid *other;

	use_shape(2, 3);
	ints = plane_of(NICAM_CELL_INT32, NULL);
	reals = plane_of(NICAM_CELL_FLOAT, NULL);
	EQUAL(nicam_grid_new(port, 65536, 1, &other), -EINVAL);
	EQUAL(nicam_grid_new(port, 1, 0, &other), -EINVAL);
	OK(nicam_grid_new(port, 2, 3, &other));
	OK(nicam_plane_new(other, NICAM_CELL_INT32, &foreign));
	EQUAL(nicam_plane_op(ints, ints, NICAM_ADD, foreign), -EINVAL);
	EQUAL(nicam_plane_op(ints, ints, NICAM_ADD, reals), -EINVAL);
	EQUAL(nicam_plane_op(ints, ints, NICAM_LESS, ints), -EINVAL);
	EQUAL(nicam_plane_op(ints, ints, -1, ints), -EINVAL);
	EQUAL(nicam_plane_not(reals, reals), -EINVAL);
	EQUAL(nicam_plane_route(ints, ints, ints, ints), -EINVAL);
	EQUAL(nicam_plane_transpose(foreign, ints), -EINVAL);
	EQUAL(nicam_plane_shift(ints, ints, 2, 0, NULL), -EINVAL);
	EQUAL(nicam_plane_stencil(reals, reals, NULL, NULL), -EINVAL);
	EQUAL(nicam_plane_apply(ints, NULL, 1, 0, never_called, NULL), -EINVAL);
	EQUAL(nicam_plane_fill(NULL, ""), -EINVAL);
	EQUAL(nicam_plane_gather(ints, size, NULL), -EINVAL);
	EXPECT(int32_t, ints, 0);
	nicam_plane_free(foreign);
	OK(nicam_grid_free(other));
}
