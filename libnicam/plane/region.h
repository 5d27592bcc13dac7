/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_REGION_H
#define NICAM_REGION_H

#include "grid.h"

/*
 * A run is the cells of a row that are joined one to the next. A part is the runs that are joined
 * within this rank's band. A region is one part, or the parts that are joined across bands.
 */
struct nicam_regions {
	struct nicam_grid *grid;
	size_t words; /* Of a row of bits. */
	u64 *starts; /* A bit for each cell that starts a run. */
	u32 *first_runs; /* Of each row. */
	u32 *parts; /* Of each run. They are numbered by their first cells. */
	u32 part_count;
	u32 *numbers; /* Each part's region. NULL on one rank, where the two are the same. */
	u64 count;

	/* The regions that span bands are numbered alike on all ranks. These parts are of those. */
	u32 spanning_count, shared_count;
	u32 *shared_parts, *shared_regions;
};

/* Writes the parts of a row's cells. */
void nicam_regions_row(const struct nicam_regions *regions, long row, u32 *parts);

/* Combines the values of each spanning region's parts, and gives each part the result. */
int nicam_regions_span(const struct nicam_regions *regions, enum nicam_cell type, void *values,
		       enum nicam_reduction op);

/* Finds the spanning regions, and numbers all. above has a byte for each join of the first row. */
int nicam_regions_merge(struct nicam_regions *regions, const u8 *above);

/* Union-find, in which a parent is never greater than its child. */
static inline void nicam_unite(u32 *parents, u32 a, u32 b)
{
	while (parents[a] != parents[b]) {
		u32 higher = parents[a] > parents[b] ? a : b, parent = parents[higher];

		b ^= a ^ higher;
		parents[higher] = parents[b];
		if (parent == higher)
			return;
		a = parent;
	}
}

#endif
