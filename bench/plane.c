// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* nicam's side of the rows of planes. OVERLAP_US is the most that a step is delayed, at random. */
#include <nicam/plane.h>

#include "planes.h"
#include "tools/need.h"

static struct nicam_port *port;
static struct nicam_grid *grid;
static struct nicam_plane *planes[2], *rows, *columns;
static size_t steps;

static struct nicam_plane *plane_of(enum nicam_cell type)
{
	struct nicam_plane *plane;

	need(nicam_plane_new(grid, type, &plane));
	return plane;
}

static double time_steps(const struct peer_run *run, enum nicam_barriers barriers)
{
	static const double average[3][3] = { { 0, 0.25, 0 }, { 0.25, 0, 0.25 }, { 0, 0.25, 0 } };
	double start;

	if (!steps)
		need(nicam_grid_barriers(grid, barriers));
	start = samples_now_us();
	for (size_t i = 0; i < run->times; i++, steps++) {
		if (run->overlap_us)
			samples_compute(run->overlap_us * drand48());
		need(nicam_plane_stencil(planes[!(steps % 2)], planes[steps % 2], average,
					 &(double){ 1 }));
	}
	return (samples_now_us() - start) / (double)run->times;
}

static double time_hidden(const struct peer_run *run)
{
	return time_steps(run, NICAM_BARRIERS_HIDDEN);
}

static double time_blocking(const struct peer_run *run)
{
	return time_steps(run, NICAM_BARRIERS_BLOCKING);
}

static double time_none(const struct peer_run *run)
{
	return time_steps(run, NICAM_BARRIERS_NONE);
}

static double time_transpose(const struct peer_run *run)
{
	double start = samples_now_us();

	need(nicam_plane_transpose(planes[1], planes[0]));
	return samples_now_us() - start;
}

static void scatter_addresses(void *unused, const struct nicam_block *block)
{
	for (long i = 0; i < block->rows * block->columns; i++)
		((uint16_t *)block->to)[i] = random_below(block->columns);
}

static double time_route(const struct peer_run *run)
{
	double start;

	if (!rows) {
		need(nicam_plane_apply(rows = plane_of(NICAM_CELL_UINT16), NULL, 0, 0,
				       scatter_addresses, NULL));
		need(nicam_plane_apply(columns = plane_of(NICAM_CELL_UINT16), NULL, 0, 0,
				       scatter_addresses, NULL));
	}
	start = samples_now_us();
	need(nicam_plane_route_with(planes[1], planes[0], rows, columns, NICAM_SUM));
	return samples_now_us() - start;
}

/* Of the bytes on standard input. The time includes making the plane of labels, as scipy's does. */
static double time_label(const struct peer_run *run)
{
	static struct nicam_plane *image;
	struct nicam_regions *regions;
	struct nicam_plane *labels;
	double start, time;

	if (!image) {
		void *pixels = malloc(run->bytes * run->bytes);

		if (!pixels || fread(pixels, run->bytes, run->bytes, stdin) != run->bytes)
			errx(1, "cannot read the image");
		need(nicam_plane_scatter(image = plane_of(NICAM_CELL_UINT8), 0, pixels));
		free(pixels);
	}
	start = samples_now_us();
	need(nicam_regions_of(image, &regions));
	need(nicam_regions_label(labels = plane_of(NICAM_CELL_UINT32), regions));
	nicam_regions_free(regions);
	time = samples_now_us() - start;
	nicam_plane_free(labels);
	return time;
}

static void print_means(const struct peer_run *run)
{
	double share = 1000.0 * (double)steps * run->size;
	uint64_t times[2];

	nicam_grid_times(grid, &times[0], &times[1]);
	need(nicam_allreduce(nicam_world(port), times, times, 2, NICAM_UINT64, NICAM_SUM));
	if (!run->rank)
		printf("waiting %.2f sending %.2f\n", (double)times[0] / share,
		       (double)times[1] / share);
}

int main(int argc, char **argv)
{
	static const struct peer_op ops[] = {
		{ "jacobi", time_hidden },	 { "hidden", time_hidden },
		{ "blocking", time_blocking },	 { "none", time_none },
		{ "transpose", time_transpose }, { "route", time_route },
		{ "label", time_label },	 {}
	};
	struct peer_run run;
	const struct peer_op *op = peer_parse(&run, ops, argc, argv);

	need(nicam_init(&port));
	run.rank = nicam_rank(port);
	run.size = nicam_size(port);
	srand48(run.rank);
	need(nicam_grid_new(port, (long)run.bytes, (long)run.bytes, &grid));
	for (int i = 0; i < 2; i++)
		need(nicam_plane_fill(planes[i] = plane_of(NICAM_CELL_DOUBLE), &(double){ 0.5 }));
	need(nicam_barrier(nicam_world(port)));
	peer_measure(&run, op);
	if (steps)
		print_means(&run);
	return need(nicam_finalize(port));
}
