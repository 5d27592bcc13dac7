// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "combine.h"
#include "softfloat.h"

static bool is_less(u32 type, u64 a, u64 b)
{
	return type == NICAM_COMBINE_SIGNED ? (s64)a < (s64)b : a < b;
}

static u64 combine_floats(u32 format, u32 op, u64 a, u64 b)
{
	if (op == NICAM_COMBINE_SUM)
		return nicam_float_add(format, a, b);
	if (op == NICAM_COMBINE_PRODUCT)
		return nicam_float_multiply(format, a, b);
	return nicam_float_pick(format, a, b, op == NICAM_COMBINE_MAX);
}

NICAM_VERIFIED u64 nicam_combine_words(u32 recipe, u64 a, u64 b)
{
	u32 type = recipe >> 8 & 0xf, op = recipe >> 4 & 0xf;

	if (type >= NICAM_COMBINE_FLOAT)
		return combine_floats(type == NICAM_COMBINE_FLOAT ? NICAM_BINARY32 : NICAM_BINARY64,
				      op, a, b);
	switch (op) {
	case NICAM_COMBINE_SUM:
		return a + b;
	case NICAM_COMBINE_PRODUCT:
		return a * b;
	case NICAM_COMBINE_MIN:
		return is_less(type, a, b) ? a : b;
	case NICAM_COMBINE_MAX:
		return is_less(type, a, b) ? b : a;
	case NICAM_COMBINE_AND:
		return a & b;
	case NICAM_COMBINE_OR:
		return a | b;
	default:
		return a ^ b;
	}
}

NICAM_VERIFIED int nicam_operand_copy(struct nicam_operand *to, const struct nicam_operand *from)
{
	u32 recipe;

	if (!to || !from)
		return 0;
	recipe = nicam_load(&from->recipe);
	to->recipe = recipe;
	to->reserved = 0;
	for (u32 i = 0; i < NICAM_OPERAND_WORDS && i < nicam_recipe_words(recipe); i++)
		to->words[i] = nicam_load(&from->words[i]);
	return 0;
}

NICAM_VERIFIED int nicam_combine(struct nicam_operand *total, const struct nicam_operand *operand)
{
	u32 recipe;

	if (!total || !operand)
		return 0;
	recipe = nicam_load(&operand->recipe);
	if (recipe != total->recipe) {
		total->recipe = NICAM_RECIPE_MISMATCH;
		return 0;
	}
	for (u32 i = 0; i < NICAM_OPERAND_WORDS && i < nicam_recipe_words(recipe); i++)
		total->words[i] = nicam_combine_words(recipe, total->words[i],
						      nicam_load(&operand->words[i]));
	return 0;
}
