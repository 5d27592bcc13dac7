// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "suite.h"

#define OWNED_MAX 256

struct nicam_port *port;
struct nicam_grid *grid;
long rows, columns, cells;

static struct nicam_plane *planes[OWNED_MAX];
static void *buffers[OWNED_MAX];
static int plane_count, buffer_count;

static void drop_shape(void)
{
	while (plane_count)
		nicam_plane_free(planes[--plane_count]);
	while (buffer_count)
		free(buffers[--buffer_count]);
	OK(nicam_grid_free(grid));
	grid = NULL;
	OK(nicam_barrier(nicam_world(port)));
}

void use_shape(long new_rows, long new_columns)
{
	drop_shape();
	rows = new_rows;
	columns = new_columns;
	cells = rows * columns;
	OK(nicam_grid_new(port, rows, columns, &grid));
}

void on_each_shape(void (*test)(void))
{
	static const long shapes[][2] = { { 1, 1 },	{ 2, 64 },    { 7, 1 },	   { 11, 129 },
					  { 65535, 2 }, { 3, 65535 }, { 401, 403 } };

	for (size_t i = 0; i < sizeof(shapes) / sizeof(shapes[0]); i++) {
		use_shape(shapes[i][0], shapes[i][1]);
		test();
	}
}

struct nicam_plane *plane_of(enum nicam_cell type, const void *whole)
{
	CHECK(plane_count < OWNED_MAX);
	OK(nicam_plane_new(grid, type, &planes[plane_count]));
	if (whole)
		OK(nicam_plane_scatter(planes[plane_count], NICAM_EVERY_RANK, whole));
	return planes[plane_count++];
}

void *buffer_of(size_t width)
{
	CHECK(buffer_count < OWNED_MAX);
	buffers[buffer_count] = calloc(cells, width);
	CHECK(buffers[buffer_count]);
	return buffers[buffer_count++];
}

void *whole_of(const struct nicam_plane *plane)
{
	void *whole = buffer_of(sizeof(uint64_t));

	OK(nicam_plane_gather(plane, NICAM_EVERY_RANK, whole));
	return whole;
}

uint32_t dice(uint32_t sides)
{
	static uint64_t state;

	state = state * 6364136223846793005 + 1442695040888963407;
	return (state >> 32) * sides >> 32;
}

int main(int argc, char **argv)
{
	suite_list_if_asked(argc, argv);
	OK(nicam_init(&port));
	suite_run(argc, argv, nicam_rank(port), nicam_size(port), drop_shape);
	return nicam_finalize(port) ? EXIT_FAILURE : EXIT_SUCCESS;
}
