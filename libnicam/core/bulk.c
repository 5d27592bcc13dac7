// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "core.h"

/*
 * A short leg is sent without asking, and kept if it comes early. Every member may send
 * one, so they share EAGER_BYTES, within these bounds.
 */
#define EAGER_BYTES 1048576
#define EAGER_LEG_MIN 16384
#define EAGER_LEG_MAX 131072

/* A root need never wait for its receivers, so now and then it must ask, or they would fill up. */
#define ASKING_PERIOD 64

/* A message's length has 32 bits. */
#define MESSAGE_BYTES ((size_t)1 << 30)

#define PLACE_BITS 6
#define SERIAL_BITS 14

struct nicam_early {
	TAILQ_ENTRY(nicam_early) link;
	u64 record[]; /* And its payload. */
};

void nicam_bulks_init(struct nicam_bulks *bulks)
{
	STAILQ_INIT(&bulks->queue);
	TAILQ_INIT(&bulks->early);
}

void nicam_bulks_stop(struct nicam_bulks *bulks)
{
	struct nicam_early *early = TAILQ_FIRST(&bulks->early);
	struct nicam_bulk *bulk = STAILQ_FIRST(&bulks->queue);

	while (early) {
		struct nicam_early *next = TAILQ_NEXT(early, link);

		free(early);
		early = next;
	}
	while (bulk) {
		struct nicam_bulk *next = STAILQ_NEXT(bulk, link);

		free(bulk);
		bulk = next;
	}
	nicam_bulks_init(bulks);
}

void nicam_bulk_add(struct nicam_bulk *bulk, enum nicam_leg_kind kind, u32 member, u32 tag,
		    const void *bytes, size_t length)
{
	if (length)
		bulk->legs[bulk->leg_count++] =
			(struct nicam_leg){ kind, member, tag, (u8 *)bytes, length, 0, false };
}

static u32 token_for(const struct nicam_bulk *bulk, const struct nicam_leg *leg, u32 member)
{
	u32 serial = bulk->serial % (1U << SERIAL_BITS);

	return (leg->tag << SERIAL_BITS | serial) << PLACE_BITS | bulk->team->members[member].place;
}

static void send_message(struct nicam_bulk *bulk, const struct nicam_leg *leg, u8 kind,
			 const void *bytes, size_t length)
{
	struct nicam_transfer transfer = { .code = NICAM_OP_MESSAGE,
					   .detail = kind,
					   .borrowed = kind != NICAM_BULK_DATA,
					   .token = token_for(bulk, leg, leg->member),
					   .from = bytes,
					   .length = length,
					   .request = &bulk->sending };
	int error =
		nicam_outbox_submit(&bulk->team->core->port, bulk->team->members[leg->member].rank,
				    NICAM_LANE_REPLY, &transfer, 1, true);

	bulk->status = bulk->status ?: error;
}

static void send_data(struct nicam_bulk *bulk, struct nicam_leg *leg)
{
	while (leg->done < leg->length) {
		size_t length = nicam_min(leg->length - leg->done, MESSAGE_BYTES);

		send_message(bulk, leg, NICAM_BULK_DATA, leg->bytes + leg->done, length);
		leg->done += length;
	}
}

static void state_length(struct nicam_bulk *bulk, const struct nicam_leg *leg, u8 kind)
{
	send_message(bulk, leg, kind, &leg->length, sizeof(leg->length));
}

size_t nicam_bulk_eager_bytes(const struct nicam_team *team)
{
	return nicam_min(nicam_max(EAGER_BYTES / team->size, EAGER_LEG_MIN), EAGER_LEG_MAX);
}

/* A long leg's receiver states its length. So does the sender if it has waited long for that. */
static void open_leg(struct nicam_bulk *bulk, struct nicam_leg *leg)
{
	bool asks = leg->length > nicam_bulk_eager_bytes(bulk->team) ||
		    bulk->serial % ASKING_PERIOD == ASKING_PERIOD - 1;

	if (leg->kind != NICAM_LEG_SEND && asks)
		state_length(bulk, leg, NICAM_BULK_READY);
	else if (leg->kind == NICAM_LEG_SEND && !asks)
		send_data(bulk, leg);
}

static bool lengths_agree(const struct nicam_leg *leg, const struct nicam_record *record)
{
	size_t start = leg->done - record->offset;

	if (record->handler != NICAM_BULK_DATA)
		return record->length == sizeof(size_t) &&
		       *(const size_t *)(record + 1) == leg->length;
	return record->offset == leg->done % MESSAGE_BYTES &&
	       record->total == nicam_min(leg->length - start, MESSAGE_BYTES) &&
	       record->length <= leg->length - leg->done;
}

