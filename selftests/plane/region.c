// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "suite.h"

enum {
	WEST,
	EAST,
	NORTH,
	SOUTH
};

/* Floods each region from its first cell. Returns how many there are. */
static uint32_t flood(uint8_t *const *closed, uint32_t *labels)
{
	const long steps[] = { -1, 1, -columns, columns };
	long *stack = buffer_of(sizeof(*stack)), depth = 0;
	uint32_t count = 0;

	memset(labels, 0xff, cells * sizeof(*labels));
	EACH_CELL {
		if (labels[i] != UINT32_MAX)
			continue;
		labels[stack[depth++] = i] = count++;
		while (depth) {
			long at = stack[--depth];

			for (int way = WEST; way <= SOUTH; way++) {
				long to = at + steps[way];

				if (to >= 0 && to < cells &&
				    (way > EAST || to / columns == at / columns) &&
				    closed[way][at] && closed[way ^ 1][to] &&
				    labels[to] == UINT32_MAX)
					labels[stack[depth++] = to] = labels[at];
			}
		}
	}
	return count;
}

static void check_regions(struct nicam_regions *regions, uint8_t *const *closed)
{
	uint32_t *labels = buffer_of(4), count = flood(closed, labels);
	double *values = buffer_of(8), *least = buffer_of(8), *greatest = buffer_of(8), *got;
	struct nicam_plane *numbers = plane_of(NICAM_CELL_UINT32, NULL),
			   *bits = plane_of(NICAM_CELL_BIT, NULL), *reals;
	uint8_t *chosen;

	EQUAL(nicam_regions_count(regions), count);
	OK(nicam_regions_label(numbers, regions));
	OK(memcmp(whole_of(numbers), labels, cells * sizeof(*labels)));
	EACH_CELL {
		double *low = &least[labels[i]], *high = &greatest[labels[i]];

		values[i] = dice(1000) + 1;
		*low = *low && *low < values[i] ? *low : values[i];
		*high = *high > values[i] ? *high : values[i];
	}
	reals = plane_of(NICAM_CELL_DOUBLE, values);
	OK(nicam_regions_select_max(bits, regions, reals));
	chosen = whole_of(bits);
	EACH_CELL
		EQUAL(chosen[i], values[i] == greatest[labels[i]]);
	OK(nicam_regions_select_min(bits, regions, reals));
	OK(nicam_regions_broadcast(reals, regions, reals, bits));
	got = whole_of(reals);
	EACH_CELL
		EQUAL(got[i], least[labels[i]]);
	nicam_regions_free(regions);
}

static void switch_at_random(void)
{
	for (uint32_t percent = 55; percent <= 100; percent += 15) {
		struct nicam_plane *planes[4];
		struct nicam_regions *regions;
		uint8_t *closed[4];

		for (int way = WEST; way <= SOUTH; way++) {
			closed[way] = buffer_of(1);
			EACH_CELL
				closed[way][i] = dice(100) < percent;
			planes[way] = plane_of(NICAM_CELL_BIT, closed[way]);
		}
		OK(nicam_regions_new(planes[WEST], planes[EAST], planes[NORTH], planes[SOUTH],
				     &regions));
		check_regions(regions, closed);
	}
}

CASE(regions_need_both_switches_and_match_a_flood)
{
	on_each_shape(switch_at_random);
}

/* A snake crosses every border between ranks in every second column. */
CASE(a_snake_through_all_ranks_is_one_region)
{
	struct nicam_regions *regions;
	uint16_t *image;

	use_shape(40, 1001);
	image = buffer_of(sizeof(*image));
	EACH_CELL
		image[i] = i % columns % 2 == 0 ||
					   i / columns == (i % columns % 4 == 1 ? 0 : rows - 1) ?
				   256 :
				   0;
	OK(nicam_regions_of(plane_of(NICAM_CELL_UINT16, image), &regions));
	EQUAL(nicam_regions_count(regions), 1 + 500);
	nicam_regions_free(regions);
}
