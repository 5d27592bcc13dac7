/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_PORT_STREAM_H
#define NICAM_PORT_STREAM_H

#include "firmware/stream.h"

/* nicam_receive() has taken the frame at hand. Applies the stream that goes on from it, if any. */
void nicam_stream_take(struct nicam_port *port, struct nicam_rx *rx, struct nicam_buffer *buffer);

#endif
