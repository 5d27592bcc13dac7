// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The bpf board: the receive half in the kernel, on state that the library maps too. */
#include <net/if.h>
#include <net/if_arp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "../hosted.h"
#include "../inbox.h"
#include "../pack.h"
#include "handler.h"
#include "image.h"
#include "libbpf.h"
#include "shortcut.h"

/* On any further interface, frames go up to the socket and the library serves them. */
#define INTERFACES_MAX 16

/* The image counts a buffer before it reaches the socket, which it may never do. */
#define READING (100 * NICAM_MICROSECOND)

/* Buffers from the socket that may hold up the acknowledgements in the ring. */
#define PASSED_RUN_MAX 16

struct bpf_board {
	const struct nicam_libbpf *lib;
	struct nicam_parcel image;
	u32 index; /* Among the node's ports on this board. */
	struct nicam_bpf_port *shared;
	size_t row_bytes;
	struct nicam_shortcut shortcut;
	u32 passed_seen, passed_run;
	u64 read_until;

	u32 interface_count;
	struct {
		u32 ifindex;
		int link; /* -1 if another rank holds it, or there can be none. */
	} interfaces[INTERFACES_MAX];
};

/* The node's first rank on this board loads the image for all of them. */
static int get_image(struct nicam_port *port, struct bpf_board *bpf, struct nicam_reason *reason)
{
	u32 ports = 0, loader = 0;
	int error;

	for (u32 i = port->node.count; i-- > 0;) {
		if (port->node.neighbours[i].board != &nicam_board_bpf)
			continue;
		ports++;
		bpf->index += i < port->node.index;
		loader = i;
	}
	if (loader == port->node.index)
		bpf->image.status = nicam_image_load(&bpf->image, ports, port->peer_room, reason);
	error = nicam_parcel_spread(port, loader, &nicam_board_bpf, &bpf->image);
	if (error && (loader != port->node.index || !bpf->image.status))
		nicam_explain(reason, error, "the node's firmware image is not to be had: %s",
			      strerror(-error));
	return error;
}

static int set_socket(struct nicam_port *port, struct bpf_board *bpf, u32 value)
{
	u32 key = ntohs(port->identity.port);

	return bpf->lib->bpf_map_update_elem(bpf->image.fds[NICAM_IMAGE_SOCKETS], &key, &value, 0);
}

static int bpf_open(struct nicam_port *port, struct nicam_reason *reason)
{
	struct bpf_board *bpf = calloc(1, sizeof(*bpf));
	int error;

	port->board_data = bpf;
	if (!bpf)
		return nicam_explain(reason, -ENOMEM, "%s", strerror(ENOMEM));
	bpf->lib = nicam_libbpf();
	bpf->shortcut.fd = port->networked ? nicam_shortcut_open() : -1;
	bpf->row_bytes = nicam_image_row(port->peer_room) * sizeof(struct nicam_bpf_peer);
	error = get_image(port, bpf, reason);
	if (error)
		return error;

	bpf->shared = nicam_map(bpf->image.fds[NICAM_IMAGE_PORTS],
				(off_t)(bpf->index * NICAM_BPF_PORT_BYTES), NICAM_BPF_PORT_BYTES);
	port->peers = nicam_map(bpf->image.fds[NICAM_IMAGE_PEERS],
				(off_t)(bpf->index * bpf->row_bytes), bpf->row_bytes);
	if (!bpf->shared || !port->peers || nicam_hosted_map_slots(port) ||
	    set_socket(port, bpf, bpf->index + 1))
		return nicam_explain(reason, -errno, "cannot map the port: %m");
	port->peer_stride = sizeof(struct nicam_bpf_peer);
	port->mapped = &bpf->shared->mapped;
	port->state = &bpf->shared->state;
	return 0;
}

