// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Three routes on planes: a complement permutation, a transpose, and a count of each region. */
#include <nicam/plane.h>
#include <stdio.h>
#include <stdlib.h>

#define SIDE 512

static struct nicam_grid *grid;
static struct nicam_plane *row, *column, *made[16];
static int made_count;

/* nicam has already said what went wrong. */
static void need(int result)
{
	if (result < 0)
		exit(EXIT_FAILURE);
}

static struct nicam_plane *plane_of(enum nicam_cell type)
{
	need(nicam_plane_new(grid, type, &made[made_count]));
	return made[made_count++];
}

static void complement(struct nicam_plane *to, const struct nicam_plane *from)
{
	struct nicam_plane *to_row = plane_of(NICAM_CELL_UINT16),
			   *to_column = plane_of(NICAM_CELL_UINT16);
	uint16_t mask = SIDE - 1;

	need(nicam_plane_op_value(to_row, row, NICAM_BIT_XOR, &mask));
	need(nicam_plane_op_value(to_column, column, NICAM_BIT_XOR, &mask));
	need(nicam_plane_route(to, from, to_row, to_column));
}

/* Each region's cells send a 1 to its first cell, which tells them the sum. */
static void count_cells(struct nicam_plane *sum, const struct nicam_regions *regions,
			const struct nicam_plane *index)
{
	struct nicam_plane *to_row = plane_of(NICAM_CELL_UINT16),
			   *to_column = plane_of(NICAM_CELL_UINT16);
	struct nicam_plane *master = plane_of(NICAM_CELL_BIT);

	need(nicam_regions_select_min(master, regions, index));
	need(nicam_regions_broadcast(to_row, regions, row, master));
	need(nicam_regions_broadcast(to_column, regions, column, master));
	need(nicam_plane_fill(sum, &(int32_t){ 1 }));
	need(nicam_plane_route_with(sum, sum, to_row, to_column, NICAM_SUM));
	need(nicam_regions_broadcast(sum, regions, sum, master));
}

static void show(struct nicam_port *port, const char *name, const struct nicam_plane *plane)
{
	static int32_t whole[SIDE][SIDE];

	need(nicam_plane_gather(plane, 0, whole));
	if (!nicam_rank(port))
		printf("%s: (12,48) has %d, and (499,463) has %d\n", name, whole[12][48],
		       whole[499][463]);
}

int main(void)
{
	struct nicam_plane *index, *result, *closed, *north;
	struct nicam_regions *regions;
	struct nicam_port *port;

	need(nicam_init(&port));
	need(nicam_grid_new(port, SIDE, SIDE, &grid));
	need(nicam_plane_count(row = plane_of(NICAM_CELL_UINT16), NICAM_ROW));
	need(nicam_plane_count(column = plane_of(NICAM_CELL_UINT16), NICAM_COLUMN));
	need(nicam_plane_count(index = plane_of(NICAM_CELL_INT32), NICAM_INDEX));
	result = plane_of(NICAM_CELL_INT32);

	complement(result, index);
	show(port, "complement", result);

	need(nicam_plane_route(result, index, column, row));
	show(port, "transpose", result);

	/* Every switch is closed, but for the northern ones of row 100. */
	need(nicam_plane_fill(closed = plane_of(NICAM_CELL_BIT), &(uint8_t){ 1 }));
	north = plane_of(NICAM_CELL_BIT);
	need(nicam_plane_op_value(north, row, NICAM_UNEQUAL, &(uint16_t){ 100 }));
	need(nicam_regions_new(closed, closed, north, closed, &regions));
	count_cells(result, regions, index);
	show(port, "cells in region", result);

	nicam_regions_free(regions);
	while (made_count)
		nicam_plane_free(made[--made_count]);
	need(nicam_grid_free(grid));
	return nicam_finalize(port) ? EXIT_FAILURE : EXIT_SUCCESS;
}
