// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Making grids. */
#include <stdlib.h>
#include <sys/mman.h>

#include "halo.h"
#include "shuffle.h"

#define HUGE_PAGE ((size_t)2 * 1024 * 1024)

void *nicam_grid_memory(const struct nicam_grid *grid, size_t bytes)
{
	char *memory = calloc(bytes ?: 1, 1);

	if (!memory)
		nicam_say(grid->port, "no memory for %zu bytes of a plane", bytes);
	else if (bytes >= 2 * HUGE_PAGE)
		madvise(memory + (-(uintptr_t)memory & (HUGE_PAGE - 1)), bytes - HUGE_PAGE,
			MADV_HUGEPAGE);
	return memory;
}

int nicam_grid_new(struct nicam_port *port, long rows, long columns, struct nicam_grid **made)
{
	struct nicam_grid *grid;
	int error;

	*made = NULL;
	if (rows < 1 || columns < 1 || rows > NICAM_SIDE_MAX || columns > NICAM_SIDE_MAX)
		return nicam_report(port, -EINVAL, "a grid's sides are 1 to %d, and not %ld by %ld",
				    NICAM_SIDE_MAX, rows, columns);
	grid = malloc(sizeof(*grid));
	if (!grid)
		return nicam_report(port, -ENOMEM, "no memory for a grid");
	*grid = (struct nicam_grid){ .port = port,
				     .rank = nicam_rank(port),
				     .size = nicam_size(port),
				     .rows = rows,
				     .columns = columns };
	grid->band = (rows + grid->size - 1) / grid->size;
	grid->first_row = nicam_band_start(grid, grid->rank);
	grid->own_rows = nicam_band_rows(grid, grid->rank);
	error = nicam_halo_start(grid) ?: nicam_shuffle_start(grid);
	if (error)
		nicam_grid_free(grid);
	else
		*made = grid;
	return error;
}

int nicam_grid_free(struct nicam_grid *grid)
{
	int error = 0;

	if (!grid)
		return 0;
	if (grid->edges.base)
		error = nicam_free(grid->port, &grid->edges);
	if (grid->parcels.base)
		error = nicam_free(grid->port, &grid->parcels) ?: error;
	free(grid->outbox);
	free(grid);
	return error;
}

int nicam_grid_barriers(struct nicam_grid *grid, enum nicam_barriers barriers)
{
	if ((unsigned int)barriers > NICAM_BARRIERS_NONE)
		return nicam_report(grid->port, -EINVAL, "there are no barriers of kind %d",
				    barriers);
	if (grid->barriers == NICAM_BARRIERS_NONE)
		grid->untrusted = grid->started;
	grid->barriers = barriers;
	return nicam_barrier(nicam_world(grid->port));
}

void nicam_grid_times(const struct nicam_grid *grid, uint64_t *waiting, uint64_t *sending)
{
	*waiting = grid->waiting;
	*sending = grid->sending;
}
