/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Segments: memory that the job can read and write. A node's ranks map all but registered ones. */
#ifndef NICAM_SEGMENT_H
#define NICAM_SEGMENT_H

#include "firmware/wire.h"

/* Every board can serve multiples of this. */
#define NICAM_SEGMENT_UNIT ((size_t)1024 * 1024)

/* In an address: a board cannot reach the place, so other nodes must use system messages. */
#define NICAM_ADDRESS_HOSTED (1ULL << 63)

struct nicam_segment {
	u8 *base; /* NULL while there is no segment. Set and cleared under the port's lock. */
	size_t size;
	/* Where each rank of the node has its copy mapped here. NULL while the number is free. */
	u8 **neighbours;
	u64 address; /* As all ranks name offset 0, once they have agreed. */
	u32 copies; /* The entries of neighbours. */
	u32 start; /* The offset of the byte at base. */
	u32 id;
	int fd; /* Until it has been shared. */
	bool hosted; /* This rank's board cannot reach it. */
};

int nicam_segment_add(struct nicam_port *port, u32 id, size_t size, size_t alignment);

/* The ranks of a node call it together, once all of them have added the segment. */
int nicam_segment_share(struct nicam_port *port, u32 id);

/* Makes a segment of the caller's memory, and returns its number. */
int nicam_segment_register(struct nicam_port *port, void *base, size_t size);
void nicam_segment_drop(struct nicam_port *port, u32 id);

/* For boards that can serve any memory. */
int nicam_segment_from_file(struct nicam_port *port, struct nicam_segment *segment);

static inline u64 nicam_address(u32 id, u64 offset)
{
	return (u64)id << NICAM_SEGMENT_SHIFT | offset;
}

static inline u32 nicam_segment_of(u64 address)
{
	return (address & ~NICAM_ADDRESS_HOSTED) >> NICAM_SEGMENT_SHIFT;
}

/* Where a neighbour's bytes are, or NULL unless one segment that is mapped here holds them all. */
static inline void *nicam_segment_find(const struct nicam_segment *segments, u32 neighbour,
				       u64 address, size_t length)
{
	u32 id = nicam_segment_of(address);
	const struct nicam_segment *segment = &segments[id % NICAM_SEGMENTS];
	u64 offset = address % nicam_address(1, 0) - segment->start;

	if (id >= NICAM_SEGMENTS || !segment->base || offset > segment->size ||
	    length > segment->size - offset || neighbour >= segment->copies ||
	    !segment->neighbours[neighbour])
		return NULL;
	return segment->neighbours[neighbour] + offset;
}

#endif
