// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Transposing. What one rank has for another is a rectangle, which goes in tiles, row by row of
 * tiles. Both work out the tile of each round, so a parcel holds only cells.
 */
#include <math.h>
#include <string.h>

#include "shuffle.h"

/* Rows that are read together, so that each line of the cache that is written gets filled. */
#define BAND 8

struct transpose {
	struct nicam_shuffle shuffle;
	const struct nicam_plane *to, *from;
	long height, width; /* Of a tile. */
	long round;
};

/* In the plane that is read, from the corner of the rectangle. */
struct tile {
	long row, column, rows, columns;
};

/* Returns whether there is such a tile. */
static bool find_tile(const struct transpose *transpose, int source, int target, long number,
		      struct tile *tile)
{
	long rows = nicam_band_rows(transpose->from->grid, source);
	long columns = nicam_band_rows(transpose->to->grid, target);
	long across = (columns + transpose->width - 1) / transpose->width;

	if (!across || number / across * transpose->height >= rows)
		return false;
	tile->row = number / across * transpose->height;
	tile->column = number % across * transpose->width;
	tile->rows = (long)nicam_min(transpose->height, rows - tile->row);
	tile->columns = (long)nicam_min(transpose->width, columns - tile->column);
	return true;
}

#define TURN(T, rows, first)                                            \
	for (long column = 0; column < tile->columns; column++) {       \
		for (long i = (first); i < (first) + (rows); i++)       \
			((T *)to)[column * to_stride + i] =             \
				((const T *)from)[i * stride + column]; \
	}

NICAM_VECTORISED static void turn(size_t width, void *restrict to, long to_stride,
				  const void *restrict from, long stride, const struct tile *whole)
{
	const struct tile copy = *whole, *tile = &copy;
	long row = 0;

	for (; row + BAND <= tile->rows; row += BAND)
		NICAM_BY_WIDTH(width, TURN(T, BAND, row));
	NICAM_BY_WIDTH(width, TURN(T, tile->rows - row, row));
}

static char *place_of(const struct transpose *transpose, int source, const struct tile *tile)
{
	const struct nicam_plane *to = transpose->to;

	return transpose->shuffle.cells + tile->column * to->row_bytes +
	       (nicam_band_start(transpose->from->grid, source) + tile->row) * to->width;
}

static bool pack(struct nicam_shuffle *shuffle)
{
	struct transpose *transpose = (struct transpose *)shuffle;
	const struct nicam_plane *from = transpose->from;
	const struct nicam_grid *grid = shuffle->grid;
	bool more = false;
	struct tile tile;

	for (int rank = 0; rank < grid->size; rank++) {
		struct nicam_parcel_head *parcel = nicam_shuffle_parcel(grid, rank);

		if (!find_tile(transpose, grid->rank, rank, transpose->round, &tile))
			continue;
		turn(from->width, parcel + 1, tile.rows,
		     from->cells + tile.row * from->row_bytes +
			     (nicam_band_start(transpose->to->grid, rank) + tile.column) *
				     from->width,
		     grid->columns, &tile);
		parcel->count = transpose->round + 1;
		parcel->bytes = tile.rows * tile.columns * from->width;
		more |= find_tile(transpose, grid->rank, rank, transpose->round + 1, &tile);
	}
	transpose->round++;
	return more;
}

static void unpack(struct nicam_shuffle *shuffle, int source,
		   const struct nicam_parcel_head *parcel)
{
	const struct transpose *transpose = (struct transpose *)shuffle;
	const struct nicam_plane *to = transpose->to;
	struct tile tile;

	if (!parcel->count ||
	    !find_tile(transpose, source, shuffle->grid->rank, parcel->count - 1, &tile))
		return;
	for (long column = 0; column < tile.columns; column++)
		memcpy(place_of(transpose, source, &tile) + column * to->row_bytes,
		       (const char *)(parcel + 1) + column * tile.rows * to->width,
		       tile.rows * to->width);
}

/* Square, unless a band is too thin for that. */
static void shape_tiles(struct transpose *transpose)
{
	const struct nicam_plane *from = transpose->from;
	long cells = (long)(nicam_shuffle_room(from->grid) / from->width);
	long side = (long)sqrt((double)cells) / BAND * BAND;

	transpose->height = (long)nicam_min(nicam_max(side, cells / transpose->to->grid->band),
					    from->grid->band);
	transpose->width = cells / transpose->height;
}

int nicam_plane_transpose(struct nicam_plane *to, const struct nicam_plane *from)
{
	struct transpose transpose = { .shuffle = { pack, unpack, NULL, NULL },
				       .to = to,
				       .from = from };
	int error = nicam_plane_given(from) ?: nicam_shuffle_check(to, from);

	if (error)
		return error;
	if (to->grid->rows != from->grid->columns || to->grid->columns != from->grid->rows)
		return nicam_report(to->grid->port, -EINVAL,
				    "the transpose of %ld by %ld needs a grid of %ld by %ld",
				    from->grid->rows, from->grid->columns, from->grid->columns,
				    from->grid->rows);
	transpose.shuffle.grid = from->grid;
	shape_tiles(&transpose);
	return nicam_shuffle_into(&transpose.shuffle, to, to == from, NULL);
}