static int disagree(struct nicam_team *team, const struct nicam_record *record)
{
	struct nicam_port *port = &team->core->port;

	nicam_say(port, "rank %u gave a collective other lengths than this rank", record->peer);
	nicam_port_fail(port, -EINVAL);
	return -EINVAL;
}

/* How many collectives after this one the record's is, counted round the end. */
static u32 serials_after(const struct nicam_record *record, u32 serial)
{
	return ((record->token >> PLACE_BITS) - serial) % (1U << SERIAL_BITS);
}

static void apply_record(struct nicam_bulk *bulk, struct nicam_leg *leg,
			 const struct nicam_record *record)
{
	if (!lengths_agree(leg, record)) {
		if (record->handler == NICAM_BULK_READY)
			state_length(bulk, leg, NICAM_BULK_OFFER);
		bulk->status = disagree(bulk->team, record);
	} else if (record->handler == NICAM_BULK_READY) {
		send_data(bulk, leg);
	} else if (record->handler == NICAM_BULK_DATA) {
		if (leg->kind == NICAM_LEG_REDUCE)
			nicam_reduce(bulk->reducer, leg->bytes + leg->done, record + 1,
				     record->length);
		else
			memcpy(leg->bytes + leg->done, record + 1, record->length);
		leg->done += record->length;
	}
}

/* False if the record is for a later step. */
static bool match_record(struct nicam_bulk *bulk, const struct nicam_record *record)
{
	struct nicam_team *team = bulk->team;

	for (struct nicam_leg *leg = bulk->legs; leg < &bulk->legs[bulk->leg_count]; leg++) {
		if (team->members[leg->member].rank != record->peer ||
		    token_for(bulk, leg, team->rank) != record->token ||
		    (leg->kind == NICAM_LEG_SEND) != (record->handler == NICAM_BULK_READY))
			continue;
		if (!bulk->status)
			apply_record(bulk, leg, record);
		return true;
	}
	return false;
}

static void open_step(struct nicam_bulk *bulk)
{
	struct nicam_bulks *bulks = &bulk->team->bulks;
	struct nicam_early *early, *next;

	for (u32 i = 0; i < bulk->leg_count; i++)
		open_leg(bulk, &bulk->legs[i]);
	for (early = TAILQ_FIRST(&bulks->early); early && bulk->leg_count; early = next) {
		next = TAILQ_NEXT(early, link);
		if (match_record(bulk, (const void *)early->record)) {
			TAILQ_REMOVE(&bulks->early, early, link);
			free(early);
		}
	}
}

static bool step_is_done(const struct nicam_bulk *bulk)
{
	for (u32 i = 0; i < bulk->leg_count && !bulk->status; i++) {
		if (bulk->legs[i].done < bulk->legs[i].length)
			return false;
	}
	return !bulk->sending.pending;
}

static void finish(struct nicam_team *team, struct nicam_bulk *bulk)
{
	struct nicam_bulks *bulks = &team->bulks;
	struct nicam_core *core = team->core;
	struct nicam_early *early;

	TAILQ_FOREACH(early, &bulks->early, link) {
		const struct nicam_record *record = (const void *)early->record;

		if (!bulk->status && !serials_after(record, bulk->serial))
			bulk->status = disagree(team, record);
	}
	STAILQ_REMOVE_HEAD(&bulks->queue, link);
	nicam_store(&core->teams.bulks, core->teams.bulks - 1);
	nicam_request_release(bulk->request, bulk->status);
	nicam_release(&bulks->count, bulks->count - 1);
	bulks->keepalive_at = 0;
	core->port.events |= NICAM_EVENT_SENT;
	free(bulk);
}

static void advance(struct nicam_team *team)
{
	struct nicam_port *port = &team->core->port;
	struct nicam_bulk *bulk;

	while ((bulk = STAILQ_FIRST(&team->bulks.queue))) {
		bulk->status = bulk->status ?: bulk->sending.status ?: nicam_job_failure(port);
		if (!step_is_done(bulk))
			return;
		bulk->leg_count = 0;
		if (bulk->status || !bulk->plan(bulk)) {
			finish(team, bulk);
			continue;
		}
		bulk->step++;
		open_step(bulk);
		nicam_note_activity(port);
	}
}

