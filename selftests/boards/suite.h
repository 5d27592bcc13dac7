/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The suite that every board must pass. Each case runs on all ranks of one job. */
#ifndef NICAM_SUITE_H
#define NICAM_SUITE_H

#include <nicam.h>

#include "../lib/case.h"

extern struct nicam_port *port;
extern struct nicam_team *world;

/* Freed when the case ends. */
struct nicam_mem suite_alloc(size_t bytes);

/* Sets a handler at an index that no case has used, on every rank, and returns the index. */
int suite_handler(nicam_handler handler, void *context, unsigned int flags);
int suite_unused_handler(void);

uint64_t suite_stat(const char *name);

/* Whether NIC handlers should be running in the kernel. */
bool suite_may_load_bpf(void);

#endif
