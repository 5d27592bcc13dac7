/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_DRIVER_PEER_H
#define NICAM_DRIVER_PEER_H

#include <linux/in6.h>
#include <uapi/nicam_driver.h>

#include "firmware/transmit.h"

/* It stays until its port closes, so a pointer to it needs no protection. */
struct nicam_driver_peer {
	struct in6_addr local, remote; /* Fixed. IPv4 addresses are mapped. */
	bool unsegmented; /* Until a route without IPsec is seen. Any sender writes it. */
	struct nicam_peer rx;
	struct nicam_tx_peer tx; /* Under the queue's lock. */
};

int nicam_peer_add(struct nicam_port *port, const struct nicam_ioc_peer *request);
/* Takes any index. Returns NULL if no peer has it. */
struct nicam_driver_peer *nicam_peer_find(struct nicam_port *port, u32 index);
void nicam_peer_free_all(struct nicam_port *port);

static inline bool nicam_frame_size_is_valid(u32 size, u32 limit)
{
	return size >= NICAM_FRAME_MIN && size <= limit && IS_ALIGNED(size, 8);
}

#endif