void nicam_bulk_start(struct nicam_bulk *bulk, bool background)
{
	struct nicam_team *team = bulk->team;
	struct nicam_core *core = team->core;

	nicam_lock(&core->port);
	nicam_request_hold(bulk->request);
	bulk->serial = team->bulks.serial++;
	STAILQ_INSERT_TAIL(&team->bulks.queue, bulk, link);
	nicam_store(&team->bulks.count, team->bulks.count + 1);
	nicam_store(&core->teams.bulks, core->teams.bulks + 1);
	advance(team);
	(background ? nicam_leave : nicam_step_aside)(core);
}

static void ping(struct nicam_port *port, u32 rank, u8 kind)
{
	nicam_outbox_ping(port, rank,
			  (struct nicam_transfer){ .code = NICAM_OP_MESSAGE, .detail = kind });
}

static void take_ping(struct nicam_port *port, const struct nicam_record *record)
{
	if (record->handler == NICAM_BULK_ASK && port->failure)
		ping(port, record->peer, NICAM_BULK_FAILED);
	else if (record->handler == NICAM_BULK_FAILED && !port->failure)
		nicam_port_abandon(port, record->peer);
}

void nicam_bulks_take(struct nicam_core *core, const struct nicam_record *record)
{
	struct nicam_team *team = core->teams.by_place[record->token % (1U << PLACE_BITS)];
	size_t size = sizeof(*record) + record->length;
	struct nicam_early *early;

	if (record->handler < NICAM_BULK_DATA)
		take_ping(&core->port, record);
	if (!team || record->handler < NICAM_BULK_DATA)
		return;
	if (team->bulks.count && match_record(STAILQ_FIRST(&team->bulks.queue), record)) {
		advance(team);
		return;
	}
	/* An offer's sender cannot be so far ahead, so its collective has ended here. */
	if (record->handler == NICAM_BULK_OFFER &&
	    serials_after(record, team->bulks.serial - team->bulks.count) >
		    1U << (SERIAL_BITS - 1)) {
		if (!core->port.failure)
			disagree(team, record);
		return;
	}
	early = malloc(sizeof(*early) + size);
	if (!early) {
		nicam_port_fail(&core->port, nicam_report(&core->port, -ENOMEM,
							  "no memory for a collective's data"));
		return;
	}
	memcpy(early->record, record, size);
	TAILQ_INSERT_TAIL(&team->bulks.early, early, link);
}

static void keep_alive(struct nicam_team *team, u64 now)
{
	struct nicam_bulk *bulk = STAILQ_FIRST(&team->bulks.queue);
	bool due = team->bulks.keepalive_at && now >= team->bulks.keepalive_at;

	if (!bulk || (team->bulks.keepalive_at && !due))
		return;
	team->bulks.keepalive_at = now + NICAM_KEEPALIVE;
	for (u32 i = 0; due && i < bulk->leg_count; i++) {
		struct nicam_leg *leg = &bulk->legs[i];

		if (leg->done == leg->length)
			continue;
		ping(&team->core->port, team->members[leg->member].rank, NICAM_BULK_ASK);
		/* A receiver that expects a short leg learns of the disagreement. */
		if (leg->kind == NICAM_LEG_SEND && !leg->offered)
			state_length(bulk, leg, NICAM_BULK_OFFER);
		leg->offered = true;
	}
}

void nicam_bulks_advance(struct nicam_core *core, u64 now)
{
	struct nicam_team *team;

	LIST_FOREACH(team, &core->teams.all, link) {
		advance(team);
		keep_alive(team, now);
	}
}

u64 nicam_bulks_deadline(struct nicam_core *core)
{
	u64 deadline = NICAM_NEVER;
	struct nicam_team *team;

	LIST_FOREACH(team, &core->teams.all, link) {
		if (team->bulks.count)
			deadline = nicam_min(deadline, team->bulks.keepalive_at);
	}
	return deadline;
}

void nicam_bulks_describe(struct nicam_team *team, struct nicam_inquiry *inquiry)
{
	const struct nicam_bulk *bulk = STAILQ_FIRST(&team->bulks.queue);

	for (u32 i = 0; bulk && i < bulk->leg_count; i++) {
		const struct nicam_leg *leg = &bulk->legs[i];

		if (leg->done < leg->length)
			nicam_inquiry_add(inquiry,
					  "waits for rank %u to %s %zu bytes of a collective",
					  team->members[leg->member].rank,
					  leg->kind == NICAM_LEG_SEND ? "take" : "send",
					  leg->length - leg->done);
	}
}
