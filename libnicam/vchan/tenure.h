/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How long a node's processes may use its port. They may still run while exit() closes it. */
#ifndef NICAM_TENURE_H
#define NICAM_TENURE_H

#include <nicam.h>
#include <stdbool.h>

/* Idle workers poll the port. An exit with status 0 calls farewell(), alone, and closes it. */
int nicam_tenure_start(struct nicam_port *port, int (*farewell)(void));

/* Brackets each use. False once the port is closing, and in a child of fork(). */
bool nicam_tenure_enter(void);
/* An error ends the program. */
void nicam_tenure_leave(int error);

#endif
