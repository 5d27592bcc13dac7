// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The statements that work cell by cell. */
#include "statement.h"

struct operation {
	enum nicam_cell to_type, type;
	enum nicam_op op;
	const void *value;
	enum nicam_axis axis;
};

static int run(struct nicam_statement statement, struct operation operation)
{
	operation.to_type = statement.to->type;
	operation.type = (statement.from[0] ?: statement.to)->type;
	statement.context = &operation;
	return nicam_statement_run(&statement);
}

static int check_value(const struct nicam_plane *plane, const void *value)
{
	if (value && (plane->type != NICAM_CELL_BIT || *(const u8 *)value <= 1))
		return 0;
	return nicam_report(plane->grid->port, -EINVAL,
			    "a value is missing, or a bit is not 0 or 1");
}

static void fill(void *context, const struct nicam_block *block)
{
	const struct operation *operation = context;

	nicam_cells_fill(nicam_cell_width(operation->type), block->to, operation->value,
			 nicam_block_cells(block));
}

int nicam_plane_fill(struct nicam_plane *to, const void *value)
{
	struct nicam_statement statement = { .to = to, .function = fill };
	int error = nicam_plane_given(to) ?: check_value(to, value);

	return error ?: run(statement, (struct operation){ .value = value });
}

static void count(void *context, const struct nicam_block *block)
{
	const struct operation *operation = context;
	u64 strip[NICAM_STRIP], step = operation->axis != NICAM_ROW;
	u64 row_step = operation->axis == NICAM_INDEX ? block->columns : !step;
	char *to = block->to;

	for (long row = block->first_row; row < block->first_row + block->rows; row++) {
		for (long column = 0; column < block->columns; column += NICAM_STRIP) {
			size_t part = nicam_min(block->columns - column, NICAM_STRIP);

			for (size_t i = 0; i < part; i++)
				strip[i] = row * row_step + (column + i) * step;
			nicam_cells_convert(operation->type, to, NICAM_CELL_UINT64, strip, part);
			to += part * nicam_cell_width(operation->type);
		}
	}
}

int nicam_plane_count(struct nicam_plane *to, enum nicam_axis axis)
{
	struct nicam_statement statement = { .to = to, .function = count };

	if ((unsigned int)axis > NICAM_INDEX)
		return nicam_report(NULL, -EINVAL, "there is no axis %d", axis);
	return nicam_plane_given(to) ?: run(statement, (struct operation){ .axis = axis });
}

static void convert(void *context, const struct nicam_block *block)
{
	const struct operation *operation = context;

	nicam_cells_convert(operation->to_type, block->to, operation->type, block->from[0],
			    nicam_block_cells(block));
}

int nicam_plane_convert(struct nicam_plane *to, const struct nicam_plane *from)
{
	struct nicam_statement statement = { .to = to, .from = { from }, .function = convert };
	int error = nicam_plane_given(to) ?: nicam_plane_on(from, to->grid);

	return error ?: run(statement, (struct operation){});
}

static void operate(void *context, const struct nicam_block *block)
{
	const struct operation *operation = context;
	size_t cells = nicam_block_cells(block), width = nicam_cell_width(operation->type);
	u64 strip[NICAM_STRIP];

	if (block->from[1]) {
		nicam_cells_op(operation->type, block->to, block->from[0], operation->op,
			       block->from[1], cells);
		return;
	}
	nicam_cells_fill(width, strip, operation->value, nicam_min(cells, NICAM_STRIP));
	for (size_t done = 0; done < cells; done += NICAM_STRIP)
		nicam_cells_op(operation->type,
			       (char *)block->to + done * nicam_cell_width(operation->to_type),
			       (const char *)block->from[0] + done * width, operation->op, strip,
			       nicam_min(cells - done, NICAM_STRIP));
}

static int run_op(struct nicam_plane *to, const struct nicam_plane *a, enum nicam_op op,
		  const struct nicam_plane *b, const void *value)
{
	struct nicam_statement statement = { .to = to, .from = { a, b }, .function = operate };
	enum nicam_cell result = op >= NICAM_EQUAL ? NICAM_CELL_BIT : a->type;
	int error = nicam_plane_check_op(a, op) ?: nicam_plane_check(to, a->grid, result);

	return error ?: run(statement, (struct operation){ .op = op, .value = value });
}

int nicam_plane_op(struct nicam_plane *to, const struct nicam_plane *a, enum nicam_op op,
		   const struct nicam_plane *b)
{
	return nicam_plane_like(b, a) ?: run_op(to, a, op, b, NULL);
}

int nicam_plane_op_value(struct nicam_plane *to, const struct nicam_plane *a, enum nicam_op op,
			 const void *value)
{
	return nicam_plane_given(a) ?: check_value(a, value) ?: run_op(to, a, op, NULL, value);
}

int nicam_plane_not(struct nicam_plane *to, const struct nicam_plane *from)
{
	union nicam_total ones;

	if (!from)
		return nicam_plane_given(from);
	ones = nicam_cell_identity(from->type, NICAM_AND);
	return run_op(to, from, NICAM_BIT_XOR, NULL, &ones);
}

static void choose(void *context, const struct nicam_block *block)
{
	const struct operation *operation = context;

	nicam_cells_select(nicam_cell_width(operation->to_type), block->to, block->from[0],
			   block->from[1], block->from[2], nicam_block_cells(block));
}

int nicam_plane_select(struct nicam_plane *to, const struct nicam_plane *bits,
		       const struct nicam_plane *if_set, const struct nicam_plane *if_clear)
{
	struct nicam_statement statement = { .to = to,
					     .from = { bits, if_set, if_clear },
					     .function = choose };
	int error = nicam_plane_like(if_set, to) ?: nicam_plane_like(if_clear, to);

	error = error ?: nicam_plane_check(bits, to->grid, NICAM_CELL_BIT);
	return error ?: run(statement, (struct operation){});
}
