/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One switch, with a link to each node. */
#ifndef SIM_NETWORK_H
#define SIM_NETWORK_H

#include "firmware/wire.h"
#include "world.h"

#define GIGABIT 1000000000ULL

/* It ends where the frame does, so that a sanitizer sees any read beyond. */
struct sim_packet {
	struct sim_packet *next;
	struct sim_link *from, *to;
	struct nicam_endpoint source;
	u64 arrived;
	u32 length;
	bool corrupt;
	u8 bytes[] __attribute__((aligned(8)));
};

struct sim_link {
	struct nicam_endpoint address;
	void (*deliver)(struct sim_packet *packet); /* Takes the packet over. */
	bool cut;
	u64 up_free, down_free; /* When each direction has sent all that it has. */
	u64 last_due; /* When its latest frame reaches the switch. */
};

/* A test may change any of this at any time. Zero turns an effect off. */
struct sim_network {
	u64 delay; /* One way. */
	u64 jitter; /* Keeps order. Without it, senders in step meet a full queue in fixed turns. */
	u64 rate; /* Bits a second. */
	u32 queue_bytes; /* At the switch, for each link. A node's own queue has no bound. */
	double loss, duplication, reordering;
	double corruption; /* Of the kinds that the firmware must catch if the checksum does not. */
	u64 detour; /* Duplicated and reordered frames come up to this late. */
	bool (*drops)(const struct sim_packet *packet); /* Sees every frame that is sent. */

	u64 sent[NICAM_FRAME_CONTACT + 1]; /* By type. */
	u64 overflows;
};

extern struct sim_network sim_network;

static inline const struct nicam_header *sim_header(const struct sim_packet *packet)
{
	return (const struct nicam_header *)packet->bytes;
}

struct sim_packet *sim_packet_new(struct sim_link *from, struct sim_link *to, const void *bytes,
				  u32 length);
void sim_network_send(struct sim_link *from, struct sim_link *to, const void *bytes, u32 length);
u64 sim_network_frames(void);

/* 10% loss, with duplicates and reordering. */
void sim_network_spoil(void);

#endif
