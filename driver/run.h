/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_DRIVER_RUN_H
#define NICAM_DRIVER_RUN_H

#include <linux/types.h>

struct nicam_port;
struct sk_buff;

int nicam_run_init(void);
void nicam_run_exit(void);

/* Serves a datagram, which starts at its UDP header. True if the library should see it. */
bool nicam_run_receive(struct nicam_port *port, struct sk_buff *skb);
/* Returns when every run that had begun has ended. */
void nicam_run_barrier(void);
void nicam_run_farewell(struct nicam_port *port);

#endif
