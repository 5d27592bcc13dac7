/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_DRIVER_XMIT_H
#define NICAM_DRIVER_XMIT_H

#include <linux/types.h>

struct nicam_driver_peer;
struct nicam_port;
struct sk_buff;

void nicam_xmit_exit(void);

/* The rest need softirqs to be off. */

/* True if this CPU is inside one of our sends. */
bool nicam_xmit_is_active(void);
void nicam_xmit_frame(struct nicam_port *port, struct nicam_driver_peer *peer, void *data,
		      u32 length);

/* Several frames as one buffer. All but the last have frame_size bytes. Sending consumes it. */
struct sk_buff *nicam_xmit_alloc(u32 linear);
bool nicam_xmit_append(struct sk_buff *skb, const void *data, u32 length);
void nicam_xmit_send(struct nicam_port *port, struct nicam_driver_peer *peer, struct sk_buff *skb,
		     u32 frame_size);

#endif
