/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_PMI_H
#define RUN_PMI_H

#include "plan.h"

enum pmi_state {
	PMI_UNUSED,
	PMI_ACTIVE,
	PMI_FINALIZED,
};

/* Told when a rank aborts or breaks the protocol. @what completes "rank 3 ...". */
typedef void pmi_failure_fn(int rank, int status, const char *what);

/* Returns a descriptor that is readable whenever pmi_serve() has work. */
int pmi_start(const struct plan *plan, pmi_failure_fn *on_failure);
void pmi_serve(void);

/* Returns the rank's end of its connection, or a negative errno. */
int pmi_connect(int rank);

/* Serves what a rank sent before it exited, and says how far it came. */
enum pmi_state pmi_disconnect(int rank);

/* Whether any rank is waiting in a barrier. */
bool pmi_barrier_is_open(void);

#endif
