/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Lone frames go straight to the device, past routing and the qdisc, which saves a
 * third of a send.
 */
#ifndef NICAM_BPF_SHORTCUT_H
#define NICAM_BPF_SHORTCUT_H

#include <sys/uio.h>

#include "firmware/bpf/maps.h"

struct nicam_shortcut {
	int fd;
	int ifindex; /* The first that it was used for, and is bound to. */
};

/* Returns a descriptor, or -1 without CAP_NET_RAW. */
int nicam_shortcut_open(void);

/* False if the frame must go through the socket instead. */
bool nicam_shortcut_send(struct nicam_shortcut *shortcut, const struct nicam_bpf_peer *entry,
			 const struct iovec *frame);

#endif
