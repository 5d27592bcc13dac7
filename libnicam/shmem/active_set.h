/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The deprecated active sets, as teams that are formed on first use. */
#ifndef NICAM_SHMEM_ACTIVE_SET_H
#define NICAM_SHMEM_ACTIVE_SET_H

#include "layer.h"

struct active_set {
	int start, log_stride, size;
	long *sync;
	struct nicam_team *team;
	bool kept;
};

/* Both are collectives of the set. The first sets its team, and the second may free it. */
void nicam_shmem_active_set_enter(struct active_set *set);
void nicam_shmem_active_set_leave(struct active_set *set);

#endif
