// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * In a round, each rank puts a parcel to every other and waits for theirs. A rank that has had
 * all of round N knows that the others have unpacked N - 1, so two sets of places are enough.
 */
#include "shuffle.h"
#include "statement.h"

#define ALL_PARCELS_BYTES ((size_t)4 * 1024 * 1024)
#define PARCEL_MIN 1024
#define PARCEL_MAX ((size_t)128 * 1024 + NICAM_CACHE_LINE)

int nicam_shuffle_start(struct nicam_grid *grid)
{
	size_t all_cells =
		grid->band * grid->columns * (sizeof(u32) + sizeof(u64)) + 2 * NICAM_CACHE_LINE;
	size_t bytes = nicam_min(nicam_min(ALL_PARCELS_BYTES / grid->size, PARCEL_MAX), all_cells);

	grid->parcel_bytes = nicam_max(bytes, PARCEL_MIN) / NICAM_CACHE_LINE * NICAM_CACHE_LINE;
	grid->outbox = nicam_grid_memory(grid, grid->size * grid->parcel_bytes);
	if (!grid->outbox)
		return -ENOMEM;
	if (grid->size == 1)
		return 0;
	return nicam_alloc(grid->port, grid->size * (NICAM_CACHE_LINE + 2 * grid->parcel_bytes),
			   &grid->parcels);
}

static size_t place_of(const struct nicam_grid *grid, int source)
{
	return grid->size * NICAM_CACHE_LINE + (2 * source + grid->rounds % 2) * grid->parcel_bytes;
}

static int send_parcels(struct nicam_grid *grid, bool is_last)
{
	struct nicam_notice notice = { nicam_at(&grid->parcels, grid->rank * NICAM_CACHE_LINE),
				       NICAM_ATOMIC_SET, ++grid->rounds };
	int error = 0;

	for (int step = 1; step < grid->size && !error; step++) {
		int rank = (grid->rank + step) % grid->size;
		struct nicam_parcel_head *parcel = nicam_shuffle_parcel(grid, rank);

		parcel->is_last = is_last;
		error = nicam_put_notify(grid->port, rank,
					 nicam_at(&grid->parcels, place_of(grid, grid->rank)),
					 parcel, sizeof(*parcel) + parcel->bytes, &notice);
	}
	return error ?: nicam_poll(grid->port);
}

static int run(struct nicam_shuffle *shuffle)
{
	struct nicam_grid *grid = shuffle->grid;
	char *base = grid->parcels.base;
	bool more = true, goes_on = true;
	int error = 0;

	while (goes_on && !error) {
		for (int rank = 0; rank < grid->size; rank++)
			*nicam_shuffle_parcel(grid, rank) = (struct nicam_parcel_head){};
		goes_on = more = more && shuffle->pack(shuffle);
		error = send_parcels(grid, !more);
		shuffle->unpack(shuffle, grid->rank, nicam_shuffle_parcel(grid, grid->rank));
		for (int step = 1; step < grid->size && !error; step++) {
			int source = (grid->rank + grid->size - step) % grid->size;
			const struct nicam_parcel_head *parcel =
				(void *)(base + place_of(grid, source));

			error = nicam_wait_until(grid->port,
						 (uint64_t *)(base + source * NICAM_CACHE_LINE),
						 NICAM_GE, grid->rounds);
			if (error)
				break;
			shuffle->unpack(shuffle, source, parcel);
			goes_on |= !parcel->is_last;
		}
	}
	return error;
}

int nicam_shuffle_into(struct nicam_shuffle *shuffle, struct nicam_plane *to, bool in_place,
		       const void *first)
{
	int error;

	shuffle->cells = in_place ? nicam_plane_spare(to) : to->cells;
	if (!shuffle->cells)
		return -ENOMEM;
	if (first)
		nicam_cells_fill(to->width, shuffle->cells, first, nicam_own_cells(to->grid));
	error = run(shuffle);
	if (in_place && !error)
		nicam_plane_take_spare(to);
	return error ?: nicam_statement_end(to);
}
