/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * OpenSHMEM's families of types, as X(TYPE, _TYPENAME, argument). The underscore keeps a name
 * clear of the program's macros. A list named _DISTINCT has no type twice, as _Generic needs.
 */
#ifndef NICAM_SHMEM_TYPES_H
#define NICAM_SHMEM_TYPES_H

/* clang-format off */
#define NICAM_SHMEM_INTS(X, a) X(int, _int, a) X(long, _long, a) X(long long, _longlong, a)
#define NICAM_SHMEM_UINTS(X, a) \
	X(unsigned int, _uint, a) X(unsigned long, _ulong, a) X(unsigned long long, _ulonglong, a)
#define NICAM_SHMEM_FLOATS(X, a) X(float, _float, a) X(double, _double, a)
#define NICAM_SHMEM_REALS(X, a) NICAM_SHMEM_FLOATS(X, a) X(long double, _longdouble, a)
#define NICAM_SHMEM_COMPLEX(X, a) X(float _Complex, _complexf, a) X(double _Complex, _complexd, a)
#define NICAM_SHMEM_SHORTS(X, a) X(short, _short, a) X(unsigned short, _ushort, a)
#define NICAM_SHMEM_WIDE(X, a) X(int32_t, _int32, a) X(int64_t, _int64, a)
#define NICAM_SHMEM_UWIDE(X, a) X(uint32_t, _uint32, a) X(uint64_t, _uint64, a)
#define NICAM_SHMEM_NARROW(X, a) X(int8_t, _int8, a) X(int16_t, _int16, a)
#define NICAM_SHMEM_UNARROW(X, a) X(uint8_t, _uint8, a) X(uint16_t, _uint16, a)
#define NICAM_SHMEM_ALIASES(X, a) \
	NICAM_SHMEM_WIDE(X, a) NICAM_SHMEM_UWIDE(X, a) X(size_t, _size, a) X(ptrdiff_t, _ptrdiff, a)

#define NICAM_SHMEM_AMO_DISTINCT(X, a) NICAM_SHMEM_INTS(X, a) NICAM_SHMEM_UINTS(X, a)
#define NICAM_SHMEM_AMO(X, a) NICAM_SHMEM_AMO_DISTINCT(X, a) NICAM_SHMEM_ALIASES(X, a)

#define NICAM_SHMEM_EXTENDED_DISTINCT(X, a) NICAM_SHMEM_AMO_DISTINCT(X, a) NICAM_SHMEM_FLOATS(X, a)
#define NICAM_SHMEM_EXTENDED(X, a) NICAM_SHMEM_AMO(X, a) NICAM_SHMEM_FLOATS(X, a)

#define NICAM_SHMEM_BITWISE_DISTINCT(X, a) NICAM_SHMEM_UINTS(X, a) NICAM_SHMEM_WIDE(X, a)
#define NICAM_SHMEM_BITWISE(X, a) NICAM_SHMEM_BITWISE_DISTINCT(X, a) NICAM_SHMEM_UWIDE(X, a)

#define NICAM_SHMEM_SYNC_DISTINCT(X, a) NICAM_SHMEM_AMO_DISTINCT(X, a) NICAM_SHMEM_SHORTS(X, a)
#define NICAM_SHMEM_SYNC(X, a) NICAM_SHMEM_AMO(X, a) NICAM_SHMEM_SHORTS(X, a)

#define NICAM_SHMEM_RMA_DISTINCT(X, a) \
	NICAM_SHMEM_SYNC_DISTINCT(X, a) NICAM_SHMEM_REALS(X, a) \
	X(char, _char, a) X(signed char, _schar, a) X(unsigned char, _uchar, a)
#define NICAM_SHMEM_RMA(X, a) \
	NICAM_SHMEM_RMA_DISTINCT(X, a) NICAM_SHMEM_ALIASES(X, a) \
	NICAM_SHMEM_NARROW(X, a) NICAM_SHMEM_UNARROW(X, a)

/* Reductions on teams. Minimum and maximum take the RMA types. */
#define NICAM_SHMEM_LOGICAL_DISTINCT(X, a) \
	NICAM_SHMEM_BITWISE_DISTINCT(X, a) NICAM_SHMEM_NARROW(X, a) \
	X(unsigned char, _uchar, a) X(unsigned short, _ushort, a)
#define NICAM_SHMEM_LOGICAL(X, a) \
	NICAM_SHMEM_LOGICAL_DISTINCT(X, a) NICAM_SHMEM_UWIDE(X, a) NICAM_SHMEM_UNARROW(X, a) \
	X(size_t, _size, a)
#define NICAM_SHMEM_ARITHMETIC_DISTINCT(X, a) NICAM_SHMEM_RMA_DISTINCT(X, a) NICAM_SHMEM_COMPLEX(X, a)
#define NICAM_SHMEM_ARITHMETIC(X, a) NICAM_SHMEM_RMA(X, a) NICAM_SHMEM_COMPLEX(X, a)

/* For deprecated calls. */
#define NICAM_SHMEM_OLD_INTS(X, a) NICAM_SHMEM_INTS(X, a) X(short, _short, a)
#define NICAM_SHMEM_OLD_ORDERED(X, a) NICAM_SHMEM_OLD_INTS(X, a) NICAM_SHMEM_REALS(X, a)
#define NICAM_SHMEM_OLD_ARITHMETIC(X, a) NICAM_SHMEM_OLD_ORDERED(X, a) NICAM_SHMEM_COMPLEX(X, a)

/* Each reduction, as X(types on teams, types on active sets, _OP_reduce, _OP_to_all, operation). */
#define NICAM_SHMEM_REDUCTIONS(X) \
	X(NICAM_SHMEM_LOGICAL, NICAM_SHMEM_OLD_INTS, _and_reduce, _and_to_all, NICAM_AND) \
	X(NICAM_SHMEM_LOGICAL, NICAM_SHMEM_OLD_INTS, _or_reduce, _or_to_all, NICAM_OR) \
	X(NICAM_SHMEM_LOGICAL, NICAM_SHMEM_OLD_INTS, _xor_reduce, _xor_to_all, NICAM_XOR) \
	X(NICAM_SHMEM_RMA, NICAM_SHMEM_OLD_ORDERED, _max_reduce, _max_to_all, NICAM_MAX) \
	X(NICAM_SHMEM_RMA, NICAM_SHMEM_OLD_ORDERED, _min_reduce, _min_to_all, NICAM_MIN) \
	X(NICAM_SHMEM_ARITHMETIC, NICAM_SHMEM_OLD_ARITHMETIC, _sum_reduce, _sum_to_all, NICAM_SUM) \
	X(NICAM_SHMEM_ARITHMETIC, NICAM_SHMEM_OLD_ARITHMETIC, _prod_reduce, _prod_to_all, NICAM_PRODUCT)

#define NICAM_SHMEM_BITS(X) X(8) X(16) X(32) X(64) X(128)
/* clang-format on */

#define NICAM_SHMEM_LIST(...) __VA_ARGS__

#endif
