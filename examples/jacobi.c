// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Laplace's equation on a square, by Jacobi's method: jacobi [SIDE [STEPS]]
 *
 * Each rank has a band of rows, with a halo row above and below. In each step
 * it computes its two edge rows, puts them into its neighbours' halos, and
 * starts a barrier. The puts and the barrier finish while it computes the rest.
 * At the end, rank 0 compares every cell with a serial run.
 */
#include <nicam.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static struct nicam_port *port;
static size_t side = 512, steps = 200;
static size_t width; /* A row, with its two boundary cells. */
static size_t band; /* Rows for each rank. The last ranks may have fewer, or none. */

/* nicam has already said what went wrong. */
static void need(int result)
{
	if (result < 0)
		exit(EXIT_FAILURE);
}

static size_t rows_of(int rank)
{
	size_t first = rank * band;

	return first >= side ? 0 : side - first < band ? side - first : band;
}

static struct nicam_addr row_at(const struct nicam_mem *grid, size_t row)
{
	return nicam_at(grid, row * width * sizeof(double));
}

/* The top and left edges are held at 1, and the others at 0. */
static void heat_edges(double *grid, size_t rows, int has_top)
{
	for (size_t column = 0; has_top && column < width; column++)
		grid[column] = 1;
	for (size_t row = 1; row <= rows; row++)
		grid[row * width] = 1;
}

static void relax(double *restrict next, const double *restrict old, size_t first, size_t end)
{
	for (size_t row = first; row < end; row++) {
		for (size_t i = row * width + 1; i <= row * width + side; i++)
			next[i] =
				0.25 * (old[i - width] + old[i + width] + old[i - 1] + old[i + 1]);
	}
}

static void step(const struct nicam_mem *next, const struct nicam_mem *old)
{
	int rank = nicam_rank(port);
	size_t rows = rows_of(rank), bytes = width * sizeof(double);
	double *cells = next->base;
	struct nicam_request barrier;

	if (rows) {
		relax(cells, old->base, 1, 2);
		relax(cells, old->base, rows, rows + 1);
	}
	if (rows && rank > 0)
		need(nicam_put_nb(port, rank - 1, row_at(next, band + 1), cells + width, bytes,
				  NULL));
	if (rows_of(rank + 1))
		need(nicam_put_nb(port, rank + 1, row_at(next, 0), cells + rows * width, bytes,
				  NULL));
	need(nicam_barrier_start(nicam_world(port), &barrier));
	relax(cells, old->base, 2, rows);
	need(nicam_wait(port, &barrier));
}

static double *new_grid(void)
{
	double *grid = calloc((side + 2) * width, sizeof(double));

	if (!grid) {
		perror("jacobi");
		exit(EXIT_FAILURE);
	}
	heat_edges(grid, side, 1);
	return grid;
}

static int equals_serial(const struct nicam_mem *result, double *sum)
{
	double *grids[2] = { new_grid(), new_grid() }, *gathered;
	int equal;

	for (size_t i = 0; i < steps; i++)
		relax(grids[(i + 1) % 2], grids[i % 2], 1, side + 1);

	gathered = grids[(steps + 1) % 2];
	for (int rank = 0; rows_of(rank); rank++)
		need(nicam_get_nb(port, rank, gathered + (rank * band + 1) * width,
				  row_at(result, 1), rows_of(rank) * width * sizeof(double), NULL));
	need(nicam_quiet(port));

	equal = 1;
	for (size_t i = width; i < (side + 1) * width; i++) {
		equal &= gathered[i] == grids[steps % 2][i];
		*sum += gathered[i];
	}
	free(grids[0]);
	free(grids[1]);
	return equal;
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int parse(const char *text, size_t *value)
{
	char *end;

	*value = strtoul(text, &end, 10);
	return !*end && *value >= 1 && *value <= 1000000;
}

int main(int argc, char **argv)
{
	struct nicam_mem grids[2];
	double took, sum = 0;
	int rank, equal = 1;

	if (argc > 3 || (argc > 1 && !parse(argv[1], &side)) ||
	    (argc > 2 && !parse(argv[2], &steps))) {
		fputs("usage: jacobi [SIDE [STEPS]], each from 1 to 1000000\n", stderr);
		return 2;
	}
	need(nicam_init(&port));
	rank = nicam_rank(port);
	width = side + 2;
	band = (side + nicam_size(port) - 1) / nicam_size(port);
	for (int i = 0; i < 2; i++) {
		need(nicam_alloc(port, (band + 2) * width * sizeof(double), &grids[i]));
		heat_edges(grids[i].base, rows_of(rank), rank == 0);
	}
	need(nicam_barrier(nicam_world(port)));

	took = seconds();
	for (size_t i = 0; i < steps; i++)
		step(&grids[(i + 1) % 2], &grids[i % 2]);
	/* The last step's barrier began before the interior was done. */
	need(nicam_barrier(nicam_world(port)));
	took = seconds() - took;

	if (rank == 0) {
		equal = equals_serial(&grids[steps % 2], &sum);
		printf("jacobi: %zux%zu, %zu steps, ranks %d, nodes %d, board %s: %.1f us a step\n",
		       side, side, steps, nicam_size(port), nicam_nodes(port), nicam_board(port),
		       took * 1e6 / (double)steps);
		printf("jacobi: sum %.17g, %s the serial result\n", sum,
		       equal ? "equal to" : "DIFFERENT from");
	}
	need(nicam_finalize(port));
	return equal ? EXIT_SUCCESS : EXIT_FAILURE;
}
