/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * IEEE 754 arithmetic in integers, since BPF has no floating point and the
 * kernel may not use it. It rounds to nearest even, and has one NaN, so a
 * result is the hardware's to the bit and does not depend on the operands' order.
 */
#ifndef NICAM_SOFTFLOAT_H
#define NICAM_SOFTFLOAT_H

#include "wire.h"

/* A format is named by the bits of its fraction. A float lies in the low half of its word. */
#define NICAM_BINARY32 23
#define NICAM_BINARY64 52

u64 nicam_float_add(u32 format, u64 a, u64 b);
u64 nicam_float_multiply(u32 format, u64 a, u64 b);

/* The lesser or the greater, where -0 is below +0. A NaN gives NaN. */
u64 nicam_float_pick(u32 format, u64 a, u64 b, u32 greater);

#endif
