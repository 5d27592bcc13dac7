/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Reductions on a collective's operands. */
#ifndef NICAM_COMBINE_H
#define NICAM_COMBINE_H

#include "wire.h"

enum nicam_combine_op {
	NICAM_COMBINE_SUM,
	NICAM_COMBINE_PRODUCT,
	NICAM_COMBINE_MIN,
	NICAM_COMBINE_MAX,
	NICAM_COMBINE_AND,
	NICAM_COMBINE_OR,
	NICAM_COMBINE_XOR,
};

/* Each word is one element. Narrower integers travel extended to 64 bits. */
enum nicam_combine_type {
	NICAM_COMBINE_UNSIGNED,
	NICAM_COMBINE_SIGNED,
	NICAM_COMBINE_FLOAT,
	NICAM_COMBINE_DOUBLE,
};

/* The tag is the library's: it tells apart calls that combine alike. */
#define NICAM_RECIPE(words, op, type, tag) ((words) | (op) << 4 | (type) << 8 | (u32)(tag) << 12)

/* What differing recipes combine to, so that every rank learns of the mistake. */
#define NICAM_RECIPE_MISMATCH 0xfffffff0U

static inline u32 nicam_recipe_words(u32 recipe)
{
	u32 words = recipe & 0xf;

	return words < NICAM_OPERAND_WORDS ? words : NICAM_OPERAND_WORDS;
}

/* Copies the words in use. Either side may be the user's memory. */
int nicam_operand_copy(struct nicam_operand *to, const struct nicam_operand *from);

/* Every reduction is commutative to the bit, so both ends of an exchange get one result. */
int nicam_combine(struct nicam_operand *total, const struct nicam_operand *operand);
u64 nicam_combine_words(u32 recipe, u64 a, u64 b);

#endif
