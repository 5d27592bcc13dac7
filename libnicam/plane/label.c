// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finding the parts of this rank's band: by runs, 64 cells to a word. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "halo.h"
#include "region.h"

#define WORD 64

/* A cell is joined to the one before if op holds for west and east, or for north and south. */
struct joins {
	enum nicam_op op;
	const struct nicam_plane *west, *east, *north, *south;
};

static inline u64 pack_bits(const u8 *bytes)
{
	u64 bits = 0, eight;

	for (int i = 0; i < WORD; i += 8) {
		memcpy(&eight, bytes + i, sizeof(eight));
		bits |= (le64toh(eight) * 0x0102040810204080) >> 56 << i;
	}
	return bits;
}

/* Each of these has a byte for each cell, and zeros up to a whole word. */
static void find_joins(const struct joins *joins, long row, u8 *left, u8 *up)
{
	const struct nicam_plane *west = joins->west;
	const struct nicam_grid *grid = west->grid;
	long offset = row * (long)west->row_bytes;

	nicam_cells_op(west->type, left + 1, west->cells + offset + west->width, joins->op,
		       joins->east->cells + offset, grid->columns - 1);
	if (grid->first_row + row)
		nicam_cells_op(west->type, up, joins->north->cells + offset, joins->op,
			       joins->south->cells + offset - west->row_bytes, grid->columns);
}

/* Returns the number of runs so far. A join is passed over if the one to its left implies it. */
NICAM_VECTORISED static u32 add_row(const struct nicam_regions *regions, long row, u32 runs,
				    const u8 *left, const u8 *up)
{
	u64 *starts = regions->starts + row * regions->words, carried = 0;
	u32 *parents = regions->parts, runs_above = row ? regions->first_runs[row - 1] : 0;
	size_t columns = regions->grid->columns;
	size_t words = regions->words;

	regions->first_runs[row] = runs;
	for (size_t word = 0; word < words; word++, columns -= WORD) {
		u64 here = ~pack_bits(left + word * WORD) &
			   (columns < WORD ? (1ULL << columns) - 1 : ~0ULL);
		u64 above = row ? starts[word - words] : 0,
		    joined = row ? pack_bits(up + word * WORD) : 0;
		u32 count = __builtin_popcountll(here);
		u64 todo = joined & (here | above | ~(joined << 1 | carried));

		starts[word] = here;
		/* Where all edges are upright, each run goes on from the one above it. */
		if (here == above && !(here & ~joined)) {
			for (u32 i = 0; i < count; i++)
				parents[(size_t)runs + i] = parents[(size_t)runs_above + i];
			todo &= ~here;
		} else {
			for (u32 i = 0; i < count; i++)
				parents[(size_t)runs + i] = runs + i;
		}
		for (; todo; todo &= todo - 1) {
			u64 so_far = todo ^ (todo - 1);

			nicam_unite(parents, runs + __builtin_popcountll(here & so_far) - 1,
				    runs_above + __builtin_popcountll(above & so_far) - 1);
		}
		carried = joined >> (WORD - 1);
		runs += count;
		runs_above += __builtin_popcountll(above);
	}
	return runs;
}

static u32 number_parts(u32 *parents, u32 runs)
{
	u32 count = 0;

	for (u32 run = 0; run < runs; run++) {
		u32 parent = parents[run], is_root = parent == run;

		parents[run] = count;
		parents[run] = parents[parent];
		count += is_root;
	}
	return count;
}

static int label(struct nicam_regions *regions, const struct joins *joins)
{
	struct nicam_grid *grid = regions->grid;
	size_t bytes = regions->words * WORD;
	u8 *left = nicam_grid_memory(grid, 3 * bytes), *up, *above;
	u32 runs = 0;
	int error;

	regions->starts = nicam_grid_memory(grid, grid->own_rows * regions->words * sizeof(u64));
	regions->first_runs = nicam_grid_memory(grid, grid->own_rows * sizeof(u32));
	/* Only as many are touched as there are runs. */
	regions->parts = nicam_grid_memory(grid, nicam_own_cells(grid) * sizeof(u32));
	if (!left || !regions->starts || !regions->first_runs || !regions->parts) {
		free(left);
		return -ENOMEM;
	}
	up = left + bytes;
	above = up + bytes;
	for (long row = 0; row < grid->own_rows; row++) {
		find_joins(joins, row, left, row ? up : above);
		runs = add_row(regions, row, runs, left, up);
	}
	regions->part_count = number_parts(regions->parts, runs);
	error = nicam_regions_merge(regions, above);
	free(left);
	return error;
}

static int make(const struct joins *joins, struct nicam_regions **made)
{
	struct nicam_plane *south = (struct nicam_plane *)joins->south;
	struct nicam_grid *grid = south->grid;
	struct nicam_regions *regions = nicam_grid_memory(grid, sizeof(*regions));
	int error;

	if (!regions)
		return -ENOMEM;
	regions->grid = grid;
	regions->words = (grid->columns + WORD - 1) / WORD;
	error = nicam_halo_want(south) ?: nicam_halo_settle(grid, south->swap);
	error = error ?: label(regions, joins);
	if (error)
		nicam_regions_free(regions);
	else
		*made = regions;
	return error;
}

int nicam_regions_new(const struct nicam_plane *west, const struct nicam_plane *east,
		      const struct nicam_plane *north, const struct nicam_plane *south,
		      struct nicam_regions **regions)
{
	int error = nicam_plane_given(west) ?: nicam_plane_check(west, west->grid, NICAM_CELL_BIT);

	*regions = NULL;
	error = error ?: nicam_plane_like(east, west);
	error = error ?: nicam_plane_like(north, west);
	error = error ?: nicam_plane_like(south, west);
	return error ?: make(&(struct joins){ NICAM_BIT_AND, west, east, north, south }, regions);
}

int nicam_regions_of(const struct nicam_plane *plane, struct nicam_regions **regions)
{
	*regions = NULL;
	return nicam_plane_given(plane) ?:
		       make(&(struct joins){ NICAM_EQUAL, plane, plane, plane, plane }, regions);
}

void nicam_regions_free(struct nicam_regions *regions)
{
	if (!regions)
		return;
	free(regions->starts);
	free(regions->first_runs);
	free(regions->parts);
	free(regions->numbers);
	free(regions->shared_parts);
	free(regions);
}

NICAM_VECTORISED static void expand(const u64 *starts, const u32 *next_run, u32 *parts,
				    long columns)
{
	for (; columns > 0; columns -= WORD, parts += WORD) {
		u64 bits = *starts++;

		if (!bits && columns >= WORD) {
			u32 part = next_run[-1];

			for (int i = 0; i < WORD; i++)
				parts[i] = part;
			continue;
		}
		for (long i = 0, count = (long)nicam_min(columns, WORD); i < count;
		     i++, bits >>= 1) {
			next_run += bits & 1;
			parts[i] = next_run[-1];
		}
	}
}

void nicam_regions_row(const struct nicam_regions *regions, long row, u32 *parts)
{
	expand(regions->starts + row * regions->words, regions->parts + regions->first_runs[row],
	       parts, regions->grid->columns);
}
