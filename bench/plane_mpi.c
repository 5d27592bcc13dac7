// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The peers' side of the rows of planes, written by hand for MPI. The ranks divide the side. */
#include <mpi.h>

#include "planes.h"

#define RANKS_MAX 64
#define TILE 32

static size_t side, band;
static double *grids[2];

static void *buffer_of(size_t bytes)
{
	return calloc(bytes, 1) ?: (err(1, "no memory"), NULL);
}

/* Rows have a boundary cell at either end. */
static void relax(double *restrict next, const double *restrict old, size_t first, size_t end)
{
	size_t width = side + 2;

	for (size_t row = first; row < end; row++) {
		for (size_t i = row * width + 1; i <= row * width + side; i++)
			next[i] =
				0.25 * (old[i - width] + old[i - 1] + old[i + 1] + old[i + width]);
	}
}

static double time_jacobi(const struct peer_run *run)
{
	int above = run->rank ? run->rank - 1 : MPI_PROC_NULL, width = (int)side + 2;
	int below = run->rank + 1 < run->size ? run->rank + 1 : MPI_PROC_NULL;
	double start = samples_now_us();

	for (size_t i = 0; i < run->times; i++) {
		double *old = grids[0], *next = grids[1];
		MPI_Request requests[4];

		MPI_Irecv(next, width, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
		MPI_Irecv(next + (band + 1) * width, width, MPI_DOUBLE, below, 0, MPI_COMM_WORLD,
			  &requests[1]);
		relax(next, old, 1, 2);
		relax(next, old, band, band + 1);
		MPI_Isend(next + width, width, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[2]);
		MPI_Isend(next + band * width, width, MPI_DOUBLE, below, 0, MPI_COMM_WORLD,
			  &requests[3]);
		relax(next, old, 2, band);
		MPI_Waitall(4, requests, (MPI_Status[4]){});
		grids[0] = next;
		grids[1] = old;
	}
	return (samples_now_us() - start) / (double)run->times;
}

static double time_transpose(const struct peer_run *run)
{
	static double *out, *in;
	int counts[RANKS_MAX], offsets[RANKS_MAX];
	double start = samples_now_us();

	out = out ?: buffer_of(band * side * sizeof(double));
	in = in ?: buffer_of(band * side * sizeof(double));
	for (size_t top = 0; top < band; top += TILE) {
		size_t end = top + TILE < band ? top + TILE : band;

		for (size_t column = 0; column < side; column++) {
			for (size_t row = top; row < end; row++)
				out[column * band + row] = grids[0][row * side + column];
		}
	}
	for (int rank = 0; rank < run->size; rank++) {
		counts[rank] = (int)(band * band);
		offsets[rank] = rank * counts[rank];
	}
	MPI_Alltoallv(out, counts, offsets, MPI_DOUBLE, in, counts, offsets, MPI_DOUBLE,
		      MPI_COMM_WORLD);
	for (size_t row = 0; row < band; row++) {
		for (int rank = 0; rank < run->size; rank++)
			memcpy(&grids[1][row * side + rank * band], &in[offsets[rank] + row * band],
			       band * sizeof(double));
	}
	return samples_now_us() - start;
}

struct message {
	uint32_t place;
	double value;
} __attribute__((packed));

static double time_route(const struct peer_run *run)
{
	static struct message *out, *in;
	static uint16_t *rows, *columns, *owners;
	int counts[RANKS_MAX], offsets[RANKS_MAX], got[RANKS_MAX];
	size_t cells = band * side, used[RANKS_MAX] = {};
	double start;

	if (!out) {
		out = buffer_of(side * side * sizeof(*out));
		in = buffer_of(side * side * sizeof(*in));
		rows = buffer_of((2 * cells + side) * sizeof(*rows));
		columns = rows + cells;
		owners = columns + cells;
		for (size_t i = 0; i < 2 * cells; i++)
			rows[i] = random_below(side);
		for (size_t row = 0; row < side; row++)
			owners[row] = row / band;
	}
	start = samples_now_us();
	for (size_t i = 0; i < cells; i++) {
		size_t rank = owners[rows[i]];

		out[rank * cells + used[rank]++] =
			(struct message){ (rows[i] - rank * band) * side + columns[i],
					  grids[0][i] };
	}
	for (int rank = 0; rank < run->size; rank++) {
		counts[rank] = (int)(used[rank] * sizeof(*out));
		offsets[rank] = (int)(rank * cells * sizeof(*out));
	}
	MPI_Alltoall(counts, 1, MPI_INT, got, 1, MPI_INT, MPI_COMM_WORLD);
	MPI_Alltoallv(out, counts, offsets, MPI_BYTE, in, got, offsets, MPI_BYTE, MPI_COMM_WORLD);
	memset(grids[1], 0, cells * sizeof(double));
	for (int rank = 0; rank < run->size; rank++) {
		for (size_t i = 0; i < got[rank] / sizeof(*in); i++)
			grids[1][in[rank * cells + i].place] += in[rank * cells + i].value;
	}
	return samples_now_us() - start;
}

int main(int argc, char **argv)
{
	static const struct peer_op ops[] = { { "jacobi", time_jacobi },
					      { "transpose", time_transpose },
					      { "route", time_route },
					      {} };
	struct peer_run run;
	const struct peer_op *op = peer_parse(&run, ops, argc, argv);

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &run.rank);
	MPI_Comm_size(MPI_COMM_WORLD, &run.size);
	side = run.bytes;
	band = side / run.size;
	if (run.size > RANKS_MAX || side % run.size || !band)
		errx(2, "up to %d ranks must divide the side", RANKS_MAX);
	for (int i = 0; i < 2; i++) {
		grids[i] = buffer_of((band + 2) * (side + 2) * sizeof(double));
		for (size_t cell = 0; cell < (band + 2) * (side + 2); cell++)
			grids[i][cell] = 0.5;
	}
	MPI_Barrier(MPI_COMM_WORLD);
	peer_measure(&run, op);
	return MPI_Finalize();
}
