/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_DRIVER_SEGMENT_H
#define NICAM_DRIVER_SEGMENT_H

#include <uapi/nicam_driver.h>

struct nicam_port;

int nicam_segment_add(struct nicam_port *port, const struct nicam_ioc_segment *request);
int nicam_segment_drop(struct nicam_port *port, u32 id);
/* For a run. Returns NULL unless one segment holds all the bytes. */
void *nicam_segment_find(struct nicam_port *port, u64 address, u32 length);
/* For a port that no frame can reach any more. */
void nicam_segment_free_all(struct nicam_port *port);

#endif
