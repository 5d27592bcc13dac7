// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "suite.h"

static int32_t combined(enum nicam_reduction op, int32_t a, int32_t b)
{
	const int32_t results[] = { (int32_t)((uint32_t)a + b),
				    (int32_t)((uint32_t)a * b),
				    a < b ? a : b,
				    a > b ? a : b,
				    a & b,
				    a | b,
				    a ^ b };

	return results[op];
}

static void route_at_random(void)
{
	static const int32_t identities[] = { 0, 1, INT32_MAX, INT32_MIN, -1, 0, 0 };
	uint16_t *to_row = buffer_of(2), *to_column = buffer_of(2);
	int32_t *values = buffer_of(4), *wanted = buffer_of(4), *got;
	struct nicam_plane *row, *column, *plane = plane_of(NICAM_CELL_INT32, NULL);

	EACH_CELL {
		/* A third go to one rank, and some go nowhere. */
		to_row[i] = dice(3) ? dice(rows + 1) : 0;
		to_column[i] = dice(columns + 1);
		values[i] = (int32_t)dice(2000) - 1000;
	}
	row = plane_of(NICAM_CELL_UINT16, to_row);
	column = plane_of(NICAM_CELL_UINT16, to_column);
	for (int op = NICAM_SUM; op <= NICAM_XOR; op++) {
		EACH_CELL
			wanted[i] = identities[op];
		EACH_CELL {
			long at = to_row[i] * columns + to_column[i];

			if (to_row[i] < rows && to_column[i] < columns)
				wanted[at] = combined(op, wanted[at], values[i]);
		}
		OK(nicam_plane_scatter(plane, NICAM_EVERY_RANK, values));
		OK(nicam_plane_route_with(plane, plane, row, column, op));
		OK(memcmp(whole_of(plane), wanted, cells * sizeof(*wanted)));
	}

	/* Each message is its sender's index + 1, so the one that arrives can be traced. */
	OK(nicam_plane_count(plane, NICAM_INDEX) ?:
		   nicam_plane_op_value(plane, plane, NICAM_ADD, &(int32_t){ 1 }));
	OK(nicam_plane_route(plane, plane, row, column));
	got = whole_of(plane);
	EACH_CELL {
		CHECK(!got[i] ||
		      (to_row[got[i] - 1] == i / columns && to_column[got[i] - 1] == i % columns));
		CHECK(to_row[i] >= rows || to_column[i] >= columns ||
		      got[to_row[i] * columns + to_column[i]]);
	}
}

CASE(routes_combine_or_deliver_one_and_drop_strays)
{
	on_each_shape(route_at_random);
}

static void transpose_both_ways(void)
{
	struct nicam_plane *row = plane_of(NICAM_CELL_UINT16, NULL),
			   *column = plane_of(NICAM_CELL_UINT16, NULL);
	struct nicam_grid *turned;

	OK(nicam_plane_count(row, NICAM_ROW) ?: nicam_plane_count(column, NICAM_COLUMN));
	OK(nicam_grid_new(port, columns, rows, &turned));
	for (int order = 0; order < 4; order++) {
		long width = 1L << order;
		char *whole = buffer_of(width), *got;
		struct nicam_plane *from, *to;

		suite_fill(whole, cells * width, order);
		from = plane_of(NICAM_CELL_UINT8 + order, whole);
		for (int by_route = 0; by_route < 2; by_route++) {
			OK(nicam_plane_new(turned, NICAM_CELL_UINT8 + order, &to));
			OK(by_route ? nicam_plane_route(to, from, column, row) :
				      nicam_plane_transpose(to, from));
			got = whole_of(to);
			EACH_CELL
				OK(memcmp(got + (i % columns * rows + i / columns) * width,
					  whole + i * width, width));
			nicam_plane_free(to);
		}
	}
	OK(nicam_grid_free(turned));
}

CASE(a_transpose_equals_its_route)
{
	on_each_shape(transpose_both_ways);
}

CASE(a_square_is_transposed_in_place)
{
	struct nicam_plane *plane;
	const float *got;

	use_shape(300, 300);
	plane = plane_of(NICAM_CELL_FLOAT, NULL);
	OK(nicam_plane_count(plane, NICAM_COLUMN) ?: nicam_plane_transpose(plane, plane));
	got = whole_of(plane);
	EACH_CELL
		EQUAL(got[i], i / columns);
}
