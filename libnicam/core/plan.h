/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The schedules of large collectives, as struct nicam_bulk runs them. N is the team's size. */
#ifndef NICAM_PLAN_H
#define NICAM_PLAN_H

#include "bulk.h"

/* log N steps, each with all the bytes. */
bool nicam_plan_broadcast_tree(struct nicam_bulk *bulk);
/* Needs scratch for a copy of the bytes. */
bool nicam_plan_allreduce_doubling(struct nicam_bulk *bulk);

/*
 * For any N, each member sends the least that it can: the bytes once for the
 * first, and else twice.
 */
bool nicam_plan_allgather(struct nicam_bulk *bulk);
bool nicam_plan_broadcast_scatter(struct nicam_bulk *bulk);
/* The operand is in to, or in from if that is not NULL. Then N is more than 1. */
bool nicam_plan_allreduce_scatter(struct nicam_bulk *bulk);

bool nicam_plan_alltoall(struct nicam_bulk *bulk);

#endif
