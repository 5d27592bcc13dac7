/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_DRIVER_POLLER_H
#define NICAM_DRIVER_POLLER_H

#include <linux/types.h>

struct nicam_port;

bool nicam_poller_is_offered(void);

/* All three do nothing for a port that starts while no thread is offered. */
int nicam_poller_join(struct nicam_port *port);
void nicam_poller_wake(struct nicam_port *port);
/* On return the thread is done with the port. */
void nicam_poller_leave(struct nicam_port *port);

#endif
