/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* First contact, which settles a peer's address and frame size. Under the port's lock. */
#ifndef NICAM_CONTACT_H
#define NICAM_CONTACT_H

#include "peer.h"

/* Does nothing unless the peer is idle. */
void nicam_contact_start(struct nicam_port *port, struct nicam_conn *conn);
void nicam_contact_receive(struct nicam_port *port, const struct nicam_datagram *datagram,
			   const struct nicam_frame *frame, u32 length);

/*
 * A peer that sends any other frame has had our COMMIT, whatever became of its DONE.
 * True if the frame is such a one, and its sender is now live.
 */
bool nicam_contact_confirm(struct nicam_port *port, const struct nicam_endpoint *source,
			   const struct nicam_header *header, u32 length);

/* Repeats what is due, and sets port->contact_deadline. */
void nicam_contact_run(struct nicam_port *port, u64 now);

#endif
