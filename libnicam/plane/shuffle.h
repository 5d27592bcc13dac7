/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Moving data between all ranks, in rounds of bounded memory. A small shuffle takes one trip. */
#ifndef NICAM_SHUFFLE_H
#define NICAM_SHUFFLE_H

#include "grid.h"

struct nicam_parcel_head {
	u32 count; /* A route's cells, or 1 + a transpose's round. */
	u32 bytes;
	u32 is_last; /* Its sender has nothing more, for anybody. */
	u32 reserved;
};

struct nicam_shuffle {
	/* Fills each rank's parcel, which starts empty. Returns whether more is to come. */
	bool (*pack)(struct nicam_shuffle *shuffle);
	/* Is called in an order that does not depend on timing. */
	void (*unpack)(struct nicam_shuffle *shuffle, int source,
		       const struct nicam_parcel_head *parcel);
	struct nicam_grid *grid;
	char *cells; /* Where the result grows. */
};

int nicam_shuffle_start(struct nicam_grid *grid);

/* A whole statement. in_place: it reads the plane to. first, unless NULL, fills the cells. */
int nicam_shuffle_into(struct nicam_shuffle *shuffle, struct nicam_plane *to, bool in_place,
		       const void *first);

/* The result may be of any grid of the same port. */
static inline int nicam_shuffle_check(const struct nicam_plane *to, const struct nicam_plane *from)
{
	return nicam_plane_given(to) ?:
				       nicam_plane_check(to,
					 to->grid->port == from->grid->port ? to->grid : from->grid,
							 from->type);
}

static inline struct nicam_parcel_head *nicam_shuffle_parcel(const struct nicam_grid *grid,
							     int rank)
{
	return (struct nicam_parcel_head *)(grid->outbox + rank * grid->parcel_bytes);
}

static inline size_t nicam_shuffle_room(const struct nicam_grid *grid)
{
	return grid->parcel_bytes - sizeof(struct nicam_parcel_head);
}

#endif
