/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_PLANE_SUITE_H
#define NICAM_PLANE_SUITE_H

#include <nicam/plane.h>

#include "../lib/case.h"

extern struct nicam_port *port;

/* The shape in use. */
extern struct nicam_grid *grid;
extern long rows, columns, cells;

void use_shape(long new_rows, long new_columns);

/* Runs the test on shapes with fewer rows than ranks, odd sides, and more than a round's worth. */
void on_each_shape(void (*test)(void));

/* These last until the shape changes. whole may be NULL. */
struct nicam_plane *plane_of(enum nicam_cell type, const void *whole);
void *buffer_of(size_t width);
void *whole_of(const struct nicam_plane *plane);

/* The same on every rank. */
uint32_t dice(uint32_t sides);

#define EACH_CELL for (long i = 0; i < cells; i++)

#endif
