/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_ROLL_CALL_H
#define NICAM_ROLL_CALL_H

#include "core.h"

void nicam_roll_call(struct nicam_core *core, u64 now);

/* For waits and polls that name no peer. The caller does not hold the port's lock. */
static inline void nicam_roll_call_if_due(struct nicam_core *core, u64 now)
{
	if (unlikely(now >= nicam_load(&core->roll_call_due)))
		nicam_roll_call(core, now);
}

#endif
