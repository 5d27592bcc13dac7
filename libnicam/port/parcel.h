/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Passing descriptors between the ranks of a node. Parcels carry no number, so
 * a barrier of some kind must stand between one exchange and the next.
 */
#ifndef NICAM_PARCEL_H
#define NICAM_PARCEL_H

#include "firmware/wire.h"

struct nicam_board;

#define NICAM_PARCEL_FDS 8

struct nicam_parcel {
	int status;
	u32 count;
	int fds[NICAM_PARCEL_FDS];
};

struct nicam_label {
	u64 key; /* The receiver's, since anybody on the node can write to its socket. */
	u32 giver;
	int status;
	u32 count;
	/* For a meeting. */
	u32 is_answer;
	u64 giver_key, giver_tag;
};

/* One parcel, to the port with this tag. Returns -EAGAIN if it should be tried again. */
int nicam_parcel_send(struct nicam_port *port, u64 tag, struct nicam_label label,
		      const struct nicam_parcel *parcel);

/* False if nothing is waiting. */
bool nicam_parcel_collect(struct nicam_port *port, struct nicam_label *label,
			  struct nicam_parcel *parcel);

/*
 * One neighbour gives *parcel to those that chose the same board, or to all if
 * board is NULL. Returns the giver's status, or an error of its own.
 */
int nicam_parcel_spread(struct nicam_port *port, u32 giver, const struct nicam_board *board,
			struct nicam_parcel *parcel);

/*
 * Every neighbour gives a descriptor to every other. take() may fail, which does
 * not stop the exchange, and must not keep the descriptor.
 */
int nicam_parcel_swap(struct nicam_port *port, int fd,
		      int (*take)(struct nicam_port *port, u32 giver, int fd, void *context),
		      void *context);

void nicam_parcel_close(struct nicam_parcel *parcel);

/* For a file whose release waits for the kernel's grace periods. Accepts -1. */
void nicam_close_in_background(int fd);

#endif
