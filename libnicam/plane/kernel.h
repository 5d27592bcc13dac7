/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The loops over cells, for every type. Most are built for several instruction sets. */
#ifndef NICAM_KERNEL_H
#define NICAM_KERNEL_H

#include <nicam/plane.h>
#include <stdbool.h>

#include "../port/system.h"

/* A buffer on the stack holds so many cells. */
#define NICAM_STRIP 512

/* For nicam_cells_scatter(), beside the reductions. */
#define NICAM_OVERWRITE ((enum nicam_reduction)(NICAM_XOR + 1))

/* Name, name in messages, type, the unsigned type in which it wraps, kind, least and greatest. */
#define NICAM_NUMBERS(X)                                                    \
	X(INT8, "int8", int8_t, uint32_t, INTEGER, INT8_MIN, INT8_MAX)      \
	X(INT16, "int16", int16_t, uint32_t, INTEGER, INT16_MIN, INT16_MAX) \
	X(INT32, "int32", int32_t, uint32_t, INTEGER, INT32_MIN, INT32_MAX) \
	X(INT64, "int64", int64_t, uint64_t, INTEGER, INT64_MIN, INT64_MAX) \
	X(UINT8, "uint8", uint8_t, uint32_t, INTEGER, 0, UINT8_MAX)         \
	X(UINT16, "uint16", uint16_t, uint32_t, INTEGER, 0, UINT16_MAX)     \
	X(UINT32, "uint32", uint32_t, uint32_t, INTEGER, 0, UINT32_MAX)     \
	X(UINT64, "uint64", uint64_t, uint64_t, INTEGER, 0, UINT64_MAX)     \
	X(FLOAT, "float", float, float, REAL, -INFINITY, INFINITY)          \
	X(DOUBLE, "double", double, double, REAL, -INFINITY, INFINITY)

static inline bool nicam_cell_is_real(enum nicam_cell type)
{
	return type == NICAM_CELL_FLOAT || type == NICAM_CELL_DOUBLE;
}

static inline size_t nicam_cell_width(enum nicam_cell type)
{

#define WIDTH(name, word, T, ...) [NICAM_CELL_##name] = sizeof(T),
	static const uint8_t widths[] = { [NICAM_CELL_BIT] = 1, NICAM_NUMBERS(WIDTH) };
#undef WIDTH

	return widths[type];
}

/* The member of union nicam_total that holds it. */
static inline enum nicam_cell nicam_cell_widened(enum nicam_cell type)
{
	return nicam_cell_is_real(type) ? NICAM_CELL_DOUBLE :
	       type <= NICAM_CELL_INT64 ? NICAM_CELL_INT64 :
					  NICAM_CELL_UINT64;
}

bool nicam_cell_has_op(enum nicam_cell type, enum nicam_op op);

/* In the first bytes of the result. */
union nicam_total nicam_cell_identity(enum nicam_cell type, enum nicam_reduction op);

/* value may be NULL, for 0. */
void nicam_cells_fill(size_t width, void *to, const void *value, size_t count);
void nicam_cells_op(enum nicam_cell type, void *to, const void *a, enum nicam_op op, const void *b,
		    size_t count);
void nicam_cells_select(size_t width, void *to, const uint8_t *bits, const void *if_set,
			const void *if_clear, size_t count);
void nicam_cells_convert(enum nicam_cell to_type, void *to, enum nicam_cell from_type,
			 const void *from, size_t count);

/* to[at[i]] = to[at[i]] op from[i], and to[i] = from[at[i]]. */
void nicam_cells_scatter(enum nicam_cell type, void *to, const uint32_t *at,
			 enum nicam_reduction op, const void *from, size_t count);
void nicam_cells_gather(size_t width, void *to, const void *from, const uint32_t *at, size_t count);

/* Runs the statement with T as the unsigned type of that width. */
#define NICAM_BY_WIDTH(width, ...)          \
	do {                                \
		if ((width) == 1) {         \
			typedef uint8_t T;  \
			__VA_ARGS__;        \
		} else if ((width) == 2) {  \
			typedef uint16_t T; \
			__VA_ARGS__;        \
		} else if ((width) == 4) {  \
			typedef uint32_t T; \
			__VA_ARGS__;        \
		} else {                    \
			typedef uint64_t T; \
			__VA_ARGS__;        \
		}                           \
	} while (0)

#endif
