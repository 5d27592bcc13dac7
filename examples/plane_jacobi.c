// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Jacobi's method on planes, for a square that is held at 1 all round. No barrier is written. */
#include <nicam/plane.h>
#include <stdio.h>

#define SIDE 256
#define STEPS 1000

int main(void)
{
	static const double average[3][3] = { { 0, 0.25, 0 }, { 0.25, 0, 0.25 }, { 0, 0.25, 0 } };
	const double outside = 1;
	struct nicam_port *port;
	struct nicam_grid *grid;
	struct nicam_plane *heat;
	union nicam_total sum;

	if (nicam_init(&port) || nicam_grid_new(port, SIDE, SIDE, &grid) ||
	    nicam_plane_new(grid, NICAM_CELL_DOUBLE, &heat))
		return 1;
	for (int step = 0; step < STEPS; step++) {
		if (nicam_plane_stencil(heat, heat, average, &outside))
			return 1;
	}
	if (nicam_plane_reduce(heat, NICAM_SUM, &sum))
		return 1;
	if (!nicam_rank(port))
		printf("mean heat %.9f after %d steps\n", sum.f / (SIDE * SIDE), STEPS);
	nicam_plane_free(heat);
	return nicam_grid_free(grid) || nicam_finalize(port);
}
