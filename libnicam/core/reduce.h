/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The element types, and reductions on arrays of them, with the same bits as the firmware's. */
#ifndef NICAM_REDUCE_H
#define NICAM_REDUCE_H

#include <nicam.h>

#include "firmware/combine.h"

typedef void (*nicam_reducer)(void *restrict total, const void *restrict operand, size_t bytes);

struct nicam_element {
	u32 size;
	bool in_firmware;
	enum nicam_combine_type type;
	nicam_reducer reducers[NICAM_XOR + 1]; /* NULL where the type has no such operation. */
};

/* NULL if there is no such type. */
const struct nicam_element *nicam_element(enum nicam_type type);

/* Runs a reducer, whatever rounding mode this thread has been given. */
void nicam_reduce(nicam_reducer reducer, void *total, const void *operand, size_t bytes);

#endif
