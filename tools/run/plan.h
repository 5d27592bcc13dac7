/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_PLAN_H
#define RUN_PLAN_H

#include <stdbool.h>

/* What the user asked for. */
struct plan {
	int ranks;
	int nodes; /* 1 without --nodes */
	bool namespaces; /* --nodes was given */
	bool bind;
	char **argv;
};

/* Ranks are placed in blocks whose sizes differ by one at most. */
static inline int plan_node_of(const struct plan *plan, int rank)
{
	return (long long)rank * plan->nodes / plan->ranks;
}

static inline int plan_first_rank(const struct plan *plan, int node)
{
	return ((long long)node * plan->ranks + plan->nodes - 1) / plan->nodes;
}

static inline int plan_ranks_on(const struct plan *plan, int node)
{
	return plan_first_rank(plan, node + 1) - plan_first_rank(plan, node);
}

#endif
