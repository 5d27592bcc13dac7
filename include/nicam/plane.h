/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Planes: two-dimensional arrays that are spread over the ranks, in bands of rows.
 *
 * Every rank makes the same calls in the same order, from one thread at a time for each port.
 * As far as cells go, each call acts as if a barrier followed it. Errors are as in nicam.h. A
 * rank that alone gets one, for want of memory or of a root's buffer, must end the job.
 *
 * A call's planes are of one grid and one type, unless it says otherwise. Its result may be one
 * of its operands. A value is a pointer to one cell of that type.
 */
#ifndef NICAM_PLANE_H
#define NICAM_PLANE_H

#include <nicam.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct nicam_grid;
struct nicam_plane;
struct nicam_regions;

/* Grids: a shape, and the means to communicate. Free their planes and regions first. */

#define NICAM_SIDE_MAX 65535

int nicam_grid_new(struct nicam_port *port, long rows, long columns, struct nicam_grid **grid);
int nicam_grid_free(struct nicam_grid *grid);

enum nicam_barriers {
	NICAM_BARRIERS_HIDDEN,
	NICAM_BARRIERS_BLOCKING, /* After each statement, for comparison. */
	NICAM_BARRIERS_NONE, /* For timing only: what reads neighbours gives wrong results. */
};

int nicam_grid_barriers(struct nicam_grid *grid, enum nicam_barriers barriers);

/* This rank's nanoseconds so far, of waiting for barriers and of sending edges. */
void nicam_grid_times(const struct nicam_grid *grid, uint64_t *waiting, uint64_t *sending);

/* Planes */

/* The first ten are those of enum nicam_type. A bit is a byte, of 0 or 1. */
enum nicam_cell {
	NICAM_CELL_INT8,
	NICAM_CELL_INT16,
	NICAM_CELL_INT32,
	NICAM_CELL_INT64,
	NICAM_CELL_UINT8,
	NICAM_CELL_UINT16,
	NICAM_CELL_UINT32,
	NICAM_CELL_UINT64,
	NICAM_CELL_FLOAT,
	NICAM_CELL_DOUBLE,
	NICAM_CELL_BIT,
};

/* It starts as zeros. */
int nicam_plane_new(struct nicam_grid *grid, enum nicam_cell type, struct nicam_plane **plane);
void nicam_plane_free(struct nicam_plane *plane);

/* whole has every cell, row by row. It matters only at the root. */
#define NICAM_EVERY_RANK (-1)
int nicam_plane_scatter(struct nicam_plane *to, int root, const void *whole);
int nicam_plane_gather(const struct nicam_plane *from, int root, void *whole);

/* Cell by cell */

int nicam_plane_fill(struct nicam_plane *to, const void *value);

enum nicam_axis {
	NICAM_ROW,
	NICAM_COLUMN,
	NICAM_INDEX, /* row * columns + column */
};

int nicam_plane_count(struct nicam_plane *to, enum nicam_axis axis);

/* Between any types. Integers wrap, reals saturate with NaN as 0, and a bit is 1 unless 0. */
int nicam_plane_convert(struct nicam_plane *to, const struct nicam_plane *from);

/*
 * The first seven are those of enum nicam_reduction, with the same rules. Integers wrap.
 * Dividing one by 0 gives 0, and its remainder is the dividend. A shift's count is taken modulo
 * the width. Bits have MULTIPLY to XOR, and the comparisons.
 */
enum nicam_op {
	NICAM_ADD,
	NICAM_MULTIPLY,
	NICAM_LEAST,
	NICAM_GREATEST,
	NICAM_BIT_AND,
	NICAM_BIT_OR,
	NICAM_BIT_XOR,
	NICAM_REMAINDER,
	NICAM_SHIFT_LEFT,
	NICAM_SHIFT_RIGHT,
	NICAM_SUBTRACT,
	NICAM_DIVIDE,
	/* These give a plane of bits. */
	NICAM_EQUAL,
	NICAM_UNEQUAL,
	NICAM_LESS,
	NICAM_AT_MOST,
	NICAM_GREATER,
	NICAM_AT_LEAST,
};

int nicam_plane_op(struct nicam_plane *to, const struct nicam_plane *a, enum nicam_op op,
		   const struct nicam_plane *b);
int nicam_plane_op_value(struct nicam_plane *to, const struct nicam_plane *a, enum nicam_op op,
			 const void *value);

