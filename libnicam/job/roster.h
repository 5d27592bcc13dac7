/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Who is in the job, and where. */
#ifndef NICAM_ROSTER_H
#define NICAM_ROSTER_H

#include "job.h"

/*
 * Exchanges names, and fills in the port's entries and neighbours, with room
 * for extra peers. *crowded says that the ranks outnumber the CPUs they share.
 */
int nicam_roster_fill(struct nicam_port *port, struct nicam_job *job, unsigned int extra_peers,
		      bool *crowded);

#endif
