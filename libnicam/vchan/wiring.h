/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What nicam_run tells a node's program about its place in a network information file.
 * NICAM_WIRING names an inherited descriptor, of a file that holds this from offset 0.
 */
#ifndef NICAM_WIRING_H
#define NICAM_WIRING_H

#include <stdint.h>

#define NICAM_WIRING_VARIABLE "NICAM_WIRING"
#define NICAM_WIRING_VERSION 1

#define NICAM_HANDLE_MIN 2
#define NICAM_HANDLE_MAX 32767

/* One end of a virtual channel. A channel within a node has two of these. */
struct nicam_wire {
	int32_t handle;
	int32_t node_there, rank_there, handle_there;
};

/*
 * A node that has wires joins the job: nicam_init(), then nicam_mailbox_open() with
 * NICAM_WIRING_MAILBOX, and in the end nicam_finalize(). For a node that has none, nicam_run
 * does those in its place, so that it can run any program. If no node has any, nobody does.
 */
#define NICAM_WIRING_MAILBOX 0

struct nicam_wiring {
	uint32_t version;
	int32_t node;
	/* If nodes share standard input: a descriptor to lockf() for each line. Else -1. */
	int32_t input_lock;
	uint32_t count;
	struct nicam_wire wires[];
};

#endif
