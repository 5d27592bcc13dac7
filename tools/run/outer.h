/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_OUTER_H
#define RUN_OUTER_H

#include <stdbool.h>

/* Whether a launcher has started this process as one of its ranks. */
bool outer_is_present(void);

/* Each is -1 if the launcher does not say. */
int outer_rank(void);
int outer_size(void);
int outer_pmi_fd(void);

/* Makes the programs that this process starts believe that there is no launcher. */
void outer_hide(void);

/* Ends the launcher's job, which this rank has not joined, and exits. */
__attribute__((noreturn)) void outer_abort(int status);

#endif
