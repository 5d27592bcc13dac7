/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_WIRING_H
#define RUN_WIRING_H

#include <stdbool.h>

#include "tools/nif/nif.h"

/*
 * Leaves the rank's wiring where the programs that we start will find it. Returns its descriptor,
 * or -1 with errno set.
 */
int wiring_export(const struct nif *nif, int rank, int input_lock);

/* A program that has not so much as read its wiring cannot have joined the job. */
bool wiring_was_read(int fd);

#endif
