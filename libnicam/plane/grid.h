/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_GRID_H
#define NICAM_GRID_H

#include "../port/report.h"
#include "../port/system.h"
#include "kernel.h"

/* Swaps of edges that may be under way. */
#define NICAM_SWAPS 4

enum nicam_side {
	NICAM_ABOVE,
	NICAM_BELOW
};

struct nicam_grid {
	struct nicam_port *port;
	int rank, size;
	long rows, columns;
	long band; /* Rows for each rank. The last ranks may have fewer, or none. */
	long first_row, own_rows;
	enum nicam_barriers barriers;
	u64 waiting, sending;

	/* Symmetric: what the neighbours put. Swaps are numbered from 1, alike on all ranks. */
	struct nicam_mem edges;
	u64 started, settled;
	u64 untrusted; /* Up to this one, nobody may have waited for them. */
	struct {
		char *cells; /* Whose halo it fills. NULL if they are gone. */
		size_t row_bytes;
	} swaps[NICAM_SWAPS];

	/* Symmetric: what every rank puts in a round of a shuffle. */
	struct nicam_mem parcels;
	size_t parcel_bytes;
	char *outbox;
	u64 rounds;
};

struct nicam_plane {
	struct nicam_grid *grid;
	enum nicam_cell type;
	size_t width, row_bytes;
	/* This rank's rows, with a halo row and a margin on either side. */
	char *cells;
	char *spare; /* The same, for a statement that cannot work in place. */
	u64 swap; /* The one that carries its present edges, or 0. */
	bool halo_was_read; /* Since it was last written. Its next edges then leave early. */
};

static inline long nicam_band_start(const struct nicam_grid *grid, int rank)
{
	return (long)nicam_min(rank * grid->band, grid->rows);
}

static inline long nicam_band_rows(const struct nicam_grid *grid, int rank)
{
	return nicam_band_start(grid, rank + 1) - nicam_band_start(grid, rank);
}

static inline size_t nicam_own_cells(const struct nicam_grid *grid)
{
	return grid->own_rows * grid->columns;
}

/* Zeroed, and on huge pages if it is large. It says so if there is no memory. */
void *nicam_grid_memory(const struct nicam_grid *grid, size_t bytes);

/* Returns where to write a result that must not overwrite the plane yet, or NULL. */
char *nicam_plane_spare(struct nicam_plane *plane);
void nicam_plane_take_spare(struct nicam_plane *plane);

/* Refuses a plane that is NULL, or of another grid or type. */
int nicam_plane_check(const struct nicam_plane *plane, const struct nicam_grid *grid,
		      enum nicam_cell type);
int nicam_plane_check_op(const struct nicam_plane *plane, enum nicam_op op);
int nicam_plane_check_reduction(const struct nicam_plane *plane, enum nicam_reduction op);

static inline int nicam_plane_given(const struct nicam_plane *plane)
{
	return plane ? 0 : nicam_report(NULL, -EINVAL, "a plane is NULL");
}

/* Of any type. */
static inline int nicam_plane_on(const struct nicam_plane *plane, const struct nicam_grid *grid)
{
	return nicam_plane_given(plane) ?: nicam_plane_check(plane, grid, plane->type);
}

static inline int nicam_plane_like(const struct nicam_plane *plane, const struct nicam_plane *model)
{
	return nicam_plane_given(model) ?: nicam_plane_check(plane, model->grid, model->type);
}

#endif
