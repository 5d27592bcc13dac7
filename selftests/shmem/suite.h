/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_SHMEM_SUITE_H
#define NICAM_SHMEM_SUITE_H

#include <shmem.h>

#include "../lib/case.h"

/* The standard's types, listed apart from the header's own tables. */
/* clang-format off */
#define BITWISE(X, a) \
	X(unsigned int, _uint, a) X(unsigned long, _ulong, a) X(unsigned long long, _ulonglong, a) \
	X(int32_t, _int32, a) X(int64_t, _int64, a) X(uint32_t, _uint32, a) X(uint64_t, _uint64, a)
#define AMO(X, a) \
	BITWISE(X, a) X(int, _int, a) X(long, _long, a) X(long long, _longlong, a) \
	X(size_t, _size, a) X(ptrdiff_t, _ptrdiff, a)
#define SYNC(X, a) AMO(X, a) X(short, _short, a) X(unsigned short, _ushort, a)
#define FLOATS(X, a) X(float, _float, a) X(double, _double, a)
#define RMA(X, a) \
	SYNC(X, a) FLOATS(X, a) X(long double, _longdouble, a) X(char, _char, a) \
	X(signed char, _schar, a) X(unsigned char, _uchar, a) X(int8_t, _int8, a) \
	X(int16_t, _int16, a) X(uint8_t, _uint8, a) X(uint16_t, _uint16, a)
#define ARITHMETIC(X, a) RMA(X, a) X(float _Complex, _complexf, a) X(double _Complex, _complexd, a)
/* clang-format on */

#endif
