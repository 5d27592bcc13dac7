// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <fenv.h>
#include <math.h>

#include "../port/system.h"
#include "reduce.h"

_Static_assert((int)NICAM_SUM == NICAM_COMBINE_SUM && (int)NICAM_XOR == NICAM_COMBINE_XOR,
	       "the public operations have the firmware's codes");

#define INTEGERS(X)                   \
	X(INT8, int8_t, SIGNED)       \
	X(INT16, int16_t, SIGNED)     \
	X(INT32, int32_t, SIGNED)     \
	X(INT64, int64_t, SIGNED)     \
	X(UINT8, uint8_t, UNSIGNED)   \
	X(UINT16, uint16_t, UNSIGNED) \
	X(UINT32, uint32_t, UNSIGNED) \
	X(UINT64, uint64_t, UNSIGNED)

#define FLOATS(X)              \
	X(FLOAT, float, FLOAT) \
	X(DOUBLE, double, DOUBLE)

/* A message's data is aligned to 8 bytes. */
typedef long double long_double __attribute__((aligned(8)));

#define COMPLEXES(X)                     \
	X(COMPLEX_FLOAT, float _Complex) \
	X(COMPLEX_DOUBLE, double _Complex)

#define SCALAR_REDUCER(op, name, type, expression)                                                \
	static void op##_##name(void *restrict total, const void *restrict operand, size_t bytes) \
	{                                                                                         \
		for (size_t i = 0; i < bytes / sizeof(type); i++) {                               \
			type a = ((type *)total)[i], b = ((const type *)operand)[i];              \
                                                                                                  \
			((type *)total)[i] = (type)(expression);                                  \
		}                                                                                 \
	}

#define REDUCER NICAM_VECTORISED SCALAR_REDUCER

/* Sums and products wrap. */
#define INTEGER_REDUCERS(name, type, kind)           \
	REDUCER(sum, name, type, (u64)a + (u64)b)    \
	REDUCER(product, name, type, (u64)a *(u64)b) \
	REDUCER(min, name, type, a < b ? a : b)      \
	REDUCER(max, name, type, a < b ? b : a)      \
	REDUCER(and, name, type, (a & b))            \
	REDUCER(or, name, type, a | b)               \
	REDUCER(xor, name, type, a ^ b)

/* With one NaN, and -0 below +0, both ends of an exchange get the same bits. */
#define ONE_NAN(value) (isnan(value) ? NAN : (value))
#define IS_BELOW(a, b) ((a) < (b) || ((a) == (b) && signbit(a)))
#define FLOAT_REDUCERS(name, type, kind)                                           \
	REDUCER(sum, name, type, ONE_NAN(a + b))                                   \
	REDUCER(product, name, type, ONE_NAN(a *b))                                \
	REDUCER(min, name, type, isunordered(a, b) ? NAN : IS_BELOW(a, b) ? a : b) \
	REDUCER(max, name, type, isunordered(a, b) ? NAN : IS_BELOW(a, b) ? b : a)

/* A fused multiply-add would give other bits on some members. */
#define COMPLEX_REDUCERS(name, type)    \
	REDUCER(sum, name, type, a + b) \
	SCALAR_REDUCER(product, name, type, a *b)

INTEGERS(INTEGER_REDUCERS)
FLOATS(FLOAT_REDUCERS)
FLOAT_REDUCERS(LONG_DOUBLE, long_double, NONE)
COMPLEXES(COMPLEX_REDUCERS)

#define ARITHMETIC(name) sum_##name, product_##name
#define ORDERED(name) ARITHMETIC(name), min_##name, max_##name
#define INTEGER_ELEMENT(name, type, kind)        \
	[NICAM_##name] = { sizeof(type),         \
			   true,                 \
			   NICAM_COMBINE_##kind, \
			   { ORDERED(name), and_##name, or_##name, xor_##name } },
#define FLOAT_ELEMENT(name, type, kind) \
	[NICAM_##name] = { sizeof(type), true, NICAM_COMBINE_##kind, { ORDERED(name) } },
#define COMPLEX_ELEMENT(name, type) \
	[NICAM_##name] = { .size = sizeof(type), .reducers = { ARITHMETIC(name) } },

static const struct nicam_element elements[] = {
	[NICAM_LONG_DOUBLE] = { .size = sizeof(long double), .reducers = { ORDERED(LONG_DOUBLE) } },
	INTEGERS(INTEGER_ELEMENT) FLOATS(FLOAT_ELEMENT) COMPLEXES(COMPLEX_ELEMENT)
};

const struct nicam_element *nicam_element(enum nicam_type type)
{
	return (size_t)type < sizeof(elements) / sizeof(elements[0]) ? &elements[type] : NULL;
}

void nicam_reduce(nicam_reducer reducer, void *total, const void *operand, size_t bytes)
{
	femode_t users;

	fegetmode(&users);
	fesetmode(FE_DFL_MODE);
	reducer(total, operand, bytes);
	fesetmode(&users);
}
