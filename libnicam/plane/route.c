// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Routes. A parcel holds its messages' values, then their places in the receiver's band. */
#include <string.h>

#include "shuffle.h"

struct route {
	struct nicam_shuffle shuffle;
	const struct nicam_plane *to, *from;
	const u16 *rows, *columns;
	enum nicam_reduction op;
	size_t next;
};

static size_t places_offset(size_t count, size_t width)
{
	return (count * width + sizeof(u32) - 1) / sizeof(u32) * sizeof(u32);
}

static inline __attribute__((always_inline)) void sort_cells(struct route *route, size_t width,
							     size_t room)
{
	const struct nicam_grid *grid = route->shuffle.grid, *there = route->to->grid;
	const u32 rows = there->rows, columns = there->columns, band = there->band;
	/* Exact for all 16-bit rows, and quicker than dividing. */
	const u64 inverse = UINT32_MAX / band + 1ULL;
	const size_t end = nicam_own_cells(grid), places = places_offset(room, width);
	const size_t parcel_bytes = grid->parcel_bytes;
	const u16 *to_rows = route->rows, *to_columns = route->columns;
	const char *values = route->from->cells;
	char *outbox = grid->outbox;
	size_t i = route->next;

	for (; i < end; i++) {
		u32 row = to_rows[i], column = to_columns[i], rank = (row * inverse) >> 32, count;
		struct nicam_parcel_head *parcel;

		if (unlikely(row >= rows || column >= columns))
			continue;
		parcel = (struct nicam_parcel_head *)(outbox + rank * parcel_bytes);
		count = parcel->count;
		if (unlikely(count == room))
			break;
		parcel->count = count + 1;
		memcpy((char *)(parcel + 1) + count * width, values + i * width, width);
		((u32 *)((char *)(parcel + 1) + places))[count] =
			(row - rank * band) * columns + column;
	}
	route->next = i;
}

static bool pack(struct nicam_shuffle *shuffle)
{
	struct route *route = (struct route *)shuffle;
	const struct nicam_grid *grid = shuffle->grid;
	size_t width = route->from->width;
	size_t room = (nicam_shuffle_room(grid) - sizeof(u32)) / (width + sizeof(u32));

	NICAM_BY_WIDTH(width, sort_cells(route, sizeof(T), room));
	for (int rank = 0; rank < grid->size; rank++) {
		struct nicam_parcel_head *parcel = nicam_shuffle_parcel(grid, rank);
		size_t places = places_offset(parcel->count, width);
		char *data = (char *)(parcel + 1);

		memmove(data + places, data + places_offset(room, width),
			parcel->count * sizeof(u32));
		parcel->bytes = places + parcel->count * sizeof(u32);
	}
	return route->next < nicam_own_cells(grid);
}

static void unpack(struct nicam_shuffle *shuffle, int source,
		   const struct nicam_parcel_head *parcel)
{
	const struct route *route = (struct route *)shuffle;
	const char *data = (const char *)(parcel + 1);

	nicam_cells_scatter(route->to->type, shuffle->cells,
			    (const u32 *)(data + places_offset(parcel->count, route->to->width)),
			    route->op, data, parcel->count);
}

static int run(struct nicam_plane *to, const struct nicam_plane *from,
	       const struct nicam_plane *rows, const struct nicam_plane *columns,
	       enum nicam_reduction op)
{
	struct route route = {
		.shuffle = { pack, unpack, from->grid, NULL }, .to = to, .from = from, .op = op
	};
	bool in_place = to == from || to == rows || to == columns;
	union nicam_total identity = nicam_cell_identity(from->type, op);
	int error = nicam_plane_check(rows, from->grid, NICAM_CELL_UINT16);

	error = error ?: nicam_plane_like(columns, rows);
	error = error ?: nicam_shuffle_check(to, from);
	if (error)
		return error;
	route.rows = (const u16 *)rows->cells;
	route.columns = (const u16 *)columns->cells;
	return nicam_shuffle_into(&route.shuffle, to, in_place, &identity);
}

int nicam_plane_route(struct nicam_plane *to, const struct nicam_plane *from,
		      const struct nicam_plane *rows, const struct nicam_plane *columns)
{
	return nicam_plane_given(from) ?: run(to, from, rows, columns, NICAM_OVERWRITE);
}

int nicam_plane_route_with(struct nicam_plane *to, const struct nicam_plane *from,
			   const struct nicam_plane *rows, const struct nicam_plane *columns,
			   enum nicam_reduction op)
{
	int error = nicam_plane_given(from) ?: nicam_plane_check_reduction(from, op);

	return error ?: run(to, from, rows, columns, op);
}
