/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Large collectives. Each is a series of steps, and a step is a set of legs:
 * bytes to or from one member. They travel as messages on the reply lane,
 * which users' messages cannot block. A team runs one at a time.
 */
#ifndef NICAM_BULK_H
#define NICAM_BULK_H

#include "../port/port.h"
#include "reduce.h"

struct nicam_core;

/* On the reply lane, a record's handler is one of these, or the errno of a call's reply. */
enum nicam_bulk_kind {
	NICAM_BULK_ASK = 251, /* From a member that has waited long. Only a failed one answers. */
	NICAM_BULK_FAILED,
	NICAM_BULK_DATA,
	NICAM_BULK_OFFER,
	NICAM_BULK_READY,
};

#define NICAM_LEGS 32

enum nicam_leg_kind {
	NICAM_LEG_SEND,
	NICAM_LEG_RECEIVE,
	NICAM_LEG_REDUCE
};

struct nicam_leg {
	enum nicam_leg_kind kind;
	u32 member;
	u32 tag; /* The same at both ends, and used once for the pair in a collective. */
	u8 *bytes;
	size_t length, done;
	bool offered;
};

struct nicam_bulk {
	STAILQ_ENTRY(nicam_bulk) link;
	struct nicam_team *team;
	struct nicam_request *request;

	/* Adds the legs of step number step, which may be none. False past the last step. */
	bool (*plan)(struct nicam_bulk *bulk);
	u32 step;

	/* For the plan. */
	const u8 *from;
	u8 *to;
	size_t length; /* Of all of to; in an all-to-all without spans, of one part. */
	size_t unit; /* Blocks are multiples of this. */
	u32 root;
	nicam_reducer reducer;
	const struct nicam_span *sends, *receives;

	u32 serial;
	int status;
	struct nicam_request sending;
	u32 leg_count;
	struct nicam_leg legs[NICAM_LEGS];

	bool has_edges; /* scratch starts with the offset of each member's block, and of the end. */
	size_t scratch[];
};

/* A team's. */
struct nicam_bulks {
	STAILQ_HEAD(, nicam_bulk) queue;
	TAILQ_HEAD(, nicam_early) early;
	u32 count;
	u32 serial;
	u64 keepalive_at;
};

void nicam_bulks_init(struct nicam_bulks *bulks);
void nicam_bulks_stop(struct nicam_bulks *bulks);

/* Takes a collective from malloc(), whose request has been set up. */
void nicam_bulk_start(struct nicam_bulk *bulk, bool background);

/* The longest leg that needs no round trip first. */
size_t nicam_bulk_eager_bytes(const struct nicam_team *team);

/* For plans. A leg without bytes is left out. */
void nicam_bulk_add(struct nicam_bulk *bulk, enum nicam_leg_kind kind, u32 member, u32 tag,
		    const void *bytes, size_t length);

/* All under the lock. */
void nicam_bulks_take(struct nicam_core *core, const struct nicam_record *record);
void nicam_bulks_advance(struct nicam_core *core, u64 now);
u64 nicam_bulks_deadline(struct nicam_core *core);
void nicam_bulks_describe(struct nicam_team *team, struct nicam_inquiry *inquiry);

#endif
