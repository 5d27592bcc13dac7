/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Pinning this rank's segments, and finding those of its peers. */
#ifndef NICAM_VERBS_PIN_H
#define NICAM_VERBS_PIN_H

#include "verbs.h"

/* For struct nicam_board. */
bool nicam_pin_add(struct nicam_port *port, struct nicam_segment *segment);
void nicam_pin_drop(struct nicam_port *port, struct nicam_segment *segment);

/* Once every queue pair is gone. */
void nicam_pins_stop(struct nicam_verbs *verbs);

/* A pinned segment that holds all these bytes, or NULL. */
struct nicam_pin *nicam_pin_find(struct nicam_verbs *verbs, const void *bytes, size_t length);

static inline struct nicam_lease *nicam_lease_place(struct nicam_link *link, u64 address)
{
	return &link->leases[(address >> NICAM_SEGMENT_SHIFT) % NICAM_LEASES];
}

static inline bool nicam_lease_is_current(const struct nicam_lease *lease)
{
	return likely(lease->expires == NICAM_NEVER) || nicam_now() < lease->expires;
}

/* The peer's listing for a transfer of this order. NULL while it is being fetched. */
const struct nicam_listing *nicam_lease_get(struct nicam_verbs *verbs, struct nicam_link *link,
					    u64 address, u64 order);
void nicam_lease_arrived(struct nicam_link *link, const void *listing);

#endif
