// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A plane as a whole: reducing, gathering and scattering it. */
#include <stdlib.h>

#include "statement.h"

int nicam_plane_reduce(const struct nicam_plane *from, enum nicam_reduction op,
		       union nicam_total *total)
{
	union nicam_total lanes[NICAM_STRIP], strip[NICAM_STRIP];
	size_t cells, used = 1;
	enum nicam_cell wide;
	int error = nicam_plane_given(from);

	/* A sum of bits is a count. */
	if (!error && (from->type != NICAM_CELL_BIT || op != NICAM_SUM))
		error = nicam_plane_check_reduction(from, op);
	if (error)
		return error;
	wide = nicam_cell_widened(from->type);
	cells = nicam_own_cells(from->grid);
	while (used < nicam_min(cells, NICAM_STRIP))
		used *= 2;
	*total = nicam_cell_identity(wide, op);
	nicam_cells_fill(sizeof(*total), lanes, total, used);
	for (size_t done = 0; done < cells; done += NICAM_STRIP) {
		size_t part = nicam_min(cells - done, NICAM_STRIP);
		const void *next = from->cells + done * from->width;

		if (from->type != wide)
			nicam_cells_convert(wide, strip, from->type, next, part);
		nicam_cells_op(wide, lanes, lanes, (enum nicam_op)op,
			       from->type == wide ? next : strip, part);
	}
	while (used /= 2)
		nicam_cells_op(wide, lanes, lanes, (enum nicam_op)op, lanes + used, used);
	return nicam_allreduce(nicam_world(from->grid->port), lanes, total, 1,
			       (enum nicam_type)wide, op);
}

/* Moves each rank's band between its cells and its place in the root's whole. */
static int move_bands(const struct nicam_plane *plane, int root, void *whole, bool gathering)
{
	const struct nicam_grid *grid = plane->grid;
	bool is_root = root == grid->rank || root == NICAM_EVERY_RANK;
	struct nicam_team *world = nicam_world(grid->port);
	struct nicam_span *own, *bands;
	int error;

	if (root < NICAM_EVERY_RANK || root >= grid->size || (is_root && !whole))
		return nicam_report(grid->port, -EINVAL,
				    "the root must be a rank with a buffer, and is %d", root);
	own = nicam_grid_memory(grid, 2 * grid->size * sizeof(*own));
	if (!own)
		return -ENOMEM;
	bands = own + grid->size;
	for (int rank = 0; rank < grid->size; rank++) {
		/* If every rank has the whole, each scatters to itself. */
		bool all = root == NICAM_EVERY_RANK,
		     paired = gathering || !all || rank == grid->rank;

		if ((all || rank == root) && paired)
			own[rank].length = grid->own_rows * plane->row_bytes;
		if (is_root && paired)
			bands[rank] = (struct nicam_span){
				nicam_band_start(grid, rank) * plane->row_bytes,
				nicam_band_rows(grid, rank) * plane->row_bytes
			};
	}
	error = gathering ? nicam_alltoallv(world, plane->cells, own, whole, bands) :
			    nicam_alltoallv(world, whole, bands, plane->cells, own);
	free(own);
	return error;
}

int nicam_plane_gather(const struct nicam_plane *from, int root, void *whole)
{
	return nicam_plane_given(from) ?: move_bands(from, root, whole, true);
}

int nicam_plane_scatter(struct nicam_plane *to, int root, const void *whole)
{
	int error = nicam_plane_given(to) ?: move_bands(to, root, (void *)whole, false);

	if (!error && to->type == NICAM_CELL_BIT)
		nicam_cells_convert(NICAM_CELL_BIT, to->cells, NICAM_CELL_UINT8, to->cells,
				    nicam_own_cells(to->grid));
	return error ?: nicam_statement_end(to);
}
