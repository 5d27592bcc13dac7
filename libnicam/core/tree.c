// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Two trees whose roots, nodes 0 and 1, exchange their totals. Values combine
 * on the way up and the result spreads down, in 2(N - 1) frames. The exchange
 * saves the hop that a single root would add, so two nodes need just one.
 */
#include <string.h>

#include "tree.h"

#define ROOTS 2
/* A wider tree has fewer hops, but its inner nodes then send for longer than a hop takes. */
#define RADIX (NICAM_INPUTS - 2)

static u32 first_child(u32 node)
{
	return ROOTS + node * RADIX;
}

static u32 children(u32 node, u32 nodes)
{
	u32 first = first_child(node);

	if (first >= nodes)
		return 0;
	return nodes - first < RADIX ? nodes - first : RADIX;
}

/* The link towards the roots comes last, so both roots combine their own total with the other's. */
static u32 upward_input(u32 node, u32 nodes)
{
	return 1 + children(node, nodes);
}

void nicam_tree_plan(struct nicam_tree *tree, u32 node, u32 nodes)
{
	u32 up = upward_input(node, nodes);
	u16 below = (1U << up) - 1;
	u16 above = nodes > 1 ? 1U << up : 0;

	memset(tree, 0, sizeof(*tree));
	tree->inputs = up + (nodes > 1);
	for (u32 input = 1; input < up; input++) {
		u32 child = first_child(node) + input - 1;

		tree->links[input].node = child;
		tree->links[input].input = upward_input(child, nodes);
	}
	if (node < ROOTS) {
		tree->links[up].node = !node;
		tree->links[up].input = upward_input(!node, nodes);
	} else {
		tree->links[up].node = (node - ROOTS) / RADIX;
		tree->links[up].input = 1 + (node - ROOTS) % RADIX;
	}

	tree->triggers[0].needs = below;
	tree->triggers[0].operands = below;
	tree->triggers[0].targets = above;
	tree->triggers[1].needs = below | above;
	tree->triggers[1].operands = node < ROOTS ? below | above : above;
	tree->triggers[1].targets = below & ~1U;
}
