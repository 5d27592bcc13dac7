// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The hidden barrier. A stencil needs only its two neighbours, so the barrier is between those,
 * and its signal rides on the edge: one put, which raises a counter when it has landed.
 *
 * A rank starts swap N only when it has had N - NICAM_SWAPS from its neighbours, which had then
 * emptied N - 2 * NICAM_SWAPS. So that many slots are never overwritten too soon.
 */
#include <string.h>

#include "halo.h"

#define SLOTS (2 * NICAM_SWAPS)

static bool has_neighbour(const struct nicam_grid *grid, enum nicam_side side)
{
	return grid->own_rows &&
	       (side == NICAM_ABOVE ? grid->first_row :
				      grid->first_row + grid->own_rows < grid->rows);
}

static size_t slot_of(const struct nicam_grid *grid, u64 swap, enum nicam_side side)
{
	return 2 * NICAM_CACHE_LINE + (swap % SLOTS * 2 + side) * grid->columns * sizeof(u64);
}

static const uint64_t *counter_of(const struct nicam_grid *grid, enum nicam_side side)
{
	return (const uint64_t *)((char *)grid->edges.base + side * NICAM_CACHE_LINE);
}

int nicam_halo_start(struct nicam_grid *grid)
{
	size_t bytes = slot_of(grid, SLOTS - 1, NICAM_BELOW) + grid->columns * sizeof(u64);

	return grid->band < grid->rows ? nicam_alloc(grid->port, bytes, &grid->edges) : 0;
}

bool nicam_halo_has_arrived(const struct nicam_grid *grid, u64 swap)
{
	for (int side = NICAM_ABOVE; side <= NICAM_BELOW; side++) {
		if (has_neighbour(grid, side) && nicam_acquire(counter_of(grid, side)) < swap)
			return grid->barriers == NICAM_BARRIERS_NONE;
	}
	return true;
}

static int await(struct nicam_grid *grid, u64 swap)
{
	u64 start = nicam_now();
	int error = 0;

	for (int side = NICAM_ABOVE; side <= NICAM_BELOW && !error; side++) {
		if (has_neighbour(grid, side))
			error = nicam_wait_until(grid->port, counter_of(grid, side), NICAM_GE,
						 swap);
	}
	grid->waiting += nicam_now() - start;
	return error;
}

int nicam_halo_settle(struct nicam_grid *grid, u64 swap)
{
	int error =
		swap <= grid->settled || nicam_halo_has_arrived(grid, swap) ? 0 : await(grid, swap);

	while (!error && grid->settled < swap) {
		u64 number = ++grid->settled;
		size_t bytes = grid->swaps[number % NICAM_SWAPS].row_bytes;
		char *cells = grid->swaps[number % NICAM_SWAPS].cells;

		for (int side = NICAM_ABOVE; side <= NICAM_BELOW && cells; side++) {
			if (has_neighbour(grid, side))
				memcpy(side == NICAM_ABOVE ? cells - bytes :
							     cells + grid->own_rows * bytes,
				       (char *)grid->edges.base + slot_of(grid, number, side),
				       bytes);
		}
	}
	return error;
}

static int put_edge(struct nicam_grid *grid, enum nicam_side side, const char *row, size_t bytes)
{
	struct nicam_notice notice = { nicam_at(&grid->edges, !side * NICAM_CACHE_LINE),
				       NICAM_ATOMIC_SET, grid->started };

	if (!has_neighbour(grid, side))
		return 0;
	return nicam_put_notify(grid->port, grid->rank + (side == NICAM_ABOVE ? -1 : 1),
				nicam_at(&grid->edges, slot_of(grid, grid->started, !side)), row,
				bytes, &notice);
}

int nicam_halo_send(struct nicam_plane *plane, char *cells)
{
	struct nicam_grid *grid = plane->grid;
	size_t bytes = plane->row_bytes;
	int error = 0;
	u64 start;

	if (!grid->edges.base)
		return 0;
	if (grid->started >= NICAM_SWAPS)
		error = nicam_halo_settle(grid, grid->started + 1 - NICAM_SWAPS);
	if (error)
		return error;
	start = nicam_now();
	plane->swap = ++grid->started;
	grid->swaps[plane->swap % NICAM_SWAPS].cells = cells;
	grid->swaps[plane->swap % NICAM_SWAPS].row_bytes = bytes;
	error = put_edge(grid, NICAM_ABOVE, cells, bytes) ?:
			put_edge(grid, NICAM_BELOW, cells + (grid->own_rows - 1) * bytes, bytes);
	/* Nothing may be held back for a burst while this rank computes. */
	error = error ?: nicam_poll(grid->port);
	grid->sending += nicam_now() - start;
	return error;
}

int nicam_halo_want(struct nicam_plane *plane)
{
	plane->halo_was_read = true;
	return plane->swap > plane->grid->untrusted ? 0 : nicam_halo_send(plane, plane->cells);
}

void nicam_halo_forget(struct nicam_grid *grid, const char *cells)
{
	for (int i = 0; i < NICAM_SWAPS; i++) {
		if (grid->swaps[i].cells == cells)
			grid->swaps[i].cells = NULL;
	}
}
