// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Shifts and weighted sums of neighbours. A block is first taken as one long row, in which the
 * end of a row sees the start of the next. Its first and last columns are then put right.
 */
#include <string.h>

#include "statement.h"

#define TAPS_MAX 9

struct stencil {
	size_t width;
	union nicam_total outside;
	bool reads_halos;
	int taps;
	int right[TAPS_MAX];
	long offset[TAPS_MAX];
	double weight[TAPS_MAX];
};

static void add_tap(struct stencil *stencil, long columns, int down, int right, double weight)
{
	stencil->reads_halos |= down;
	stencil->right[stencil->taps] = right;
	stencil->offset[stencil->taps] = down * columns + right;
	stencil->weight[stencil->taps++] = weight;
}

static int run(struct nicam_plane *to, const struct nicam_plane *from, const void *outside,
	       struct stencil *stencil, void (*function)(void *, const struct nicam_block *))
{
	struct nicam_statement statement = { .to = to,
					     .from = { from },
					     .reads_halos = stencil->reads_halos,
					     .reads_sideways = true,
					     .outside = &stencil->outside,
					     .function = function,
					     .context = stencil };

	stencil->width = from->width;
	if (outside)
		memcpy(&stencil->outside, outside, from->width);
	if (from->type == NICAM_CELL_BIT)
		stencil->outside.u = !!stencil->outside.u;
	return nicam_statement_run(&statement);
}

static void shift(void *context, const struct nicam_block *block)
{
	const struct stencil *stencil = context;
	long column = stencil->right[0] < 0 ? 0 : block->columns - 1;

	memcpy(block->to, (const char *)block->from[0] + stencil->offset[0] * (long)stencil->width,
	       nicam_block_cells(block) * stencil->width);
	for (long row = 0; row < block->rows && stencil->right[0]; row++)
		NICAM_BY_WIDTH(stencil->width, ((T *)block->to)[row * block->columns + column] =
						       *(const T *)&stencil->outside);
}

int nicam_plane_shift(struct nicam_plane *to, const struct nicam_plane *from, int down, int right,
		      const void *outside)
{
	int error = nicam_plane_like(to, from);
	struct stencil stencil = {};

	if (error)
		return error;
	if (down < -1 || down > 1 || right < -1 || right > 1)
		return nicam_report(
			to->grid->port, -EINVAL,
			"a shift is by -1, 0 or 1, not by %d and %d; a route goes further", down,
			right);
	add_tap(&stencil, to->grid->columns, down, right, 1);
	return run(to, from, outside, &stencil, shift);
}

/* Each number of taps gets its own loop, which the compiler can unroll and vectorise. */
#define WEIGH(T)                                                                                   \
	static inline __attribute__((always_inline)) void weigh_taps_##T(                          \
		const struct stencil *stencil, const struct nicam_block *block, int taps)          \
	{                                                                                          \
		T *restrict to = block->to, weight[TAPS_MAX];                                      \
		const T *from = block->from[0], outside = *(const T *)&stencil->outside;           \
		long cells = block->rows * block->columns, last = block->columns - 1;              \
		const T *tap[TAPS_MAX];                                                            \
                                                                                                   \
		for (int t = 0; t < taps; t++) {                                                   \
			tap[t] = from + stencil->offset[t];                                        \
			weight[t] = (T)stencil->weight[t];                                         \
		}                                                                                  \
		for (long i = 0; i < cells; i++) {                                                 \
			T sum = weight[0] * tap[0][i];                                             \
                                                                                                   \
			for (int t = 1; t < taps; t++)                                             \
				sum += weight[t] * tap[t][i];                                      \
			to[i] = sum;                                                               \
		}                                                                                  \
		for (long row = 0; row < cells; row += last + 1) {                                 \
			for (long column = 0; column <= last; column += last ?: 1) {               \
				T sum = -0.0;                                                      \
                                                                                                   \
				for (int t = 0; t < taps; t++)                                     \
					sum += weight[t] * ((size_t)(column + stencil->right[t]) > \
									    (size_t)last ?         \
								    outside :                      \
								    tap[t][row + column]);         \
				to[row + column] = sum;                                            \
			}                                                                          \
		}                                                                                  \
	}                                                                                          \
	NICAM_VECTORISED static void weigh_##T(void *context, const struct nicam_block *whole)     \
	{                                                                                          \
		const struct stencil *stencil = context;                                           \
		struct nicam_block block = *whole;                                                 \
                                                                                                   \
		for (long row = 0; row < whole->rows; row += block.rows) {                         \
			block.rows = (long)nicam_min(whole->rows - row,                            \
						     CACHED_CELLS / block.columns + 1);            \
			block.to = (T *)whole->to + row * block.columns;                           \
			block.from[0] = (const T *)whole->from[0] + row * block.columns;           \
			switch (stencil->taps) {                                                   \
				TAPS(T, 1)                                                         \
				TAPS(T, 2)                                                         \
				TAPS(T, 3)                                                         \
				TAPS(T, 4)                                                         \
				TAPS(T, 5)                                                         \
				TAPS(T, 6)                                                         \
				TAPS(T, 7)                                                         \
				TAPS(T, 8) default : weigh_taps_##T(stencil, &block, TAPS_MAX);    \
			}                                                                          \
		}                                                                                  \
	}
#define TAPS(T, taps)                                  \
	case taps:                                     \
		weigh_taps_##T(stencil, &block, taps); \
		break;

/* The columns are put right while their rows are still in the cache. */
#define CACHED_CELLS 1024

WEIGH(float)
WEIGH(double)

int nicam_plane_stencil(struct nicam_plane *to, const struct nicam_plane *from,
			const double weights[3][3], const void *outside)
{
	int error = nicam_plane_like(to, from);
	struct stencil stencil = {};

	if (error)
		return error;
	if (!weights)
		return nicam_report(to->grid->port, -EINVAL, "a stencil needs its weights");
	if (!nicam_cell_is_real(from->type))
		return nicam_report(to->grid->port, -EINVAL,
				    "a stencil is for floats and doubles; see nicam_plane_apply()");
	for (int i = 0; i < TAPS_MAX; i++) {
		if (weights[i / 3][i % 3] != 0)
			add_tap(&stencil, to->grid->columns, i / 3 - 1, i % 3 - 1,
				weights[i / 3][i % 3]);
	}
	if (!stencil.taps)
		return nicam_plane_fill(to, &stencil.outside);
	return run(to, from, outside, &stencil,
		   from->type == NICAM_CELL_FLOAT ? weigh_float : weigh_double);
}
