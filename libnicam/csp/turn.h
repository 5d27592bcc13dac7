/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_TURN_H
#define NICAM_TURN_H

#include "process.h"

/* A mutex for processes, which get it in order. It is under its owner's lock. */
struct nicam_turn {
	struct nicam_line line;
	struct nicam_process *holder;
};

void nicam_turn_take(struct nicam_turn *turn, u32 *lock);
void nicam_turn_pass(struct nicam_turn *turn, u32 *lock);

#endif
