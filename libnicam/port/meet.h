/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Ports without a job that find at first contact that they share a node. In place
 * of COMMIT and DONE, each passes the other its station. All under the port's lock.
 */
#ifndef NICAM_MEET_H
#define NICAM_MEET_H

#include "port.h"

#define NICAM_MET_MAX 1024

/* Past its limit, a port leaves further peers to the network. */
static inline bool nicam_meet_is_wanted(const struct nicam_port *port)
{
	return port->node.meets && port->node.count + port->node.met < port->node.room;
}

void nicam_meet_offer(struct nicam_port *port, struct nicam_conn *conn);
void nicam_meet_receive(struct nicam_port *port);

/*
 * No launcher watches a neighbour that was met. This fails the peer, and returns
 * the error, if it is such a one and has gone. It is cheap to call often.
 */
int nicam_meet_check(struct nicam_port *port, u32 peer);

#endif
