// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The firmware's floating point, against this machine's. */
#include <kselftest_harness.h>
#include <math.h>

#include "../world.h"
#include "firmware/combine.h"

#define TRIALS 1000000

/* Most are near another number, an end of the range or a tie, which random bits never are. */
static u64 awkward_number(u32 fraction_bits, u32 exponent_bits, u64 other)
{
	u64 top = (1ULL << exponent_bits) - 1, fraction = sim_random();
	const u64 exponents[] = {
		sim_random(),
		sim_below(3),
		top - sim_below(3),
		top / 2 + sim_below(9) - 4,
		(other >> fraction_bits) + sim_below(2 * fraction_bits + 7) - fraction_bits,
		top / 2 - (other >> fraction_bits) - sim_below(fraction_bits + 3)
	};
	const u64 fractions[] = { fraction,
				  0,
				  ~0ULL,
				  fraction << sim_below(fraction_bits),
				  fraction >> sim_below(64),
				  other + sim_below(5) - 2 };

	return (sim_below(2) << exponent_bits | (exponents[sim_below(ARRAY_SIZE(exponents))] & top))
		       << fraction_bits |
	       (fractions[sim_below(ARRAY_SIZE(fractions))] & ((1ULL << fraction_bits) - 1));
}

#define ARITHMETIC_TEST(type, kind, fraction_bits, exponent_bits)                                  \
	TEST(type##_arithmetic_matches_the_hardware_to_the_bit)                                    \
	{                                                                                          \
		for (int i = 0; i < TRIALS; i++) {                                                 \
			u64 a = awkward_number(fraction_bits, exponent_bits, 0);                   \
			u64 b = awkward_number(fraction_bits, exponent_bits, a);                   \
			type x, y;                                                                 \
                                                                                                   \
			memcpy(&x, &a, sizeof(x));                                                 \
			memcpy(&y, &b, sizeof(y));                                                 \
			for (u32 op = NICAM_COMBINE_SUM; op <= NICAM_COMBINE_MAX; op++) {          \
				bool below = x < y || (x == y && signbit(x));                      \
				type results[] = { x + y, x * y, below ? x : y, below ? y : x };   \
				u64 wanted = 0;                                                    \
                                                                                                   \
				if (isunordered(x, y) || isnan(results[op]))                       \
					results[op] = NAN;                                         \
				memcpy(&wanted, &results[op], sizeof(x));                          \
				ASSERT_EQ(nicam_combine_words(NICAM_RECIPE(1, op, kind, 0), a, b), \
					  wanted)                                                  \
				TH_LOG("operation %u on %llx and %llx", op, a, b);                 \
			}                                                                          \
		}                                                                                  \
	}

ARITHMETIC_TEST(float, NICAM_COMBINE_FLOAT, 23, 8)
ARITHMETIC_TEST(double, NICAM_COMBINE_DOUBLE, 52, 11)
