/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The image's maps, as the image and its loader both see them. One image serves a node's ranks. */
#ifndef NICAM_BPF_MAPS_H
#define NICAM_BPF_MAPS_H

#include <linux/if_ether.h>

#include "../state.h"

/* The larger page size in use, so that each rank can map its own entries. */
#define NICAM_BPF_PAGE 65536

/* A segment is an array map with entries of this size. */
#define NICAM_BPF_GRANULE (1024 * 1024)

/* The map "ports", whose entries are padded to whole pages. */
struct nicam_bpf_port {
	struct nicam_mapped mapped;
	/* Frames for the transmit half. A record's offset and total hold its arrival time. */
	struct nicam_ring feedback;
	struct nicam_state state;

	/* About the frames that the image leaves to the library. */
	u32 passed __attribute__((aligned(64))); /* The image changes it for each buffer. */
	u32 reads_seen;
	u64 unread_since;
	u32 reads __attribute__((aligned(64))); /* The library's: odd while it serves a buffer. */
};

#define NICAM_BPF_PORT_BYTES \
	((sizeof(struct nicam_bpf_port) + NICAM_BPF_PAGE - 1) & -NICAM_BPF_PAGE)

/* How frames reach a peer: the reverse of how its latest one came. */
struct nicam_bpf_link {
	u32 ifindex; /* 0 until one has come. */
	u8 macs[2 * ETH_ALEN]; /* The next hop's, then ours. */
};

/* The map "peers": one row for each port. */
struct nicam_bpf_peer {
	struct nicam_peer peer;
	struct nicam_endpoint local; /* Fixed before the peer is live. */
	struct nicam_bpf_link link;
	u32 passed_until[NICAM_LANES]; /* Follows the last frame that was left to the library. */
};

/* The map "layout", with one entry that is fixed before the image is attached. */
struct nicam_bpf_layout {
	u32 peers_per_port;
	u32 workspaces;
};

/* The map "sockets" has an entry for each UDP port number: 1 + the port's index, or 0. */
#define NICAM_BPF_SOCKETS 65536

/* The map "segments" holds segment s of port p at p * NICAM_SHARED_SEGMENTS + s. */

/* The map "handlers" holds NIC handler h of port p at p * NICAM_HANDLER_SLOTS + h. */

/* The map "exchange" holds each CPU's struct nicam_nic_message. The handlers share it. */

#endif
