/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Segments: memory that the job can read and write, mapped by every rank of its node. */
#ifndef NICAM_SEGMENT_H
#define NICAM_SEGMENT_H

#include "firmware/wire.h"

/* Every board can serve multiples of this. */
#define NICAM_SEGMENT_UNIT ((size_t)1024 * 1024)

struct nicam_segment {
	u8 *base; /* NULL while the number is free. Set and cleared under the port's lock. */
	size_t size;
	u8 **neighbours; /* Where each rank of the node has its copy mapped here. */
	u32 id;
	int fd; /* Until it has been shared. */
};

int nicam_segment_add(struct nicam_port *port, u32 id, size_t size);

/* The ranks of a node call it together, once all of them have added the segment. */
int nicam_segment_share(struct nicam_port *port, u32 id);
void nicam_segment_drop(struct nicam_port *port, u32 id);

/* For boards that can serve any memory. */
int nicam_segment_from_file(struct nicam_port *port, struct nicam_segment *segment);

static inline u64 nicam_address(u32 id, u64 offset)
{
	return (u64)id << NICAM_SEGMENT_SHIFT | offset;
}

/* Where a neighbour's bytes are, or NULL unless one segment holds them all. */
static inline void *nicam_segment_find(const struct nicam_segment *segments, u32 neighbour,
				       u64 address, size_t length)
{
	u64 id = address >> NICAM_SEGMENT_SHIFT, offset = address - nicam_address(id, 0);
	const struct nicam_segment *segment = &segments[id % NICAM_SEGMENTS];

	if (id >= NICAM_SEGMENTS || !segment->base || offset > segment->size ||
	    length > segment->size - offset)
		return NULL;
	return segment->neighbours[neighbour] + offset;
}

#endif
