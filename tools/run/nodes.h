/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_NODES_H
#define RUN_NODES_H

#include "rtnl.h"

#define NODES_MAX 1023 /* the ports of a Linux bridge */
#define NODES_NAME_FORMAT "node%d"

/*
 * Nodes are made between these two calls, which leave the caller in a network namespace of its
 * own. Only it and the ranks refer to any of this, so all of it goes when they do. The first
 * returns an rtnl_open() socket for that namespace. A failure exits, and blames @asking_flag.
 */
int nodes_begin(const char *asking_flag);
void nodes_end(void);

/* Makes a node that has only its loopback interface, and returns an rtnl_open() socket for it. */
int nodes_add(int node, int host_number);
int nodes_netns(int node);

/* Passes on @result, or exits if it is a negative errno. @step completes "cannot ...". */
int nodes_must(int result, const char *step);

/* Fills in and returns the MAC address of one of the interfaces that have @address. */
const uint8_t *nodes_mac(in_addr_t address, int interface, uint8_t mac[RTNL_MAC_SIZE]);

/* Moves the calling process into @node. Returns 0, or a negative errno with errno still set. */
int nodes_enter(int node);

#endif
