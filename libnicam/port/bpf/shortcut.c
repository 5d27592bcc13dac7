// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/if_packet.h>
#include <string.h>
#include <sys/socket.h>

#include "../system.h"
#include "firmware/bpf/packet.h"
#include "shortcut.h"

int nicam_shortcut_open(void)
{
	/* With protocol 0 it receives nothing. */
	int fd = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	int on = 1;

	if (fd >= 0)
		setsockopt(fd, SOL_PACKET, PACKET_QDISC_BYPASS, &on, sizeof(on));
	return fd;
}

static u64 sum_words(const u32 *words, size_t length)
{
	u64 sum = 0;

	for (size_t i = 0; i < length / sizeof(*words); i++)
		sum += words[i];
	return sum;
}

bool nicam_shortcut_send(int fd, const struct nicam_bpf_peer *entry, const struct iovec *frame)
{
	const struct nicam_endpoint *from = &entry->local, *to = &entry->peer.remote;
	struct sockaddr_ll device = { .sll_family = AF_PACKET,
				      .sll_ifindex = (int)nicam_acquire(&entry->link.ifindex) };
	u32 headers = nicam_packet_length(nicam_endpoint_is_v4(to));
	union {
		struct nicam_packet packet;
		u8 bytes[sizeof(struct nicam_packet) + NICAM_FRAME_MAX];
	} buffer;
	u8 *start = &buffer.bytes[offsetof(struct nicam_packet, ethernet)];

	if (fd < 0 || !device.sll_ifindex)
		return false;
	nicam_packet_build(&buffer.packet, from, to, frame->iov_len,
			   nicam_checksum_udp(from, to, frame->iov_len,
					      sum_words(frame->iov_base, frame->iov_len)));
	memcpy(start, entry->link.macs, sizeof(entry->link.macs));
	memcpy(start + headers, frame->iov_base, frame->iov_len);
	device.sll_protocol = buffer.packet.ethernet.h_proto;
	return syscall(SYS_sendto, fd, start, headers + frame->iov_len, 0, &device,
		       sizeof(device)) >= 0;
}
