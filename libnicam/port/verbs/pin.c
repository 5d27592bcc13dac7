// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A rank reads a peer's listing with the card, and keeps it. A job's heap is
 * freed by all ranks together, so each then drops its copies. Any other segment
 * goes unannounced. A copy of its listing therefore expires, and the owner does
 * not use the number again until it has.
 */
#include <sched.h>
#include <string.h>

#include "pin.h"
#include "work.h"

#define LEASE (4 * NICAM_MILLISECOND)

static bool is_collective(const struct nicam_port *port, u32 id)
{
	return port->in_job && id < NICAM_SHARED_SEGMENTS;
}

bool nicam_pin_add(struct nicam_port *port, struct nicam_segment *segment)
{
	struct nicam_verbs *verbs = nicam_verbs_of(port);
	struct nicam_pin *pin = &verbs->pins[segment->id];
	struct timespec free_at = nicam_timespec(pin->free_at);
	u64 first = nicam_address(segment->id, segment->start);
	struct ibv_mr *mr;

	/* The first holds schedules, which only the firmware touches. */
	if (!segment->id || !port->networked)
		return true;
	mr = nicam_card_pin(&verbs->card, segment->base, segment->size, true);
	if (!mr)
		return false;
	while (nicam_now() < pin->free_at)
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &free_at, NULL);

	nicam_lock(port);
	pin->mr = mr;
	LIST_INSERT_HEAD(&verbs->pinned, pin, link);
	verbs->card.directory->listings[segment->id] =
		(struct nicam_listing){ first, first + segment->size,
					(uintptr_t)segment->base - first, mr->rkey, 0 };
	nicam_unlock(port);
	return true;
}

static void forget_leases(struct nicam_verbs *verbs, u32 id)
{
	struct nicam_link *link;

	LIST_FOREACH(link, &verbs->links, all_link) {
		struct nicam_lease *lease = nicam_lease_place(link, nicam_address(id, 0));

		if (lease->number == id + 1)
			*lease = (struct nicam_lease){};
	}
}

void nicam_pin_drop(struct nicam_port *port, struct nicam_segment *segment)
{
	struct nicam_verbs *verbs = nicam_verbs_of(port);
	struct nicam_pin *pin = &verbs->pins[segment->id];

	nicam_lock(port);
	if (is_collective(port, segment->id))
		forget_leases(verbs, segment->id);
	if (pin->mr)
		LIST_REMOVE(pin, link);
	verbs->card.directory->listings[segment->id] = (struct nicam_listing){};
	/* Those transfers were given plain memory, and do not end with its registration. */
	while (pin->users) {
		nicam_outbox_flush(port);
		nicam_port_poll(port, nicam_now());
		nicam_unlock(port);
		sched_yield();
		nicam_lock(port);
	}
	nicam_unlock(port);

	if (pin->mr)
		nicam_ib.ibv_dereg_mr(pin->mr);
	pin->mr = NULL;
	/* Twice, for a peer's clock that runs slow. */
	pin->free_at = is_collective(port, segment->id) ? 0 : nicam_now() + 2 * LEASE;
}

void nicam_pins_stop(struct nicam_verbs *verbs)
{
	struct nicam_pin *pin;

	LIST_FOREACH(pin, &verbs->pinned, link)
		nicam_ib.ibv_dereg_mr(pin->mr);
}

struct nicam_pin *nicam_pin_find(struct nicam_verbs *verbs, const void *bytes, size_t length)
{
	struct nicam_pin *pin;

	LIST_FOREACH(pin, &verbs->pinned, link) {
		size_t offset = (uintptr_t)bytes - (uintptr_t)pin->mr->addr;

		if (offset < pin->mr->length && length <= pin->mr->length - offset)
			return pin;
	}
	return NULL;
}

static void ask(struct nicam_verbs *verbs, struct nicam_link *link, u32 id)
{
	const struct nicam_pairing *theirs = &link->pair.theirs;
	struct nicam_port *port = verbs->port;
	struct nicam_draft *draft;

	if (link->asked.number || !nicam_work_begin(verbs, link))
		return;
	link->asked = (struct nicam_lease){
		.expires = is_collective(port, id) ? NICAM_NEVER : nicam_now() + LEASE,
		.issued = port->outbox.issued,
		.number = id + 1,
	};
	draft = nicam_work_add(verbs, link, IBV_WR_RDMA_READ, 0, sizeof(struct nicam_listing));
	nicam_draft_use(draft, link->open->buffer, verbs->card.buffers_mr);
	nicam_draft_aim(draft, theirs->directory + id * sizeof(struct nicam_listing),
			theirs->directory_rkey);
	link->open->kind = NICAM_RECEIPT_LEASE;
	nicam_work_end(verbs, link, true);
	nicam_work_ring(verbs);
}

const struct nicam_listing *nicam_lease_get(struct nicam_verbs *verbs, struct nicam_link *link,
					    u64 address, u64 order)
{
	struct nicam_lease *lease = nicam_lease_place(link, address);
	u32 id = nicam_segment_of(address) % NICAM_SEGMENTS;

	if (lease->number == id + 1 && (order <= lease->issued || nicam_lease_is_current(lease)))
		return &lease->listing;
	ask(verbs, link, id);
	return NULL;
}

void nicam_lease_arrived(struct nicam_link *link, const void *listing)
{
	memcpy(&link->asked.listing, listing, sizeof(link->asked.listing));
	*nicam_lease_place(link, nicam_address(link->asked.number - 1, 0)) = link->asked;
	link->asked.number = 0;
}
