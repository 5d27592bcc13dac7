// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "parcel.h"
#include "port.h"

int nicam_segment_from_file(struct nicam_port *port, struct nicam_segment *segment)
{
	segment->fd = nicam_memory_file(segment->size);
	if (segment->fd < 0)
		return segment->fd;
	segment->base = nicam_map(segment->fd, 0, segment->size);
	return segment->base ? 0 : -errno;
}

/* A memory file of any size can be made, and would end in the OOM killer and not in an error. */
static bool fits_machine(size_t size)
{
	struct sysinfo machine;

	return sysinfo(&machine) || size / machine.mem_unit <= machine.totalram + machine.totalswap;
}

static void enter(struct nicam_port *port, struct nicam_segment *segment)
{
	struct nicam_segment unpublished;

	segment->hosted = port->board->segment_reach && !port->board->segment_reach(port, segment);
	segment->neighbours[port->node.index] = segment->base;
	segment->copies = port->node.count;
	unpublished = *segment;
	unpublished.base = NULL;
	nicam_lock(port);
	port->segments[segment->id] = unpublished;
	/* Pairs with nicam_locate(), which takes no lock. */
	nicam_release(&port->segments[segment->id].base, segment->base);
	nicam_unlock(port);
}

static int align(struct nicam_segment *segment, size_t alignment)
{
	if (!((uintptr_t)segment->base % alignment))
		return 0;
	nicam_unmap(segment->base, segment->size);
	segment->base = nicam_map_aligned(segment->fd, segment->size, alignment);
	return segment->base ? 0 : -errno;
}

int nicam_segment_add(struct nicam_port *port, u32 id, size_t size, size_t alignment)
{
	struct nicam_segment segment = { .id = id, .size = size, .fd = -1 };
	int error = -ENOMEM;

	segment.neighbours = calloc(port->node.count, sizeof(*segment.neighbours));
	if (segment.neighbours && fits_machine(size))
		error = port->board->segment_add(port, &segment) ?: align(&segment, alignment);
	if (error) {
		nicam_unmap(segment.base, size);
		nicam_close(segment.fd);
		free(segment.neighbours);
		return nicam_report(port, error, "cannot get %zu bytes from the %s board: %s", size,
				    port->board->name, strerror(-error));
	}
	enter(port, &segment);
	return 0;
}

/* Numbers are reused as late as possible, so that a stale address is refused. */
static int claim_number(struct nicam_port *port, u8 **neighbours)
{
	const u32 count = NICAM_EXCHANGE_SEGMENT - NICAM_SHARED_SEGMENTS;
	int found = -ENOSPC;

	nicam_lock(port);
	for (u32 i = 0; i < count && found < 0; i++) {
		u32 id = NICAM_SHARED_SEGMENTS + port->registrations++ % count;

		if (!port->segments[id].neighbours) {
			port->segments[id].neighbours = neighbours;
			found = (int)id;
		}
	}
	nicam_unlock(port);
	if (found < 0)
		nicam_say(port, "a port can have %u pieces of memory registered at once", count);
	return found;
}

int nicam_segment_register(struct nicam_port *port, void *base, size_t size)
{
	u8 **neighbours = calloc(port->node.count, sizeof(*neighbours));
	int id = neighbours ? claim_number(port, neighbours) :
			      nicam_report(port, -ENOMEM, "no memory for a segment");
	struct nicam_segment segment = { .base = base,
					 .size = size,
					 .neighbours = neighbours,
					 .start = (uintptr_t)base % NICAM_SEGMENT_ALIGN,
					 .id = id,
					 .fd = -1 };

	if (id < 0) {
		free(neighbours);
		return id;
	}
	enter(port, &segment);
	nicam_cross_expose(port, &segment);
	return id;
}

static int map_neighbour(struct nicam_port *port, u32 giver, int fd, void *context)
{
	struct nicam_segment *segment = context;

	segment->neighbours[giver] = nicam_map(fd, 0, segment->size);
	if (segment->neighbours[giver])
		return 0;
	return nicam_report(port, -errno, "cannot map %zu bytes of rank %u: %m", segment->size,
			    port->node.neighbours[giver].rank);
}

int nicam_segment_share(struct nicam_port *port, u32 id)
{
	struct nicam_segment *segment = &port->segments[id];
	int error = nicam_parcel_swap(port, segment->fd, map_neighbour, segment);

	close(segment->fd);
	segment->fd = -1;
	return error;
}

void nicam_segment_drop(struct nicam_port *port, u32 id)
{
	struct nicam_segment segment = port->segments[id];

	if (!segment.base)
		return;
	nicam_lock(port);
	nicam_store(&port->segments[id].base, NULL);
	nicam_unlock(port);

	if (id >= NICAM_SHARED_SEGMENTS)
		nicam_cross_withdraw(port, id);
	/* Closing the board lets go of all its segments at once, which is quicker. */
	if (port->board_open && port->board->segment_drop && !segment.hosted)
		port->board->segment_drop(port, &segment);
	for (u32 i = 0; id < NICAM_SHARED_SEGMENTS && i < port->node.count; i++)
		nicam_unmap(segment.neighbours[i], segment.size);
	nicam_close(segment.fd);

	nicam_lock(port);
	port->segments[id].neighbours = NULL;
	nicam_unlock(port);
	free(segment.neighbours);
}
