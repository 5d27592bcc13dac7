/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_NODES_H
#define RUN_NODES_H

#define NODES_MAX 1023 /* the ports of a Linux bridge */
#define NODES_NAME_FORMAT "node%d"

/*
 * Makes @count nodes whose links are ready to carry frames, or exits with the cause. The caller
 * ends up in the bridge's namespace. Only it and the ranks refer to any of this, so all of it goes
 * when they do.
 */
void nodes_create(int count);

/* Moves the calling process into @node. Returns 0, or a negative errno with errno still set. */
int nodes_enter(int node);

#endif
