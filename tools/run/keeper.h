/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_KEEPER_H
#define RUN_KEEPER_H

#include "plan.h"

/* Runs the program of a node that has no wires, and joins our own job in its place. */
__attribute__((noreturn)) void keeper_stand_in(const struct plan *plan, int rank);

/* Runs the one node that another launcher has started this process for. */
__attribute__((noreturn)) void keeper_run_outer_rank(const struct plan *plan);

#endif
