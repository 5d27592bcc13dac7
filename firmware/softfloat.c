// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "softfloat.h"

/* Significands are worked on with their leading bit here, which leaves room for a carry. */
#define LEAD 61

struct number {
	u64 significand;
	s64 exponent; /* Biased. Below 1 for what is subnormal when packed. */
};

static u64 sign_bit(u32 format)
{
	return format == NICAM_BINARY32 ? 1ULL << 31 : 1ULL << 63;
}

static u64 infinity(u32 format)
{
	return sign_bit(format) - (1ULL << format);
}

static u64 not_a_number(u32 format)
{
	return infinity(format) | 1ULL << (format - 1);
}

static u64 magnitude(u32 format, u64 value)
{
	return value & (sign_bit(format) - 1);
}

/* Whatever falls off is remembered in the lowest bit, for rounding. */
static u64 shift_sticky(u64 value, u64 count)
{
	if (count > 63)
		return !!value;
	return value >> count | ((value & ((1ULL << count) - 1)) != 0);
}

static struct number normalise(u64 significand, s64 exponent)
{
	s64 shift = __builtin_clzll(significand) - (63 - LEAD);

	return (struct number){ shift < 0 ? shift_sticky(significand, -shift) :
					    significand << shift,
				exponent - shift };
}

/* Of a finite magnitude other than zero. */
static struct number unpack(u32 format, u64 value)
{
	u64 fraction = value & ((1ULL << format) - 1);
	s64 exponent = value >> format;

	if (!exponent)
		return normalise(fraction << (LEAD - format), 1);
	return (struct number){ (fraction | 1ULL << format) << (LEAD - format), exponent };
}

/* The leading bit, or a carry from rounding, adds itself to the exponent's field. */
static u64 pack(u32 format, struct number number)
{
	u64 half = 1ULL << (LEAD - format - 1);
	u64 kept, dropped;

	if (number.exponent >= (s64)(infinity(format) >> format))
		return infinity(format);
	if (number.exponent < 1) {
		number.significand = shift_sticky(number.significand, 1 - number.exponent);
		number.exponent = 1;
	}
	kept = number.significand >> (LEAD - format);
	dropped = number.significand & (2 * half - 1);
	kept += dropped + (kept & 1) > half;
	return ((u64)(number.exponent - 1) << format) + kept;
}

NICAM_VERIFIED u64 nicam_float_add(u32 format, u64 a, u64 b)
{
	u64 large = magnitude(format, a) < magnitude(format, b) ? b : a, small = a ^ b ^ large;
	bool opposed = (a ^ b) & sign_bit(format);
	struct number x, y;
	u64 sum;

	if (magnitude(format, large) > infinity(format))
		return not_a_number(format);
	if (opposed && magnitude(format, large) == magnitude(format, small))
		return magnitude(format, large) == infinity(format) ? not_a_number(format) : 0;
	if (magnitude(format, large) == infinity(format) || !magnitude(format, small))
		return large;

	x = unpack(format, magnitude(format, large));
	y = unpack(format, magnitude(format, small));
	y.significand = shift_sticky(y.significand, x.exponent - y.exponent);
	sum = opposed ? x.significand - y.significand : x.significand + y.significand;
	return (large & sign_bit(format)) | pack(format, normalise(sum, x.exponent));
}

/* The upper half of a 128-bit product, sticky. */
static u64 multiply_high(u64 a, u64 b)
{
	u64 low = (u64)(u32)a * (u32)b;
	u64 middle = (a >> 32) * (u32)b + (low >> 32);
	u64 crossed = (u64)(u32)a * (b >> 32) + (u32)middle;

	return ((a >> 32) * (b >> 32) + (middle >> 32) + (crossed >> 32)) |
	       ((u32)(low | crossed) != 0);
}

NICAM_VERIFIED u64 nicam_float_multiply(u32 format, u64 a, u64 b)
{
	u64 sign = (a ^ b) & sign_bit(format), bias = infinity(format) >> (format + 1);
	struct number x, y;

	a = magnitude(format, a);
	b = magnitude(format, b);
	if (a > infinity(format) || b > infinity(format))
		return not_a_number(format);
	if (a == infinity(format) || b == infinity(format))
		return a && b ? sign | infinity(format) : not_a_number(format);
	if (!a || !b)
		return sign;

	/* Two leading bits at 63 and 62 put the product's at LEAD, or one above. */
	x = unpack(format, a);
	y = unpack(format, b);
	return sign | pack(format, normalise(multiply_high(x.significand << 2, y.significand << 1),
					     x.exponent + y.exponent - bias));
}

/* Rises with the number. */
static u64 ordinal(u32 format, u64 value)
{
	return value & sign_bit(format) ? magnitude(format, ~value) : value | sign_bit(format);
}

NICAM_VERIFIED u64 nicam_float_pick(u32 format, u64 a, u64 b, u32 greater)
{
	if (magnitude(format, a) > infinity(format) || magnitude(format, b) > infinity(format))
		return not_a_number(format);
	return (ordinal(format, a) < ordinal(format, b)) == !!greater ? b : a;
}
