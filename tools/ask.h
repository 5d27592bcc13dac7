/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Asking a running job what its ranks wait for. libnicam/core/inquiry.h has the other side. */
#ifndef NICAM_TOOLS_ASK_H
#define NICAM_TOOLS_ASK_H

#include <stdbool.h>

/* Prints the answers of a process and its descendants. Exits if none of them has a port. */
void ask_job(int pid, bool json);

#endif
