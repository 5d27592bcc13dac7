// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "turn.h"

void nicam_turn_take(struct nicam_turn *turn, u32 *lock)
{
	struct nicam_process *self = nicam_self(), *holder;

	nicam_spin_lock(lock);
	holder = turn->holder;
	if (holder)
		nicam_line_add(&turn->line, self);
	else
		turn->holder = self;
	nicam_spin_unlock(lock);
	if (holder == self)
		nicam_fail("a process claims an end of a channel twice");
	if (holder)
		nicam_block("its turn at a shared end");
}

void nicam_turn_pass(struct nicam_turn *turn, u32 *lock)
{
	struct nicam_process *next;

	nicam_spin_lock(lock);
	if (!turn->holder)
		nicam_fail("an end of a channel is released, and was not claimed");
	turn->holder = next = nicam_line_take(&turn->line);
	nicam_spin_unlock(lock);
	if (next)
		nicam_ready(next);
}
