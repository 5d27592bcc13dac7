// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Barriers between processes. */
#include "process.h"

struct phase {
	u32 lock;
	int enrolled, waiting;
	struct nicam_line line;
};

_Static_assert(sizeof(struct phase) <= sizeof(struct nicam_phase), "a phase must fit");

/* Returns whether the phase has ended. Those that waited may free it as soon as they run. */
static bool settle_and_unlock(struct phase *phase, struct nicam_process *joining)
{
	struct nicam_process *first = phase->line.first;

	if (phase->waiting > phase->enrolled)
		nicam_fail("more processes use a barrier, or resign from it, than are enrolled");
	if (phase->waiting < phase->enrolled) {
		if (joining)
			nicam_line_add(&phase->line, joining);
		nicam_spin_unlock(&phase->lock);
		return false;
	}
	phase->waiting = 0;
	phase->line.first = NULL;
	nicam_spin_unlock(&phase->lock);
	nicam_ready_all(first);
	return true;
}

void nicam_phase_enrol(struct nicam_phase *users, int count)
{
	struct phase *phase = (struct phase *)users;

	nicam_spin_lock(&phase->lock);
	if (count < 0 || __builtin_add_overflow(phase->enrolled, count, &phase->enrolled))
		nicam_fail("a barrier cannot enrol %d more processes", count);
	nicam_spin_unlock(&phase->lock);
}

void nicam_phase_resign(struct nicam_phase *users)
{
	struct phase *phase = (struct phase *)users;

	nicam_spin_lock(&phase->lock);
	phase->enrolled--;
	settle_and_unlock(phase, NULL);
}

void nicam_phase_sync(struct nicam_phase *users)
{
	struct phase *phase = (struct phase *)users;
	struct nicam_process *self = nicam_self();

	nicam_spin_lock(&phase->lock);
	phase->waiting++;
	if (!settle_and_unlock(phase, self))
		nicam_block("the others at a barrier");
}
