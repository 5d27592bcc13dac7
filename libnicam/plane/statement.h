/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_STATEMENT_H
#define NICAM_STATEMENT_H

#include "grid.h"

/* Work on rows, each of which depends on the same row of the operands, or its neighbours too. */
struct nicam_statement {
	struct nicam_plane *to;
	const struct nicam_plane *from[NICAM_OPERANDS_MAX]; /* Up to the first NULL. */
	bool reads_halos, reads_sideways;
	const void *outside;
	void (*function)(void *context, const struct nicam_block *block);
	void *context;
};

int nicam_statement_run(const struct nicam_statement *statement);

/* For any other statement, when it has written all of the plane. */
int nicam_statement_end(struct nicam_plane *to);

static inline size_t nicam_block_cells(const struct nicam_block *block)
{
	return block->rows * block->columns;
}

#endif
