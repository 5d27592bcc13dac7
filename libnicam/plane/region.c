// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Statements within regions. */
#include <stdlib.h>

#include "region.h"
#include "statement.h"

uint64_t nicam_regions_count(const struct nicam_regions *regions)
{
	return regions->count;
}

static int check(const struct nicam_regions *regions, const struct nicam_plane *plane)
{
	if (!regions)
		return nicam_report(NULL, -EINVAL, "the regions are NULL");
	return nicam_plane_on(plane, regions->grid);
}

int nicam_regions_label(struct nicam_plane *to, const struct nicam_regions *regions)
{
	int error = check(regions, to) ?: nicam_plane_check(to, regions->grid, NICAM_CELL_UINT32);

	if (error)
		return error;
	for (long row = 0; row < to->grid->own_rows; row++) {
		u32 *cells = (u32 *)(to->cells + row * to->row_bytes);

		nicam_regions_row(regions, row, cells);
		if (regions->numbers)
			nicam_cells_gather(sizeof(u32), cells, regions->numbers, cells,
					   to->grid->columns);
	}
	return nicam_statement_end(to);
}

struct combination {
	const struct nicam_plane *from;
	enum nicam_cell type; /* As which its cells are combined. */
	enum nicam_reduction op;
	const struct nicam_plane *senders; /* If only those take part. */
	bool marks; /* The result is whether a cell equals the combination. */
};

static int combine(struct nicam_plane *to, const struct nicam_regions *regions,
		   struct combination how)
{
	const struct nicam_grid *grid = regions->grid;
	size_t width = how.from->width, columns = grid->columns;
	union nicam_total identity = nicam_cell_identity(how.type, how.op);
	u64 *strip = nicam_grid_memory(grid, (2 * columns + (columns + 1) / 2) * sizeof(u64) +
						     regions->part_count * width);
	u64 *nothing, *values;
	u32 *parts;
	int error;

	if (!strip)
		return -ENOMEM;
	nothing = strip + columns;
	parts = (u32 *)(nothing + columns);
	values = nothing + columns + (columns + 1) / 2;
	nicam_cells_fill(width, values, &identity, regions->part_count);
	for (long row = 0; row < grid->own_rows; row++) {
		const void *cells = how.from->cells + row * how.from->row_bytes;

		if (how.senders) {
			nicam_cells_select(width, strip,
					   (const u8 *)how.senders->cells + row * columns, cells,
					   nothing, columns);
			cells = strip;
		}
		nicam_regions_row(regions, row, parts);
		nicam_cells_scatter(how.type, values, parts, how.op, cells, columns);
	}
	error = nicam_regions_span(regions, how.type, values, how.op);
	for (long row = 0; row < grid->own_rows && !error; row++) {
		char *cells = to->cells + row * to->row_bytes;

		nicam_regions_row(regions, row, parts);
		nicam_cells_gather(width, how.marks ? (void *)strip : cells, values, parts,
				   columns);
		if (how.marks)
			nicam_cells_op(how.type, cells, strip, NICAM_EQUAL,
				       how.from->cells + row * how.from->row_bytes, columns);
	}
	free(strip);
	return error ?: nicam_statement_end(to);
}

int nicam_regions_combine(struct nicam_plane *to, const struct nicam_regions *regions,
			  const struct nicam_plane *from, enum nicam_reduction op)
{
	int error = check(regions, from) ?: nicam_plane_like(to, from);

	error = error ?: nicam_plane_check_reduction(from, op);
	if (error)
		return error;
	return combine(to, regions, (struct combination){ from, from->type, .op = op });
}

static int select_by(struct nicam_plane *bits, const struct nicam_regions *regions,
		     const struct nicam_plane *from, enum nicam_reduction op)
{
	int error = check(regions, from) ?: nicam_plane_check(bits, from->grid, NICAM_CELL_BIT);

	if (error)
		return error;
	return combine(bits, regions, (struct combination){ from, from->type, op, .marks = true });
}

int nicam_regions_select_min(struct nicam_plane *bits, const struct nicam_regions *regions,
			     const struct nicam_plane *from)
{
	return select_by(bits, regions, from, NICAM_MIN);
}

int nicam_regions_select_max(struct nicam_plane *bits, const struct nicam_regions *regions,
			     const struct nicam_plane *from)
{
	return select_by(bits, regions, from, NICAM_MAX);
}

int nicam_regions_broadcast(struct nicam_plane *to, const struct nicam_regions *regions,
			    const struct nicam_plane *from, const struct nicam_plane *senders)
{
	struct combination how = { .from = from, .op = NICAM_OR, .senders = senders };
	int error = check(regions, from) ?: nicam_plane_like(to, from);

	error = error ?: nicam_plane_check(senders, from->grid, NICAM_CELL_BIT);
	if (error)
		return error;
	how.type = NICAM_CELL_UINT8 + __builtin_ctzl(from->width);
	return combine(to, regions, how);
}