static void bpf_close(struct nicam_port *port)
{
	struct bpf_board *bpf = port->board_data;

	if (!bpf)
		return;
	if (bpf->image.count == NICAM_IMAGE_FDS)
		set_socket(port, bpf, 0);
	for (u32 i = 0; i < bpf->interface_count; i++)
		nicam_close_in_background(bpf->interfaces[i].link);
	nicam_close_in_background(bpf->shortcut.fd);
	nicam_hosted_unmap_slots(port);
	nicam_unmap(port->peers, bpf->row_bytes);
	nicam_unmap(bpf->shared, NICAM_BPF_PORT_BYTES);
	nicam_parcel_close(&bpf->image);
	port->peers = NULL;
	port->state = NULL;
	free(bpf);
}

static int bpf_segment_add(struct nicam_port *port, struct nicam_segment *segment)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE | BPF_F_INNER_MAP);
	struct bpf_board *bpf = port->board_data;
	u32 key = bpf->index * NICAM_SHARED_SEGMENTS + segment->id;

	_Static_assert(NICAM_SEGMENT_UNIT % NICAM_BPF_GRANULE == 0, "segments are whole granules");
	segment->fd = bpf->lib->bpf_map_create(BPF_MAP_TYPE_ARRAY, "nicam_segment", sizeof(u32),
					       NICAM_BPF_GRANULE, segment->size / NICAM_BPF_GRANULE,
					       &options);
	if (segment->fd < 0)
		return segment->fd;
	segment->base = nicam_map(segment->fd, 0, segment->size);
	if (!segment->base)
		return -errno;
	return bpf->lib->bpf_map_update_elem(bpf->image.fds[NICAM_IMAGE_SEGMENTS], &key,
					     &segment->fd, 0);
}

static void bpf_segment_drop(struct nicam_port *port, struct nicam_segment *segment)
{
	struct bpf_board *bpf = port->board_data;
	u32 key = bpf->index * NICAM_SHARED_SEGMENTS + segment->id;

	if (segment->id < NICAM_SHARED_SEGMENTS)
		bpf->lib->bpf_map_delete_elem(bpf->image.fds[NICAM_IMAGE_SEGMENTS], &key);
}

/* A tail call needs a program of the image's own type. */
static int bpf_nic_load(struct nicam_port *port, struct nicam_nic *nic)
{
	struct bpf_board *bpf = port->board_data;

	return nicam_bpf_handler_load(port, nic, BPF_PROG_TYPE_SCHED_CLS,
				      bpf->image.fds[NICAM_IMAGE_EXCHANGE]);
}

static int bpf_nic_install(struct nicam_port *port, u32 index, int program)
{
	struct bpf_board *bpf = port->board_data;
	u32 key = bpf->index * NICAM_HANDLER_SLOTS + index;

	return bpf->lib->bpf_map_update_elem(bpf->image.fds[NICAM_IMAGE_HANDLERS], &key, &program,
					     0);
}

static bool is_ethernet(struct nicam_port *port, struct ifreq *request, u32 ifindex)
{
	return if_indextoname(ifindex, request->ifr_name) &&
	       !ioctl(port->socket.fd, SIOCGIFHWADDR, request) &&
	       request->ifr_hwaddr.sa_family == ARPHRD_ETHER;
}

static void bpf_expect(struct nicam_port *port, u32 ifindex)
{
	struct bpf_board *bpf = port->board_data;
	struct ifreq request = {};
	int link = -EEXIST;

	for (u32 i = 0; i < bpf->interface_count; i++) {
		if (bpf->interfaces[i].ifindex == ifindex)
			return;
	}
	if (bpf->interface_count == INTERFACES_MAX)
		return;
	/* EEXIST: another of the node's ranks has attached the same program. */
	if (is_ethernet(port, &request, ifindex))
		link = bpf->lib->bpf_link_create(bpf->image.fds[NICAM_IMAGE_PROGRAM], (int)ifindex,
						 NICAM_TCX_INGRESS, NULL);
	if (link < 0 && link != -EEXIST)
		nicam_say(port,
			  "cannot attach the firmware to %s (%s); the library serves its frames",
			  request.ifr_name, strerror(-link));
	bpf->interfaces[bpf->interface_count].ifindex = ifindex;
	bpf->interfaces[bpf->interface_count++].link = link < 0 ? -1 : link;
}

static struct nicam_bpf_peer *entry_of(struct nicam_port *port, const struct nicam_conn *conn)
{
	return container_of(nicam_port_peer(port, conn->index), struct nicam_bpf_peer, peer);
}

