// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <unistd.h>

#include "suite.h"

static double near(const double *whole, long i, int down, int right, double outside)
{
	long row = i / columns + down, column = i % columns + right;

	return row < 0 || row >= rows || column < 0 || column >= columns ?
		       outside :
		       whole[row * columns + column];
}

static double *random_cells(void)
{
	double *whole = buffer_of(sizeof(double));

	EACH_CELL
		whole[i] = dice(100);
	return whole;
}

static void shift_every_way(void)
{
	double *whole = random_cells(), *got;
	struct nicam_plane *reals = plane_of(NICAM_CELL_DOUBLE, whole);
	struct nicam_plane *from = plane_of(NICAM_CELL_INT16, NULL),
			   *to = plane_of(NICAM_CELL_INT16, NULL);

	OK(nicam_plane_convert(from, reals));
	for (int way = 0; way < 9; way++) {
		OK(nicam_plane_shift(to, from, way / 3 - 1, way % 3 - 1, &(int16_t){ -way }));
		OK(nicam_plane_convert(reals, to));
		got = whole_of(reals);
		EACH_CELL
			EQUAL(got[i], near(whole, i, way / 3 - 1, way % 3 - 1, -way));
	}
}

CASE(shifts_go_every_way)
{
	on_each_shape(shift_every_way);
}

static void weigh_more_and_more(void)
{
	double *whole = random_cells(), weights[3][3] = {};
	struct nicam_plane *plane = plane_of(NICAM_CELL_DOUBLE, NULL);

	for (int taps = 1; taps <= 9; taps++) {
		const double *got;

		weights[taps * 4 % 9 / 3][taps * 4 % 9 % 3] = taps;
		OK(nicam_plane_scatter(plane, NICAM_EVERY_RANK, whole));
		OK(nicam_plane_stencil(plane, plane, weights, &(double){ 7 }));
		got = whole_of(plane);
		EACH_CELL {
			double sum = 0;

			for (int way = 0; way < 9; way++)
				sum += weights[way / 3][way % 3] *
				       near(whole, i, way / 3 - 1, way % 3 - 1, 7);
			EQUAL(got[i], sum);
		}
	}
}

CASE(stencils_work_in_place_with_any_taps)
{
	on_each_shape(weigh_more_and_more);
}

static void mix(void *unused, const struct nicam_block *block)
{
	const uint32_t *a = block->from[0], *b = block->from[1];

	for (long i = 0; i < block->rows * block->columns; i++)
		((uint32_t *)block->to)[i] = a[i - block->columns] * 3 + b[i + block->columns] + 1 +
					     block->first_row + i / block->columns;
}

/* The same statements on planes and on plain arrays. */
static void run_program(enum nicam_barriers barriers)
{
	uint32_t *wholes[3], *fresh = buffer_of(sizeof(uint32_t));
	struct nicam_plane *planes[3];

	OK(nicam_grid_barriers(grid, barriers));
	for (int p = 0; p < 3; p++) {
		wholes[p] = buffer_of(sizeof(uint32_t));
		planes[p] = plane_of(NICAM_CELL_UINT32, NULL);
	}
	for (int statement = 0; statement < 400; statement++) {
		uint32_t to = dice(3), a = dice(3), b = dice(3), kind = dice(4);
		const struct nicam_plane *from[] = { planes[a], planes[b] };

		if (dice(4 * size) == (uint32_t)rank)
			usleep(random() % 1000);
		if (kind == 0)
			OK(nicam_plane_op(planes[to], from[0], NICAM_ADD, from[1]));
		else if (kind == 1)
			OK(nicam_plane_shift(planes[to], from[0], 1, 0, NULL));
		else
			OK(nicam_plane_apply(planes[to], from, 2, NICAM_NEIGHBOURS, mix, NULL));
		EACH_CELL {
			uint32_t above = i >= columns ? wholes[a][i - columns] : 0;
			uint32_t below =
				i + columns < cells ? wholes[kind == 1 ? a : b][i + columns] : 0;

			fresh[i] = kind == 0 ? wholes[a][i] + wholes[b][i] :
				   kind == 1 ? below :
					       above * 3 + below + 1 + i / columns;
		}
		memcpy(wholes[to], fresh, cells * sizeof(*fresh));
	}
	for (int p = 0; p < 3; p++)
		OK(memcmp(whole_of(planes[p]), wholes[p], cells * sizeof(*fresh)));
}

CASE(hidden_barriers_change_no_result_under_random_delays)
{
	use_shape(4, 9);
	run_program(NICAM_BARRIERS_HIDDEN);
	use_shape(61, 700);
	run_program(NICAM_BARRIERS_HIDDEN);
	run_program(NICAM_BARRIERS_BLOCKING);
}

/* The last rank starts only when the first has finished, so a blocking barrier would hang. */
CASE(statements_do_not_wait_for_data_that_they_do_not_need)
{
	struct nicam_plane *a, *b;
	struct nicam_mem flag;

	use_shape(50, 50);
	a = plane_of(NICAM_CELL_INT32, NULL);
	b = plane_of(NICAM_CELL_INT32, NULL);
	OK(nicam_alloc(port, sizeof(uint64_t), &flag));
	OK(nicam_plane_shift(b, a, 1, 0, NULL));
	if (rank && rank == size - 1)
		EVENTUALLY(suite_read(flag.base));
	OK(nicam_plane_count(a, NICAM_ROW));
	OK(nicam_plane_op(b, a, NICAM_ADD, a));
	OK(nicam_plane_shift(b, b, 0, 1, NULL));
	if (!rank)
		OK(nicam_atomic64(port, size - 1, nicam_at(&flag, 0), NICAM_ATOMIC_SET, 1, NULL));
	OK(nicam_free(port, &flag));
}

CASE(halos_are_right_again_after_a_time_without_barriers)
{
	struct nicam_plane *a, *b;
	const int32_t *got;

	use_shape(50, 50);
	a = plane_of(NICAM_CELL_INT32, NULL);
	b = plane_of(NICAM_CELL_INT32, NULL);
	OK(nicam_plane_count(a, NICAM_ROW) ?: nicam_grid_barriers(grid, NICAM_BARRIERS_NONE));
	usleep(rank * 5000);
	OK(nicam_plane_shift(b, a, 1, 0, NULL) ?: nicam_grid_barriers(grid, NICAM_BARRIERS_HIDDEN));
	OK(nicam_plane_shift(b, a, 1, 0, NULL));
	got = whole_of(b);
	EACH_CELL
		EQUAL(got[i], (i / columns + 1) % rows);
}
