/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Virtual channels: channels that `nicam_run --nif` wires between nodes. Each end both sends and
 * receives, and every call in csp.h takes one.
 */
#ifndef NICAM_VCHAN_H
#define NICAM_VCHAN_H

#include <nicam/csp.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* As in the file, or 1 without one. The first call joins the job, which exit() leaves. */
int nicam_node_number(void);

/* Opens this node's end, once. Handles go from 2 to 32767. */
struct nicam_channel *nicam_vchan(int handle);

/* 0 if the channel is not virtual. */
int nicam_vchan_handle(struct nicam_channel *channel);

#pragma GCC visibility pop

#ifndef NICAM_VCHAN_LIBRARY
/* The other nodes wait for this one to join, even if its main() makes no call. */
__attribute__((constructor)) static void nicam_vchan_at_start(void)
{
	nicam_node_number();
}
#endif

#ifdef __cplusplus
}
#endif

#endif