static int bpf_peer_add(struct nicam_port *port, struct nicam_conn *conn)
{
	entry_of(port, conn)->local = conn->path.local;
	for (int lane = 0; lane < NICAM_LANES; lane++)
		entry_of(port, conn)->passed_until[lane] = NICAM_FIRST_NUMBER;
	return 0;
}

static bool bpf_has_news(struct nicam_port *port)
{
	struct bpf_board *bpf = port->board_data;

	return nicam_ring_peek(&bpf->shared->feedback) || nicam_load(&port->reading) ||
	       nicam_load(&bpf->shared->passed) != nicam_load(&bpf->passed_seen);
}

static bool bpf_receive(struct nicam_port *port, u64 now)
{
	struct bpf_board *bpf = port->board_data;
	bool served;

	nicam_store(&bpf->shared->reads, bpf->shared->reads + 1);
	served = nicam_hosted_receive(port, now);
	nicam_release(&bpf->shared->reads, bpf->shared->reads + 1);
	return served;
}

static bool take_passed(struct nicam_port *port, u64 now)
{
	struct bpf_board *bpf = port->board_data;
	u32 passed = nicam_load(&bpf->shared->passed);
	bool served;

	if (likely(passed == bpf->passed_seen && !port->reading))
		return false;
	served = bpf_receive(port, now);
	if (served || passed != bpf->passed_seen)
		bpf->read_until = now + READING;
	nicam_store(&bpf->passed_seen, passed);
	nicam_store(&port->reading, now < bpf->read_until);
	return served;
}

static bool bpf_poll(struct nicam_port *port, u64 now)
{
	struct bpf_board *bpf = port->board_data;
	struct nicam_ring *ring = &bpf->shared->feedback;
	struct nicam_record *record;
	/* Those first, or an acknowledgement that passed its replies would mark them as lost. */
	bool more = take_passed(port, now);

	if (more && ++bpf->passed_run % PASSED_RUN_MAX)
		return true;
	while ((record = nicam_ring_peek(ring))) {
		/* The kernel's clock ignores time namespaces, so its stamp may be far off. */
		u64 arrived = (u64)record->total << 32 | record->offset;

		nicam_tx_feedback(&port->tx, &port->entries[record->peer].conn->tx,
				  (const void *)(record + 1), record->length,
				  now - arrived < NICAM_SECOND ? arrived : now);
		nicam_ring_pop(ring, record);
	}
	return more;
}

static void bpf_send(struct nicam_port *port, struct nicam_conn *conn, struct iovec *frames,
		     u32 count, bool cautious)
{
	struct bpf_board *bpf = port->board_data;
	u32 flying =
		conn->tx.lanes[NICAM_LANE_REQUEST].flying + conn->tx.lanes[NICAM_LANE_REPLY].flying;
	const struct nicam_header *header = frames[0].iov_base;

	if (flying <= (header->type == NICAM_FRAME_DATA))
		conn->queued_in_kernel = false;
	if (count == 1 && !cautious && !conn->queued_in_kernel &&
	    nicam_shortcut_send(&bpf->shortcut, entry_of(port, conn), frames))
		return;
	conn->queued_in_kernel = true;
	nicam_hosted_send(port, conn, frames, count, cautious);
}

const struct nicam_board nicam_board_bpf = {
	.name = "bpf",
	.probe = nicam_image_probe,
	.advise = nicam_image_check_ipsec,
	.open = bpf_open,
	.close = bpf_close,
	.segment_add = bpf_segment_add,
	.receive = bpf_receive,
	.segment_drop = bpf_segment_drop,
	.nic_load = bpf_nic_load,
	.nic_install = bpf_nic_install,
	.expect = bpf_expect,
	.peer_add = bpf_peer_add,
	.farewell = nicam_hosted_farewell,
	.post = nicam_hosted_post,
	.put_inline = nicam_pack_put_inline,
	.doorbell = nicam_hosted_doorbell,
	.poll = bpf_poll,
	.has_news = bpf_has_news,
	.send = bpf_send,
};
