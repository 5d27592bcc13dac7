/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The shape of a small collective among nodes. */
#ifndef NICAM_TREE_H
#define NICAM_TREE_H

#include "firmware/trigger.h"

struct nicam_tree {
	struct nicam_trigger triggers[NICAM_TRIGGERS];
	u32 inputs; /* Links are 1 to inputs - 1. */
	struct {
		u32 node;
		u32 input; /* Our place in that node's schedule. */
	} links[NICAM_INPUTS];
};

void nicam_tree_plan(struct nicam_tree *tree, u32 node, u32 nodes);

#endif
