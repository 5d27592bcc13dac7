/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_CABLES_H
#define RUN_CABLES_H

#include "plan.h"

/* Makes a node for each of the file's, joined by its links alone. Exits if it cannot. */
void cables_create(const struct plan *plan);

#endif
