/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_TOOLS_PORTS_H
#define NICAM_TOOLS_PORTS_H

#include <stdbool.h>

/* Prints the driver's ports in the processes that the caller may inspect. */
void ports_print(bool json);

#endif
