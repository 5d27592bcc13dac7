/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_PLAN_H
#define RUN_PLAN_H

#include <stdbool.h>

#include "tools/nif/nif.h"

#define EXIT_USAGE 2

/* What the user asked for. */
struct plan {
	int ranks;
	int nodes; /* 1 without --nodes */
	bool namespaces; /* --nodes or --wired was given */
	bool wired;
	bool bind;
	char **argv; /* empty if the file names the programs */
	const char *nif_path;
	const struct nif *nif; /* NULL without --nif */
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

/* The number in a node's host name. */
static inline int plan_host_number(const struct plan *plan, int node)
{
	return plan->wired ? plan->nif->nodes[node].number : node;
}

static inline bool plan_has_wires(const struct plan *plan, int rank)
{
	return plan->nif && plan->nif->nodes[rank].end_count;
}

static inline bool plan_needs_stand_in(const struct plan *plan, int rank)
{
	return plan->nif && plan->nif->end_count && !plan_has_wires(plan, rank);
}

#endif
