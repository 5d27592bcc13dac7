/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_DRIVER_HANDLER_H
#define NICAM_DRIVER_HANDLER_H

#include <uapi/nicam_driver.h>

struct nicam_port;
struct sk_buff;

int nicam_handler_set(struct nicam_port *port, const struct nicam_ioc_handler *request);
void nicam_handler_run(struct nicam_port *port, u32 index, struct sk_buff *skb);
/* For a port that no frame can reach any more. */
void nicam_handler_free_all(struct nicam_port *port);

#endif
