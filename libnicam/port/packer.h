/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the files that pack transfers into frames share. */
#ifndef NICAM_PACKER_H
#define NICAM_PACKER_H

#include "pack.h"
#include "slot.h"

struct nicam_packer {
	struct nicam_port *port;
	struct nicam_queue *queue;
	struct nicam_conn *conn;
	struct nicam_transfer *transfer;
	struct nicam_pending *owner;
	bool system;
	u16 hints;
};

/*
 * The open frame, with room for so many more bytes in it and in its reply. NULL if
 * there is none.
 */
struct nicam_slot *nicam_pack_room(struct nicam_packer *packer, u32 bytes, u32 reply_bytes);

/* Makes sure of a fetch record and of room for a reply. Returns 0, -EAGAIN or -ENOMEM. */
int nicam_pack_reserve(struct nicam_packer *packer);

/* Adds the reserved record, for the caller to finish. */
struct nicam_fetch *nicam_pack_fetch(struct nicam_packer *packer, struct nicam_slot *slot, void *to,
				     u32 length, u64 tickets);

int nicam_pack_bytes(struct nicam_packer *packer);
int nicam_pack_get(struct nicam_packer *packer);
int nicam_pack_strided(struct nicam_packer *packer);

static inline u32 nicam_reply_used(const struct nicam_slot *slot)
{
	return slot->reply_length ?: sizeof(struct nicam_header);
}

#endif
