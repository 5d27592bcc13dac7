/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Transfers into frames. Under the port's lock. */
#ifndef NICAM_PACK_H
#define NICAM_PACK_H

#include "port.h"

/* Smaller payloads are never split, so that a word or a short message stays in one piece. */
#define NICAM_WHOLE_PAYLOAD 128

/* Packs as much as there is room for. Returns 0 when all is in, or -EAGAIN or -ENOMEM. */
int nicam_pack(struct nicam_port *port, struct nicam_queue *queue, struct nicam_transfer *transfer,
	       struct nicam_pending *owner, bool system);

/* For struct nicam_board: adds a put to the open frame, if it fits. */
bool nicam_pack_put_inline(struct nicam_port *port, struct nicam_conn *conn, u64 address,
			   const void *from, size_t length);

#endif
