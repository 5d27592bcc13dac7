// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "network.h"

/* UDP, IPv4, and Ethernet with its preamble and gap. */
#define WIRE_OVERHEAD (8 + 20 + 38)

struct sim_network sim_network = { .delay = 25 * MICROSECOND };

struct sim_packet *sim_packet_new(struct sim_link *from, struct sim_link *to, const void *bytes,
				  u32 length)
{
	struct sim_packet *packet = malloc(sizeof(*packet) + length);

	sim_check(packet);
	*packet = (struct sim_packet){
		.from = from,
		.to = to,
		.source = from->address,
		.length = length,
	};
	memcpy(packet->bytes, bytes, length);
	return packet;
}

static u64 time_on_wire(u32 bytes)
{
	return sim_network.rate ? bytes * 8 * SECOND / sim_network.rate : 0;
}

/* Returns how long it is until the packet's last bit has left. */
static u64 occupy(u64 *free_at, const struct sim_packet *packet)
{
	if (*free_at < sim_now())
		*free_at = sim_now();
	*free_at += time_on_wire(packet->length + WIRE_OVERHEAD);
	return *free_at - sim_now();
}

static void reach_node(void *argument)
{
	struct sim_packet *packet = argument;

	packet->arrived = sim_now();
	packet->to->deliver(packet);
}

static bool overflows(const struct sim_packet *packet)
{
	u64 room = time_on_wire(sim_network.queue_bytes - packet->length);

	if (!sim_network.queue_bytes || packet->to->down_free <= sim_now() + room)
		return false;
	sim_network.overflows++;
	return true;
}

static void flip_bit(void *bytes, size_t size)
{
	u64 bit = sim_below(8 * size);

	((u8 *)bytes)[bit / 8] ^= 1 << bit % 8;
}

/* Other damage is for the UDP checksum to catch, and so is the same as loss. */
static void corrupt(struct sim_packet *packet)
{
	struct nicam_header *header = (struct nicam_header *)packet->bytes;
	u32 place = sim_below(5);

	if (place == 0)
		flip_bit(&header->version, sizeof(header->version));
	else if (place == 1)
		flip_bit(&header->peer, sizeof(header->peer));
	else if (place == 2)
		flip_bit(&header->key, sizeof(header->key));
	else if (place == 3)
		flip_bit(&packet->source, offsetof(struct nicam_endpoint, reserved));
	else
		packet->length = sim_below(packet->length) | 1;
	packet->corrupt = true;
}

static void reach_switch(void *argument)
{
	struct sim_packet *packet = argument;
	u64 delay;

	if (packet->from->cut || packet->to->cut || sim_chance(sim_network.loss) ||
	    overflows(packet)) {
		free(packet);
		return;
	}
	delay = occupy(&packet->to->down_free, packet) + sim_network.delay;
	if (sim_chance(sim_network.duplication))
		sim_after(delay + sim_below(sim_network.detour), reach_node,
			  sim_packet_new(packet->from, packet->to, packet->bytes, packet->length));
	if (sim_chance(sim_network.corruption))
		corrupt(packet);
	if (sim_chance(sim_network.reordering))
		delay += sim_below(sim_network.detour);
	sim_after(delay, reach_node, packet);
}

void sim_network_send(struct sim_link *from, struct sim_link *to, const void *bytes, u32 length)
{
	struct sim_packet *packet = sim_packet_new(from, to, bytes, length);
	u64 due = sim_now() + occupy(&from->up_free, packet) + sim_below(sim_network.jitter);

	if (due > from->last_due)
		from->last_due = due;
	sim_check(sim_header(packet)->type <= NICAM_FRAME_CONTACT);
	sim_network.sent[sim_header(packet)->type]++;
	if (sim_network.drops && sim_network.drops(packet))
		free(packet);
	else if (sim_network.rate || sim_network.jitter)
		sim_after(from->last_due - sim_now(), reach_switch, packet);
	else
		reach_switch(packet);
}

u64 sim_network_frames(void)
{
	u64 frames = 0;

	for (int type = 0; type <= NICAM_FRAME_CONTACT; type++)
		frames += sim_network.sent[type];
	return frames;
}

void sim_network_spoil(void)
{
	sim_network.loss = 0.1;
	sim_network.duplication = 0.05;
	sim_network.reordering = 0.1;
	sim_network.detour = 20 * sim_network.delay;
}
