// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * cable shuffle|tag|strays|tun: a cable between two new devices, "near" and "far", for what a
 * bridge cannot do. SIGTERM makes it print how often it has meddled, and how many strays were
 * answered.
 */
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "../../firmware/wire.h"
#include "../lib/case.h"

#define PACKET_MAX 2048
#define TAG_BYTES 4
#define ADDRESS_BYTES ((size_t)2 * ETH_ALEN)
#define RECORDED_MAX 64
#define STRANGERS_PORT 9

enum end {
	NEAR,
	FAR,
	STOP
};

struct packet {
	size_t length;
	union {
		unsigned char bytes[PACKET_MAX];
		struct {
			struct ethhdr ethernet;
			struct iphdr ip;
			struct udphdr udp;
			struct nicam_header header;
			unsigned char body[];
		} __attribute__((packed));
	};
};

static struct pollfd ends[3];
static struct packet held[2];
static unsigned long meddled, answered;

/* A device that is down refuses, and that is loss like any other. */
static void emit(enum end to, const struct packet *packet)
{
	if (packet->length)
		CHECK(write(ends[to].fd, packet->bytes, packet->length) > 0 || errno == EIO);
}

static bool is_udp(const struct packet *packet)
{
	return packet->length >= offsetof(struct packet, body) - offsetof(struct packet, bytes) &&
	       packet->ethernet.h_proto == htons(ETH_P_IP) && packet->ip.protocol == IPPROTO_UDP;
}

/* A tenth are lost, a tenth come twice, and a tenth wait for the next that is held back. */
static void shuffle(enum end to, struct packet *packet)
{
	long fate = is_udp(packet) ? random() % 10 : 9;

	meddled += fate < 3;
	if (fate == 2) {
		emit(to, &held[to]);
		held[to] = *packet;
		return;
	}
	if (fate == 1)
		emit(to, packet);
	if (fate)
		emit(to, packet);
}

/* VLAN 0 carries only a priority, so a kernel takes it without a VLAN device. */
static void tag(enum end to, struct packet *packet)
{
	unsigned char *place = packet->bytes + ADDRESS_BYTES;

	memmove(place + TAG_BYTES, place, packet->length - ADDRESS_BYTES);
	memcpy(place, (unsigned char[TAG_BYTES]){ 0x81, 0x00, 0x60, 0x00 }, TAG_BYTES);
	packet->length += TAG_BYTES;
	meddled++;
	emit(to, packet);
}

/* All but its one flaw is right, and its last bytes would spoil the result if they were applied. */
static void spoil(struct packet *stray)
{
	unsigned char *payload = stray->body - sizeof(stray->header);
	size_t length = stray->bytes + stray->length - payload;
	/* Whoever greets a port with its key is a member, at any address. */
	bool greets = stray->header.type == NICAM_FRAME_CONTACT;

	for (size_t i = length > 64 ? length - 16 : length; i < length; i++)
		payload[i] ^= 0x5a;
	switch (random() % (greets ? 3 : 4)) {
	case 0:
		stray->header.key++;
		break;
	case 1:
		stray->header.version++;
		break;
	case 2:
		for (size_t i = 0; i < length; i++)
			payload[i] = random();
		break;
	default:
		stray->udp.source = htons(STRANGERS_PORT);
	}
	if (random() % 2)
		stray->udp.source = htons(STRANGERS_PORT);
	stray->udp.check = 0;
}

/* Ahead of each frame for the near end go a stray, and one of the first job's frames. */
static void add_strays(enum end to, struct packet *packet)
{
	static struct packet recorded[RECORDED_MAX];
	struct packet stray = *packet;

	if (is_udp(packet) && to == FAR) {
		answered += packet->udp.dest == htons(STRANGERS_PORT);
	} else if (is_udp(packet)) {
		emit(to, &recorded[meddled % RECORDED_MAX]);
		if (meddled < RECORDED_MAX)
			recorded[meddled] = *packet;
		spoil(&stray);
		emit(to, &stray);
		meddled++;
	}
	emit(to, packet);
}

static void carry(enum end to, struct packet *packet)
{
	meddled++;
	emit(to, packet);
}

static const struct mode {
	const char *name;
	short device;
	void (*forward)(enum end to, struct packet *packet);
} modes[] = {
	{ "shuffle", IFF_TAP, shuffle },
	{ "tag", IFF_TAP, tag },
	{ "strays", IFF_TAP, add_strays },
	{ "tun", IFF_TUN, carry },
	{},
};

static struct pollfd make_device(const char *name, short kind)
{
	struct ifreq request = { .ifr_flags = (short)(kind | IFF_NO_PI) };
	int fd = open("/dev/net/tun", O_RDWR);

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	CHECK(fd >= 0);
	OK(ioctl(fd, TUNSETIFF, &request));
	return (struct pollfd){ fd, POLLIN, 0 };
}

int main(int argc, char **argv)
{
	const struct mode *mode = modes;
	sigset_t stop;

	CHECK(argc == 2);
	while (mode->name && strcmp(mode->name, argv[1]) != 0)
		mode++;
	CHECK(mode->name);
	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	OK(sigprocmask(SIG_BLOCK, &stop, NULL));
	ends[STOP] = (struct pollfd){ signalfd(-1, &stop, 0), POLLIN, 0 };
	ends[NEAR] = make_device("near", mode->device);
	ends[FAR] = make_device("far", mode->device);
	while (poll(ends, 3, -1) > 0 && !ends[STOP].revents) {
		enum end from =
			ends[NEAR].revents && (!ends[FAR].revents || random() % 2) ? NEAR : FAR;
		struct packet packet;
		ssize_t length = read(ends[from].fd, packet.bytes, PACKET_MAX - TAG_BYTES);

		CHECK(length > 0);
		packet.length = length;
		mode->forward(from == NEAR ? FAR : NEAR, &packet);
	}
	printf("%lu %lu\n", meddled, answered);
	return EXIT_SUCCESS;
}
