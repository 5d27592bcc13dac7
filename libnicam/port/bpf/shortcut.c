// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/if_packet.h>
#include <linux/virtio_net.h>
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

	/* With a virtio header in front, the device finishes the checksum as it does a socket's. */
	if (fd >= 0 && !setsockopt(fd, SOL_PACKET, PACKET_QDISC_BYPASS, &on, sizeof(on)) &&
	    !setsockopt(fd, SOL_PACKET, PACKET_VNET_HDR, &on, sizeof(on)))
		return fd;
	nicam_close(fd);
	return -1;
}

bool nicam_shortcut_send(struct nicam_shortcut *shortcut, const struct nicam_bpf_peer *entry,
			 const struct iovec *frame)
{
	const struct nicam_endpoint *from = &entry->local, *to = &entry->peer.remote;
	struct sockaddr_ll device = { .sll_family = AF_PACKET,
				      .sll_ifindex = (int)nicam_acquire(&entry->link.ifindex) };
	u32 headers = nicam_packet_length(nicam_endpoint_is_v4(to));
	struct virtio_net_hdr offload = { .flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
					  .csum_start = headers - sizeof(struct udphdr),
					  .csum_offset = offsetof(struct udphdr, check),
					  .hdr_len = headers + frame->iov_len };
	struct {
		u8 before[16];
		struct nicam_packet packet;
		u8 after[NICAM_FRAME_MAX];
	} buffer;
	u8 *start = (u8 *)&buffer + offsetof(typeof(buffer), packet.ethernet);

	if (shortcut->fd < 0 || !device.sll_ifindex)
		return false;
	/* The protocol is still 0. A bound socket needs no address, which saves 3% of a send. */
	if (!shortcut->ifindex && !bind(shortcut->fd, (void *)&device, sizeof(device)))
		shortcut->ifindex = device.sll_ifindex;
	nicam_packet_build(&buffer.packet, from, to, frame->iov_len,
			   nicam_checksum_pseudo(from, to, frame->iov_len));
	memcpy(start - sizeof(offload), &offload, sizeof(offload));
	memcpy(start, entry->link.macs, sizeof(entry->link.macs));
	memcpy(start + headers, frame->iov_base, frame->iov_len);
	device.sll_protocol = buffer.packet.ethernet.h_proto;
	return syscall(SYS_sendto, shortcut->fd, start - sizeof(offload),
		       sizeof(offload) + headers + frame->iov_len, 0,
		       device.sll_ifindex == shortcut->ifindex ? NULL : &device,
		       sizeof(device)) >= 0;
}
