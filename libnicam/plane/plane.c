// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Making and checking planes. */
#include <stdlib.h>

#include "halo.h"

#define TYPE_NAME(name, word, ...) [NICAM_CELL_##name] = (word),
static const char *const type_names[] = { [NICAM_CELL_BIT] = "bit", NICAM_NUMBERS(TYPE_NAME) };

/* The cells start on a cache line. Where their memory starts is kept before the upper margin. */
static char **origin_of(const struct nicam_plane *plane, char *cells)
{
	return (char **)(cells -
			 (plane->row_bytes + NICAM_CACHE_LINE - 1) / NICAM_CACHE_LINE *
				 NICAM_CACHE_LINE -
			 NICAM_CACHE_LINE);
}

static char *new_cells(const struct nicam_plane *plane)
{
	char *memory = nicam_grid_memory(
		plane->grid, (plane->grid->own_rows + 2) * plane->row_bytes + 4 * NICAM_CACHE_LINE);
	char *cells;

	if (!memory)
		return NULL;
	cells = memory + plane->row_bytes + 2 * NICAM_CACHE_LINE;
	cells += -(uintptr_t)cells & (NICAM_CACHE_LINE - 1);
	*origin_of(plane, cells) = memory;
	return cells;
}

static void free_cells(const struct nicam_plane *plane, char *cells)
{
	if (!cells)
		return;
	nicam_halo_forget(plane->grid, cells);
	free(*origin_of(plane, cells));
}

int nicam_plane_new(struct nicam_grid *grid, enum nicam_cell type, struct nicam_plane **made)
{
	struct nicam_plane plane = { .grid = grid, .type = type };

	*made = NULL;
	if (!grid || (unsigned int)type > NICAM_CELL_BIT)
		return nicam_report(NULL, -EINVAL, "a plane needs a grid, and a NICAM_CELL type");
	plane.width = nicam_cell_width(type);
	plane.row_bytes = grid->columns * plane.width;
	plane.cells = new_cells(&plane);
	*made = plane.cells ? nicam_grid_memory(grid, sizeof(plane)) : NULL;
	if (!*made) {
		free_cells(&plane, plane.cells);
		return -ENOMEM;
	}
	**made = plane;
	return 0;
}

void nicam_plane_free(struct nicam_plane *plane)
{
	if (!plane)
		return;
	free_cells(plane, plane->cells);
	free_cells(plane, plane->spare);
	free(plane);
}

char *nicam_plane_spare(struct nicam_plane *plane)
{
	plane->spare = plane->spare ?: new_cells(plane);
	return plane->spare;
}

void nicam_plane_take_spare(struct nicam_plane *plane)
{
	char *cells = plane->cells;

	plane->cells = plane->spare;
	plane->spare = cells;
}

int nicam_plane_check(const struct nicam_plane *plane, const struct nicam_grid *grid,
		      enum nicam_cell type)
{
	if (!plane)
		return nicam_plane_given(plane);
	if (plane->grid != grid)
		return nicam_report(grid->port, -EINVAL, "these planes are of different grids");
	if (plane->type != type)
		return nicam_report(
			grid->port, -EINVAL,
			"a plane of %s is needed, and not of %s; see nicam_plane_convert()",
			type_names[type], type_names[plane->type]);
	return 0;
}

int nicam_plane_check_op(const struct nicam_plane *plane, enum nicam_op op)
{
	if (nicam_cell_has_op(plane->type, op))
		return 0;
	return nicam_report(plane->grid->port, -EINVAL, "a plane of %s has no operation %d",
			    type_names[plane->type], op);
}

int nicam_plane_check_reduction(const struct nicam_plane *plane, enum nicam_reduction op)
{
	if ((unsigned int)op > NICAM_XOR)
		return nicam_report(plane->grid->port, -EINVAL, "there is no reduction %d", op);
	return nicam_plane_check_op(plane, (enum nicam_op)op);
}