/* Complements integers or bits. */
int nicam_plane_not(struct nicam_plane *to, const struct nicam_plane *from);

int nicam_plane_select(struct nicam_plane *to, const struct nicam_plane *bits,
		       const struct nicam_plane *if_set, const struct nicam_plane *if_clear);

/* In 64 bits: i for signed planes, u for unsigned ones and bits, and f for reals. */
union nicam_total {
	int64_t i;
	uint64_t u;
	double f;
};

int nicam_plane_reduce(const struct nicam_plane *from, enum nicam_reduction op,
		       union nicam_total *total);

/* Neighbours. outside is the value of the cells around the plane, or NULL for 0. */

/* to[r][c] = from[r + down][c + right], where both are -1, 0 or 1. */
int nicam_plane_shift(struct nicam_plane *to, const struct nicam_plane *from, int down, int right,
		      const void *outside);

/* For reals: the sum, in order, of each weights[1 + down][1 + right] but 0 times that neighbour. */
int nicam_plane_stencil(struct nicam_plane *to, const struct nicam_plane *from,
			const double weights[3][3], const void *outside);

#define NICAM_OPERANDS_MAX 8

/* Some of this rank's rows. The pointers are to the first, and the others follow with no gap. */
struct nicam_block {
	long first_row, rows, columns;
	void *to;
	const void *from[NICAM_OPERANDS_MAX];
};

/* The function may read the row before its block and the row after. Outside, those are zeros. */
#define NICAM_NEIGHBOURS 1U

/*
 * Calls the function for blocks that cover this rank's rows, in any order. It must write every
 * cell of to, unless that is NULL. The planes may be of any types.
 */
int nicam_plane_apply(struct nicam_plane *to, const struct nicam_plane *const *from, int count,
		      unsigned int flags,
		      void (*function)(void *context, const struct nicam_block *block),
		      void *context);

/*
 * Routing
 *
 * Each cell of from goes to the address in rows and columns, which are planes of UINT16. to may
 * be of another grid. An address outside it is dropped.
 */

/* Where several meet, one of them arrives. A cell that gets none becomes 0. */
int nicam_plane_route(struct nicam_plane *to, const struct nicam_plane *from,
		      const struct nicam_plane *rows, const struct nicam_plane *columns);

/* A cell that gets none becomes op's identity: 0, 1, all ones, or the type's greatest or least. */
int nicam_plane_route_with(struct nicam_plane *to, const struct nicam_plane *from,
			   const struct nicam_plane *rows, const struct nicam_plane *columns,
			   enum nicam_reduction op);

/* As that route, but no addresses travel. to's rows are from's columns, and the reverse. */
int nicam_plane_transpose(struct nicam_plane *to, const struct nicam_plane *from);

/* Regions. Each call takes a fixed number of rounds, however long a region is. */

/* Neighbours are joined where both of the switches that face each other are 1. */
int nicam_regions_new(const struct nicam_plane *west, const struct nicam_plane *east,
		      const struct nicam_plane *north, const struct nicam_plane *south,
		      struct nicam_regions **regions);

/* Neighbours are joined where they are equal. */
int nicam_regions_of(const struct nicam_plane *plane, struct nicam_regions **regions);
void nicam_regions_free(struct nicam_regions *regions);

uint64_t nicam_regions_count(const struct nicam_regions *regions);

/* Gives each cell of a UINT32 plane its region's number. They go from 0, by their first cells. */
int nicam_regions_label(struct nicam_plane *to, const struct nicam_regions *regions);

/* Gives each cell the combination of its whole region's. */
int nicam_regions_combine(struct nicam_plane *to, const struct nicam_regions *regions,
			  const struct nicam_plane *from, enum nicam_reduction op);

/* Mark the cells that hold their region's least, or greatest, value. With a NaN, none does. */
int nicam_regions_select_min(struct nicam_plane *bits, const struct nicam_regions *regions,
			     const struct nicam_plane *from);
int nicam_regions_select_max(struct nicam_plane *bits, const struct nicam_regions *regions,
			     const struct nicam_plane *from);

/* Gives each cell the value of its region's sender. Several are ORed bit by bit, and none is 0. */
int nicam_regions_broadcast(struct nicam_plane *to, const struct nicam_regions *regions,
			    const struct nicam_plane *from, const struct nicam_plane *senders);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
