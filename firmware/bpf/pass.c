// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The frames that the image leaves to the library: those for registered memory,
 * which it cannot reach, and those of large gets and messages, which the library
 * serves faster. A lane's later frames follow them, until the library has caught up.
 */
#include "workspace.h"

/* A rank that reads nothing for so long may be stopped, and the image does all that it can. */
#define PATIENCE 20000000ULL

int nicam_bpf_may_serve(struct workspace *work);

static __always_inline bool library_is_away(struct nicam_bpf_port *port)
{
	u32 reads = nicam_load(&port->reads);
	u64 now = bpf_ktime_get_ns();

	if (reads != port->reads_seen || !port->unread_since) {
		port->reads_seen = reads;
		port->unread_since = now;
	}
	return now - port->unread_since > PATIENCE;
}

enum claim {
	CLAIMED,
	BUSY,
	HOLDS_REGISTERED /* The next frame might bring up one that the image cannot apply. */
};

/* What is held changes only under the claim. */
static __always_inline enum claim claim_lane(struct workspace *work, struct nicam_peer *peer,
					     u32 id)
{
	struct nicam_lane *lane = &peer->lanes[id];

	if (nicam_cas(&lane->busy, 0, 1))
		return BUSY;
	if (nicam_just_before(lane->next, lane->registered_until)) {
		nicam_swap(&lane->busy, 0);
		return HOLDS_REGISTERED;
	}
	work->rx.claimed[id] = 1;
	return CLAIMED;
}

enum fate {
	SERVE,
	PASS_UP,
	STALL /* Only the library can go on, and it is away. The sender is told to wait. */
};

static __always_inline enum fate judge(struct workspace *work, struct nicam_bpf_port *port,
				       struct nicam_bpf_peer *entry, u32 id)
{
	const struct nicam_header *header = &nicam_buffer_frame(&work->buffer, 0)->header;
	u32 next = nicam_load(&entry->peer.lanes[id].next);
	enum claim outcome;

	if (((header->flags & NICAM_FLAG_HINTS) ||
	     nicam_just_before(next, entry->passed_until[id])) &&
	    !library_is_away(port))
		return PASS_UP;
	if (header->type != NICAM_FRAME_DATA)
		return SERVE;
	if (header->flags & NICAM_FLAG_REGISTERED)
		return STALL;
	outcome = claim_lane(work, &entry->peer, id);
	if (outcome == CLAIMED || (outcome == BUSY && !(nicam_load(&port->reads) & 1)))
		return SERVE;
	return library_is_away(port) ? STALL : PASS_UP;
}

/* The firmware answers a probe on a blocked lane with not-ready. Its next frame clears that. */
static __always_inline void stall(struct workspace *work, struct nicam_lane *lane)
{
	nicam_store(&lane->blocked, 1);
	nicam_buffer_frame(&work->buffer, 0)->header.type = NICAM_FRAME_PROBE;
	work->buffer.length = work->buffer.frame_size;
}

/* Judges a buffer by its first frame, whose lane is claimed if the image is to serve it. */
static __always_inline bool pass_up(struct workspace *work)
{
	const struct nicam_header *header = (const void *)work->buffer.bytes;
	struct nicam_bpf_peer *entry;
	struct nicam_bpf_port *port;
	enum fate fate;
	u32 id, end;

	if (header->type > NICAM_FRAME_PROBE && !(header->flags & NICAM_FLAG_BULK))
		return false;
	id = nicam_mask(header->flags, NICAM_FLAG_LANE);
	port = lookup(&ports, port_index(&work->rx));
	entry = peer_entry(&work->rx, header->peer);
	if (!port || !entry)
		return false;
	fate = header->type == NICAM_FRAME_REPLY ? PASS_UP : judge(work, port, entry, id);
	if (fate == STALL)
		stall(work, &entry->peer.lanes[id]);
	if (fate != PASS_UP)
		return false;

	end = header->seq +
	      (work->buffer.length + work->buffer.frame_size - 1) / work->buffer.frame_size;
	if (header->type == NICAM_FRAME_DATA && !nicam_just_before(end, entry->passed_until[id]))
		entry->passed_until[id] = end;
	nicam_store(&port->passed, port->passed + 1);
	return true;
}

/* The frame at hand needs no lane, or has its lane and needs no more. */
static __always_inline bool is_cleared(struct workspace *work)
{
	const struct nicam_header *header = &nicam_buffer_frame(&work->buffer, 0)->header;

	return header->type != NICAM_FRAME_DATA ||
	       (!(header->flags & NICAM_FLAG_REGISTERED) &&
		work->rx.claimed[nicam_mask(header->flags, NICAM_FLAG_LANE)]);
}

/*
 * False past the last frame. A device may have merged frames of several kinds: from one
 * that fails here on, they are lost.
 */
NICAM_VERIFIED int nicam_bpf_may_serve(struct workspace *work)
{
	struct nicam_bpf_peer *entry;
	u16 flags;

	if (!work || work->buffer.offset >= work->buffer.length)
		return false;
	if (is_cleared(work))
		return true;
	flags = nicam_buffer_frame(&work->buffer, 0)->header.flags;
	entry = work->rx.frames ? peer_entry(&work->rx, work->rx.peer) : NULL;
	return entry && !(flags & NICAM_FLAG_REGISTERED) &&
	       claim_lane(work, &entry->peer, nicam_mask(flags, NICAM_FLAG_LANE)) == CLAIMED;
}
