/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_HALO_H
#define NICAM_HALO_H

#include "grid.h"

int nicam_halo_start(struct nicam_grid *grid);

/* Starts a swap of the first and last rows of cells, which are the plane's or its spare. */
int nicam_halo_send(struct nicam_plane *plane, char *cells);

/* Sees to it that a swap carries the plane's present edges. */
int nicam_halo_want(struct nicam_plane *plane);

bool nicam_halo_has_arrived(const struct nicam_grid *grid, u64 swap);

/* Waits for this swap and those before it, and fills their halos. */
int nicam_halo_settle(struct nicam_grid *grid, u64 swap);

void nicam_halo_forget(struct nicam_grid *grid, const char *cells);

#endif
