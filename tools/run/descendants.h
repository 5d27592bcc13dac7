/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_DESCENDANTS_H
#define RUN_DESCENDANTS_H

#include <stdbool.h>

/*
 * From now on, orphans below this process become its children, so none can leave the tree.
 * Children that it has already, such as a shell's process substitution, are never signalled.
 */
void descendants_adopt(void);

/* Returns how many living processes were signalled, or a negative errno if /proc cannot tell. */
int descendants_signal(int signo);

bool descendants_remain(void);

#endif
