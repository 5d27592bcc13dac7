/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Small collectives, each of which is one round of a team's schedule in the firmware. */
#ifndef NICAM_ROUND_H
#define NICAM_ROUND_H

#include "../port/port.h"
#include "firmware/trigger.h"

struct nicam_core;

struct nicam_collective {
	STAILQ_ENTRY(nicam_collective) link;
	struct nicam_request *request;
	bool quiet; /* It enters only once earlier operations are complete. */
	u64 after; /* Their order. */
	struct nicam_operand operand;

	/* The result takes the low width bytes of each word, up to length in all. */
	u8 *result;
	u32 width, length;
};

/* A team's. */
struct nicam_rounds {
	/* Started and not finished, oldest first. Those from waiting on have not entered. */
	STAILQ_HEAD(, nicam_collective) collectives;
	struct nicam_collective *waiting;
	u32 entered, finished; /* The next epoch of each. */
	int error; /* Final. */

	/* For the oldest collective. */
	u64 since, ask_at;
	u64 ask_interval;
	u32 heard[NICAM_INPUTS];
	u64 silence[NICAM_INPUTS];
};

void nicam_rounds_init(struct nicam_rounds *rounds);
void nicam_rounds_stop(struct nicam_rounds *rounds);

/* Starts a copy of the plan, whose request has been set up. */
int nicam_round_start(struct nicam_team *team, const struct nicam_collective *plan,
		      bool background);

/* For all teams, under the lock. If now is 0, no timer runs. */
void nicam_rounds_advance(struct nicam_core *core, u64 now);
void nicam_rounds_wake(struct nicam_core *core);
void nicam_rounds_listen(struct nicam_core *core);
u64 nicam_rounds_deadline(struct nicam_core *core);

/* Under the lock. */
void nicam_rounds_describe(struct nicam_team *team, struct nicam_inquiry *inquiry);

#endif
