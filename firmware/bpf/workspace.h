/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The image's maps, and the working memory of one run. */
#ifndef NICAM_BPF_WORKSPACE_H
#define NICAM_BPF_WORKSPACE_H

#include <nicam/nic_message.h>

#include "../stream.h"
#include "packet.h"

/* The buffer that arrived is the only one that can be sent, so its frames are copied here first. */
struct workspace {
	u32 busy;
	u32 index;
	u32 pending; /* The buffer holds an outgoing frame for this interface. */
	u32 offloaded; /* The device, or nobody, will finish the buffer's checksum. */
	struct nicam_endpoint local;
	struct nicam_packet packet;
	struct ethhdr arrived;
	struct nicam_rx rx;
	struct nicam_buffer buffer;
};

/* Sizes in place of types, since the kernel needs no description of the values. */
#define ARRAY(name, size, entries, flags)         \
	struct {                                  \
		__uint(type, BPF_MAP_TYPE_ARRAY); \
		__uint(key_size, sizeof(u32));    \
		__uint(value_size, size);         \
		__uint(max_entries, entries);     \
		__uint(map_flags, flags);         \
	} name SEC(".maps")

/* The loader sets the real number of entries where it is 1 here, but for layout. */
ARRAY(layout, sizeof(struct nicam_bpf_layout), 1, 0);
ARRAY(sockets, sizeof(u32), NICAM_BPF_SOCKETS, 0);
ARRAY(ports, NICAM_BPF_PORT_BYTES, 1, BPF_F_MMAPABLE);
ARRAY(peers, sizeof(struct nicam_bpf_peer), 1, BPF_F_MMAPABLE);
ARRAY(workspaces, sizeof(struct workspace), 1, 0);
ARRAY(exchange, NICAM_NIC_EXCHANGE_BYTES, 1, BPF_F_MMAPABLE);

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(u32));
	__uint(max_entries, 1);
} handlers SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(key_size, sizeof(u32));
	__uint(max_entries, 1);
	__array(
		values, struct {
			__uint(type, BPF_MAP_TYPE_ARRAY);
			__uint(key_size, sizeof(u32));
			__uint(value_size, NICAM_BPF_GRANULE);
			__uint(max_entries, 1);
			__uint(map_flags, BPF_F_MMAPABLE | BPF_F_INNER_MAP);
		});
} segments SEC(".maps");

static __always_inline void *lookup(void *map, u32 key)
{
	return bpf_map_lookup_elem(map, &key);
}

/* rx->port holds the workspace's index above the port's. */
static __always_inline u32 port_index(const struct nicam_rx *rx)
{
	return (u16)rx->port;
}

static __always_inline struct workspace *workspace_of(const struct nicam_rx *rx)
{
	return lookup(&workspaces, rx->port >> 16);
}

static __always_inline struct nicam_bpf_peer *peer_entry(const struct nicam_rx *rx, u32 index)
{
	struct nicam_bpf_layout *shape = lookup(&layout, 0);

	if (!shape || index >= shape->peers_per_port)
		return NULL;
	return lookup(&peers, port_index(rx) * shape->peers_per_port + index);
}

#endif
