// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The order of a statement's rows, which hides its barrier. Edges go first, so that they travel
 * during the interior. But while the edges that they need are late, the interior fills the time.
 */
#include "halo.h"
#include "statement.h"

/* Cells between two looks for late edges. */
#define SLICE_CELLS 4096

struct run {
	const struct nicam_statement *statement;
	struct nicam_grid *grid;
	char *to;
	u64 swap; /* The last that it needs. */
};

static void compute(const struct run *run, long first, long end)
{
	const struct nicam_statement *statement = run->statement;
	struct nicam_block block = { .first_row = run->grid->first_row + first,
				     .rows = end - first,
				     .columns = run->grid->columns };

	if (first >= end)
		return;
	if (run->to)
		block.to = run->to + first * statement->to->row_bytes;
	for (int i = 0; i < NICAM_OPERANDS_MAX && statement->from[i]; i++)
		block.from[i] = statement->from[i]->cells + first * statement->from[i]->row_bytes;
	statement->function(statement->context, &block);
}

static int prepare_operands(struct run *run)
{
	const struct nicam_statement *statement = run->statement;
	const struct nicam_grid *grid = run->grid;
	int error = 0;

	for (int i = 0; i < NICAM_OPERANDS_MAX && statement->from[i] && !error; i++) {
		struct nicam_plane *from = (struct nicam_plane *)statement->from[i];

		if (from == statement->to && !(run->to = nicam_plane_spare(from)))
			return -ENOMEM;
		if (!statement->reads_halos)
			continue;
		if (!grid->first_row)
			nicam_cells_fill(from->width, from->cells - from->row_bytes,
					 statement->outside, grid->columns);
		if (grid->first_row + grid->own_rows == grid->rows)
			nicam_cells_fill(from->width,
					 from->cells + grid->own_rows * from->row_bytes,
					 statement->outside, grid->columns);
		error = nicam_halo_want(from);
		run->swap = nicam_max(run->swap, from->swap);
	}
	return error;
}

/* The plane has new edges. Sends them if the last ones were read, as these then will be. */
static int publish(struct nicam_plane *to, char *cells)
{
	bool sends = to->halo_was_read;

	to->swap = 0;
	to->halo_was_read = false;
	return sends ? nicam_halo_send(to, cells) : 0;
}

static int block_if_asked(struct nicam_grid *grid)
{
	u64 start;
	int error;

	if (grid->barriers != NICAM_BARRIERS_BLOCKING)
		return 0;
	start = nicam_now();
	error = nicam_barrier(nicam_world(grid->port));
	grid->waiting += nicam_now() - start;
	return error;
}

int nicam_statement_end(struct nicam_plane *to)
{
	return publish(to, to->cells) ?: block_if_asked(to->grid);
}

static int run_in_order(const struct run *run)
{
	int error = nicam_halo_settle(run->grid, run->swap);

	if (error)
		return error;
	compute(run, 0, run->grid->own_rows);
	return run->to ? publish(run->statement->to, run->to) : 0;
}

static int run_edges_first(const struct run *run)
{
	struct nicam_grid *grid = run->grid;
	long next = 1, last = grid->own_rows - 1, slice = SLICE_CELLS / grid->columns + 1;
	int error = 0;

	while (next < last && !error && !nicam_halo_has_arrived(grid, run->swap)) {
		long end = (long)nicam_min(next + slice, last);

		compute(run, next, end);
		next = end;
		error = nicam_poll(grid->port);
	}
	error = error ?: nicam_halo_settle(grid, run->swap);
	if (error)
		return error;
	compute(run, 0, 1);
	compute(run, last, last + 1);
	error = run->to ? publish(run->statement->to, run->to) : 0;
	compute(run, next, last);
	return error;
}

int nicam_statement_run(const struct nicam_statement *statement)
{
	struct nicam_plane *to = statement->to;
	struct run run = { statement, to ? to->grid : statement->from[0]->grid,
			   to ? to->cells : NULL, 0 };
	int error =
		statement->reads_halos || statement->reads_sideways ? prepare_operands(&run) : 0;

	if (error)
		return error;
	if (run.grid->edges.base && run.grid->own_rows > 2 &&
	    run.grid->barriers != NICAM_BARRIERS_BLOCKING &&
	    (run.swap || (to && to->halo_was_read)))
		error = run_edges_first(&run);
	else
		error = run_in_order(&run);
	if (to && run.to != to->cells && !error)
		nicam_plane_take_spare(to);
	return error ?: block_if_asked(run.grid);
}

int nicam_plane_apply(struct nicam_plane *to, const struct nicam_plane *const *from, int count,
		      unsigned int flags,
		      void (*function)(void *context, const struct nicam_block *block),
		      void *context)
{
	struct nicam_statement statement = {
		.to = to, .reads_halos = flags, .function = function, .context = context
	};
	int error = 0;

	if (count < !to || count > NICAM_OPERANDS_MAX || (count && !from) ||
	    (flags & ~NICAM_NEIGHBOURS) || !function)
		return nicam_report(
			NULL, -EINVAL,
			"nicam_plane_apply() needs a function, a plane, up to %d operands and known flags",
			NICAM_OPERANDS_MAX);
	for (int i = 0; i < count && !error; i++) {
		error = nicam_plane_given(from[i]) ?:
						     nicam_plane_on(from[i], (to ?: from[0])->grid);
		statement.from[i] = from[i];
	}
	return error ?: nicam_statement_run(&statement);
}
