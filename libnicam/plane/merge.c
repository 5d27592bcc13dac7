// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Joining the bands' parts. Every rank learns which parts face each other at every border, and
 * unites them all itself. That is one round, whatever path a region takes.
 *
 * A part that touches a border has a slot. Slots rise with the rank and then with the part, so a
 * region's least slot is the part that has its first cell.
 */
#include <stdlib.h>

#include "region.h"

#define NONE UINT32_MAX

struct merge {
	struct nicam_regions *regions;
	size_t columns, slots;
	u32 *borders; /* For each rank, the slots of its first row, and of its last. */
	u32 *parents, *spanning; /* Of each slot. */
	u32 first_slot, own_slots;
	u32 *slot_parts;
};

int nicam_regions_span(const struct nicam_regions *regions, enum nicam_cell type, void *values,
		       enum nicam_reduction op)
{
	size_t width = nicam_cell_width(type), count = regions->spanning_count;
	union nicam_total identity = nicam_cell_identity(type, op);
	char *all, *own;
	int error;

	if (!count)
		return 0;
	all = nicam_grid_memory(regions->grid, (count + regions->shared_count) * width);
	if (!all)
		return -ENOMEM;
	own = all + count * width;
	nicam_cells_fill(width, all, &identity, count);
	nicam_cells_gather(width, own, values, regions->shared_parts, regions->shared_count);
	nicam_cells_scatter(type, all, regions->shared_regions, op, own, regions->shared_count);
	error = nicam_allreduce(nicam_world(regions->grid->port), all, all, count,
				type == NICAM_CELL_BIT ? NICAM_UINT8 : (enum nicam_type)type, op);
	nicam_cells_gather(width, own, all, regions->shared_regions, regions->shared_count);
	nicam_cells_scatter(type, values, regions->shared_parts, NICAM_OVERWRITE, own,
			    regions->shared_count);
	free(all);
	return error;
}

/* Uses the regions' numbers for each part's slot. */
static void give_slots(struct merge *merge, const u8 *above)
{
	struct nicam_regions *regions = merge->regions;
	u32 *border = merge->borders + merge->first_slot, *slots = regions->numbers;

	if (!regions->grid->own_rows) {
		nicam_cells_fill(sizeof(u32), border, &(u32){ NONE }, 2 * merge->columns);
		return;
	}
	nicam_regions_row(regions, 0, border);
	nicam_regions_row(regions, regions->grid->own_rows - 1, border + merge->columns);
	for (size_t i = 0; i < 2 * merge->columns; i++)
		slots[border[i]] = true;
	for (u32 part = 0; part < regions->part_count; part++) {
		if (!slots[part])
			continue;
		slots[part] = merge->first_slot + merge->own_slots;
		merge->slot_parts[merge->own_slots++] = part;
	}
	for (size_t i = 0; i < 2 * merge->columns; i++)
		border[i] = i < merge->columns && !above[i] ? NONE : slots[border[i]];
}

/* Leaves each slot's parent as its root, and the spanning region in each root that has one. */
static void unite_slots(struct merge *merge)
{
	u32 *parents = merge->parents, *borders = merge->borders;

	for (size_t slot = 0; slot < merge->slots; slot++) {
		parents[slot] = slot;
		merge->spanning[slot] = NONE;
	}
	for (size_t top = 2 * merge->columns; top < merge->slots; top += 2 * merge->columns) {
		for (size_t i = top; i < top + merge->columns; i++) {
			if (borders[i] != NONE)
				nicam_unite(parents, borders[i], borders[i - merge->columns]);
		}
	}
	for (size_t slot = 0; slot < merge->slots; slot++) {
		u32 root = parents[slot] = parents[parents[slot]];

		if (root != slot && merge->spanning[root] == NONE)
			merge->spanning[root] = merge->regions->spanning_count++;
	}
}

/* Returns how many regions have their first cell here. The other parts' numbers become NONE. */
static u32 list_shared(const struct merge *merge)
{
	struct nicam_regions *regions = merge->regions;
	u32 owned = regions->part_count;

	for (u32 i = 0; i < merge->own_slots; i++) {
		u32 slot = merge->first_slot + i, root = merge->parents[slot];

		if (merge->spanning[root] == NONE)
			continue;
		regions->shared_parts[regions->shared_count] = merge->slot_parts[i];
		regions->shared_regions[regions->shared_count++] = merge->spanning[root];
		if (root != slot) {
			regions->numbers[merge->slot_parts[i]] = NONE;
			owned--;
		}
	}
	return owned;
}

static int number_regions(const struct merge *merge)
{
	struct nicam_regions *regions = merge->regions;
	const struct nicam_grid *grid = regions->grid;
	u32 owned = list_shared(merge), *counts = merge->borders, next = 0;
	int error = nicam_allgather(nicam_world(grid->port), &owned, counts, sizeof(owned));

	if (error)
		return error;
	regions->count = 0;
	for (int rank = 0; rank < grid->size; rank++) {
		regions->count += counts[rank];
		next += rank < grid->rank ? counts[rank] : 0;
	}
	for (u32 part = 0; part < regions->part_count; part++) {
		if (regions->numbers[part] != NONE)
			regions->numbers[part] = next++;
	}
	return nicam_regions_span(regions, NICAM_CELL_UINT32, regions->numbers, NICAM_MIN);
}

int nicam_regions_merge(struct nicam_regions *regions, const u8 *above)
{
	const struct nicam_grid *grid = regions->grid;
	size_t each = 2 * grid->columns;
	struct merge merge = { .regions = regions,
			       .columns = grid->columns,
			       .slots = each * grid->size,
			       .first_slot = each * grid->rank };
	int error = -ENOMEM;

	regions->count = regions->part_count;
	if (grid->size == 1)
		return 0;
	if (merge.slots >= NONE)
		return nicam_report(grid->port, -E2BIG,
				    "regions need fewer than 2^31 columns times ranks");
	merge.borders = nicam_grid_memory(grid, (3 * merge.slots + each) * sizeof(u32));
	regions->numbers = nicam_grid_memory(grid, regions->part_count * sizeof(u32));
	regions->shared_parts = nicam_grid_memory(grid, 2 * each * sizeof(u32));
	if (merge.borders && regions->numbers && regions->shared_parts) {
		regions->shared_regions = regions->shared_parts + each;
		merge.parents = merge.borders + merge.slots;
		merge.spanning = merge.parents + merge.slots;
		merge.slot_parts = merge.spanning + merge.slots;
		give_slots(&merge, above);
		error = nicam_allgather(nicam_world(grid->port), merge.borders + merge.first_slot,
					merge.borders, each * sizeof(u32));
	}
	if (!error) {
		unite_slots(&merge);
		error = number_regions(&merge);
	}
	free(merge.borders);
	return error;
}
