/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Loading the firmware image, and whether that can work here. */
#ifndef NICAM_BPF_IMAGE_H
#define NICAM_BPF_IMAGE_H

#include "../parcel.h"
#include "../report.h"

/* The descriptors that a node's ranks share, by their place in a parcel. */
enum nicam_image_fd {
	NICAM_IMAGE_PROGRAM,
	NICAM_IMAGE_SOCKETS,
	NICAM_IMAGE_PORTS,
	NICAM_IMAGE_PEERS,
	NICAM_IMAGE_SEGMENTS,
	NICAM_IMAGE_HANDLERS,
	NICAM_IMAGE_EXCHANGE,
	NICAM_IMAGE_FDS
};

extern const char nicam_image_start[], nicam_image_end[];

int nicam_image_probe(struct nicam_reason *reason);

/* Fails if this network namespace has IPsec policies, which the image's frames would skip. */
int nicam_image_check_ipsec(struct nicam_reason *reason);

/* Entries of the map "peers" for each port: enough that each row starts on a page. */
u32 nicam_image_row(u32 peers);

int nicam_image_load(struct nicam_parcel *fds, u32 ports, u32 peers, struct nicam_reason *reason);

#endif
