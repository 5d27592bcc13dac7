// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <sys/uio.h>

#include "port.h"

/* A word must move in one piece, which the kernel does not promise. */
#define CROSS_BYTES_MIN 64

enum crossing {
	UNTRIED,
	ALLOWED,
	REFUSED
};

static struct nicam_window *window_of(struct nicam_station *station, u32 id)
{
	return &station->exposed.windows[id - NICAM_SHARED_SEGMENTS];
}

void nicam_cross_start(struct nicam_port *port)
{
	port->node.own->exposed.pid = getpid();
	port->node.own->exposed.key = &port->identity.key;
}

void nicam_cross_expose(struct nicam_port *port, const struct nicam_segment *segment)
{
	struct nicam_window *window = window_of(port->node.own, segment->id);

	window->size = segment->size;
	nicam_release(&window->base, segment->base);
}

/* One that was killed while it copied never counts itself out. */
static bool anybody_copies(struct nicam_port *port)
{
	for (u32 i = 0; i < port->node.count + nicam_acquire(&port->node.met); i++) {
		if (i != port->node.index &&
		    nicam_load(&port->node.neighbours[i].station->exposed.copying) &&
		    nicam_node_is_alive(port, i))
			return true;
	}
	return false;
}

void nicam_cross_withdraw(struct nicam_port *port, u32 id)
{
	struct nicam_window *window = window_of(port->node.own, id);

	/* Pairs with the neighbour, which counts itself in and then looks. */
	nicam_store(&window->base, NULL);
	nicam_fence_all();
	while (nicam_acquire(&window->users) && anybody_copies(port))
		nanosleep(&(struct timespec){ .tv_nsec = 50 * NICAM_MICROSECOND }, NULL);
}

/* The key comes first, in the same call, since the pid of a dead neighbour may be another's. */
bool nicam_cross_read(struct nicam_port *port, u32 index, const struct nicam_piece *pieces,
		      u32 count)
{
	struct nicam_neighbour *neighbour = &port->node.neighbours[index];
	const struct nicam_exposed *exposed = &neighbour->station->exposed;
	u64 key = 0;
	struct iovec here[1 + NICAM_PIECES_MAX] = { { &key, sizeof(key) } };
	struct iovec there[1 + NICAM_PIECES_MAX] = { { (void *)exposed->key, sizeof(key) } };
	size_t total = sizeof(key);
	ssize_t done;

	for (u32 i = 0; i < count; i++) {
		here[1 + i] = (struct iovec){ pieces[i].to, pieces[i].length };
		there[1 + i] =
			(struct iovec){ (void *)(uintptr_t)pieces[i].from, pieces[i].length };
		total += pieces[i].length;
	}
	done = process_vm_readv(exposed->pid, here, 1 + count, there, 1 + count, 0);
	if (key == port->entries[neighbour->rank].identity.key)
		return (size_t)done == total;
	nicam_store(&neighbour->crossing, REFUSED);
	return false;
}

bool nicam_cross_is_allowed(struct nicam_port *port, u32 index)
{
	struct nicam_neighbour *neighbour = &port->node.neighbours[index];

	if (nicam_load(&neighbour->crossing) == UNTRIED)
		nicam_store(&neighbour->crossing,
			    nicam_cross_read(port, index, NULL, 0) ? ALLOWED : REFUSED);
	return nicam_load(&neighbour->crossing) == ALLOWED;
}

bool nicam_cross_takes(struct nicam_port *port, u32 index, const struct nicam_transfer *transfer)
{
	u32 id = nicam_segment_of(transfer->address);

	return (transfer->code == NICAM_OP_PUT || transfer->code == NICAM_OP_GET) &&
	       transfer->length >= CROSS_BYTES_MIN && id >= NICAM_SHARED_SEGMENTS &&
	       id < NICAM_SEGMENTS && nicam_cross_is_allowed(port, index);
}

/* One call moves less than 2 GiB. */
static bool copy(int pid, u8 *place, const struct nicam_transfer *transfer)
{
	bool put = transfer->code == NICAM_OP_PUT;
	u8 *own = put ? (u8 *)transfer->from : transfer->to;
	ssize_t step = 1;

	for (size_t done = 0; done < transfer->length && step > 0; done += step) {
		struct iovec here = { own + done, transfer->length - done };
		struct iovec there = { place + done, here.iov_len };

		step = (put ? process_vm_writev : process_vm_readv)(pid, &here, 1, &there, 1, 0);
	}
	return step > 0;
}

bool nicam_cross_run(struct nicam_port *port, u32 index, const struct nicam_transfer *transfer)
{
	struct nicam_neighbour *neighbour = &port->node.neighbours[index];
	struct nicam_window *window =
		window_of(neighbour->station, nicam_segment_of(transfer->address));
	size_t offset = transfer->address % nicam_address(1, 0);
	bool copied;
	u8 *base;

	if (!nicam_cross_read(port, index, NULL, 0))
		return false;
	nicam_fetch_add(&port->node.own->exposed.copying, 1);
	nicam_fetch_add(&window->users, 1);
	base = nicam_acquire(&window->base);
	offset -= (uintptr_t)base % NICAM_SEGMENT_ALIGN;
	copied = base && offset <= window->size && transfer->length <= window->size - offset &&
		 copy(neighbour->station->exposed.pid, base + offset, transfer);
	nicam_fetch_add(&window->users, -1);
	nicam_fetch_add(&port->node.own->exposed.copying, -1);
	return copied;
}
