// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Taking messages from the rings, and running their handlers. */
#include <stdlib.h>
#include <string.h>

#include "../port/inbox.h"
#include "../port/system_message.h"
#include "wait.h"

/* Records taken from one ring before the wait's condition is looked at again. */
#define BATCH 256

/* Handlers pause while so much of their replies is waiting to leave. */
#define COPIED_BYTES_MAX ((size_t)16 * 1024 * 1024)

/* One assembly up to this is kept, since free() would give its pages back each time. */
#define SPARE_BYTES_MAX 131072

_Static_assert(NICAM_HANDLERS == NICAM_HANDLER_SLOTS, "each handler has a route");

__thread bool nicam_in_handler;

/* A message of several fragments. A sender has one at a time on each kind of ring. */
struct nicam_assembly {
	LIST_ENTRY(nicam_assembly) link;
	u32 peer;
	u32 total, room;
	u8 data[] __attribute__((aligned(8)));
};

int nicam_mail_check_index(struct nicam_core *core, int index)
{
	int error = nicam_check_handler(&core->port, index);

	if (!error && nicam_load(&core->mail.bindings[index].handler))
		return nicam_report(&core->port, -EEXIST, "handler %d is set already", index);
	return error;
}

void nicam_mail_listen(struct nicam_core *core)
{
	if (!nicam_swap(&core->mail.has_background, true))
		nicam_node_prod(&core->port, core->port.node.index);
}

int nicam_handler_set(struct nicam_port *port, int index, nicam_handler handler, void *context,
		      unsigned int flags)
{
	struct nicam_mail *mail = &nicam_core_of(port)->mail;
	u8 ring = flags & NICAM_BACKGROUND ? NICAM_RING_BACKGROUND : NICAM_RING_CALLER;
	int error;

	if (!handler || (flags & ~NICAM_BACKGROUND))
		return nicam_report(port, -EINVAL, "a handler needs a function, and known flags");
	nicam_lock(port);
	error = nicam_mail_check_index(nicam_core_of(port), index);
	if (!error) {
		mail->bindings[index].context = context;
		nicam_release(&mail->bindings[index].handler, handler);
		nicam_store(&port->mapped->inbox.route[index], ring);
		nicam_store(&port->node.own->inbox.route[index], ring);
		port->events |= NICAM_EVENT_MESSAGE(NICAM_RING_CALLER);
	}
	nicam_unlock(port);
	if (!error && ring == NICAM_RING_BACKGROUND)
		nicam_mail_listen(nicam_core_of(port));
	return error;
}

static int answer(struct nicam_delivery *delivery, const void *data, size_t length, int error)
{
	struct nicam_port *port = delivery->message.port;
	struct nicam_transfer transfer = { .code = NICAM_OP_MESSAGE,
					   .detail = error,
					   .borrowed = true,
					   .token = delivery->token,
					   .from = data,
					   .length = length };

	delivery->token = 0;
	nicam_lock(port);
	error = nicam_outbox_submit(port, delivery->message.source, NICAM_LANE_REPLY, &transfer, 1,
				    false);
	nicam_leave(nicam_core_of(port));
	return error;
}

int nicam_reply(struct nicam_message *message, const void *data, size_t length)
{
	struct nicam_delivery *delivery = container_of(message, struct nicam_delivery, message);

	if (!delivery->token)
		return nicam_report(message->port, -EINVAL,
				    "only a call can be answered, and only once");
	return nicam_mail_check_data(message->port, data, length) ?:
								    answer(delivery, data, length, 0);
}

void nicam_mail_refuse(struct nicam_delivery *delivery, int error)
{
	struct nicam_port *port = delivery->message.port;

	if (delivery->token) {
		answer(delivery, NULL, 0, -error);
		return;
	}
	nicam_lock(port);
	nicam_port_fail(port, error);
	nicam_unlock(port);
}

static void deliver(struct nicam_core *core, const struct nicam_record *record, const void *data,
		    int error)
{
	const struct nicam_binding *binding = &core->mail.bindings[record->handler];
	struct nicam_delivery delivery = { { &core->port, (int)record->peer, data, record->total },
					   record->token,
					   record->handler,
					   record->kind == NICAM_RECORD_PASSED_UP };
	bool nested = nicam_in_handler;

	if (error) {
		nicam_mail_refuse(&delivery, error);
		return;
	}
	nicam_in_handler = true;
	binding->handler(&delivery.message, binding->context);
	nicam_in_handler = nested;
	if (delivery.token)
		answer(&delivery, NULL, 0, 0);
}

static struct nicam_assembly *new_assembly(struct nicam_reader *reader, u32 total)
{
	struct nicam_assembly *assembly = reader->spare;

	if (assembly && assembly->room >= total) {
		reader->spare = NULL;
		return assembly;
	}
	assembly = total <= NICAM_MESSAGE_MAX ? malloc(sizeof(*assembly) + total) : NULL;
	if (assembly)
		assembly->room = total;
	return assembly;
}

static void free_assembly(struct nicam_reader *reader, struct nicam_assembly *assembly)
{
	if (assembly->room > SPARE_BYTES_MAX) {
		free(assembly);
		return;
	}
	free(reader->spare);
	reader->spare = assembly;
}

static struct nicam_assembly *find_assembly(struct nicam_core *core, struct nicam_reader *reader,
					    const struct nicam_record *record)
{
	struct nicam_assembly *assembly;

	LIST_FOREACH(assembly, &reader->assemblies, link) {
		if (assembly->peer == record->peer)
			return assembly;
	}
	if (record->offset)
		return NULL;
	assembly = new_assembly(reader, record->total);
	if (!assembly) {
		deliver(core, record, NULL,
			nicam_report(&core->port, -ENOMEM, "no memory for a message of %u bytes",
				     record->total));
		return NULL;
	}
	assembly->peer = record->peer;
	assembly->total = record->total;
	LIST_INSERT_HEAD(&reader->assemblies, assembly, link);
	return assembly;
}

static void assemble(struct nicam_core *core, struct nicam_reader *reader,
		     const struct nicam_record *record)
{
	struct nicam_assembly *assembly = find_assembly(core, reader, record);
	u64 end = (u64)record->offset + record->length;

	if (!assembly || record->total != assembly->total || end > assembly->total)
		return;
	memcpy(&assembly->data[record->offset], record + 1, record->length);
	if (end < assembly->total)
		return;
	LIST_REMOVE(assembly, link);
	deliver(core, record, assembly->data, 0);
	free_assembly(reader, assembly);
}

/* A rank may well send before its target has got round to nicam_handler_set(). */
static bool give_up_on_handler(struct nicam_core *core, const struct nicam_record *record)
{
	struct nicam_binding *binding = &core->mail.bindings[record->handler];
	struct nicam_port *port = &core->port;
	u64 now = nicam_now();

	if (!binding->missed_since)
		nicam_store(&binding->missed_since, now);
	if (now - binding->missed_since < port->settings.timeout)
		return false;
	if (!record->offset)
		deliver(core, record, NULL,
			nicam_report(port, -ENOENT, "%s %u sent to handler %u, which was never set",
				     nicam_peer_word(port), record->peer, record->handler));
	return true;
}

/*
 * If the library runs a NIC handler for other nodes too, their messages count as
 * applied while still in the ring. A neighbour's, sent after a barrier, must not pass them.
 */
static bool would_overtake(struct nicam_port *port, struct nicam_reader *reader,
			   const struct nicam_record *record)
{
	struct nicam_ring *ring = &port->mapped->inbox.rings[NICAM_RING_BACKGROUND];

	if (likely(!port->nics[record->handler].handler) ||
	    port->mapped->nic[record->handler].runs_here ||
	    port->entries[record->peer].neighbour == NICAM_REMOTE)
		return false;
	reader->overdue = reader->overdue ?: nicam_load(&ring->tail);
	if (ring->head < reader->overdue)
		return true;
	reader->overdue = 0;
	return false;
}

/* False if the record must stay where it is. */
static bool take_request(struct nicam_core *core, struct nicam_reader *reader,
			 const struct nicam_record *record)
{
	bool system = record->kind == NICAM_RECORD_SYSTEM;

	if (!system && unlikely(!nicam_acquire(&core->mail.bindings[record->handler].handler)))
		return give_up_on_handler(core, record);
	if ((system || record->token) &&
	    nicam_load(&core->port.outbox.copied_bytes) > COPIED_BYTES_MAX)
		return false;
	if (system) {
		nicam_lock(&core->port);
		nicam_system_serve(&core->port, record);
		nicam_leave(core);
		return true;
	}
	if (would_overtake(&core->port, reader, record))
		return false;
	if (record->length == record->total)
		deliver(core, record, record + 1, 0);
	else
		assemble(core, reader, record);
	return true;
}

static void take_reply(struct nicam_core *core, const struct nicam_record *record)
{
	nicam_lock(&core->port);
	if (record->kind == NICAM_RECORD_SYSTEM)
		nicam_system_answer(&core->port, record);
	else if (record->handler >= NICAM_BULK_ASK)
		nicam_bulks_take(core, record);
	else
		nicam_calls_answer(core, record);
	nicam_step_aside(core);
}

static bool read_ring(struct nicam_core *core, u32 kind, struct nicam_ring *ring)
{
	struct nicam_reader *reader = &core->mail.readers[kind];
	struct nicam_record *record;
	u32 taken = 0;

	if (likely(!nicam_ring_peek(ring)) || nicam_swap(&reader->busy, 1))
		return false;
	while (taken < BATCH && (record = nicam_ring_peek(ring))) {
		if (kind == NICAM_RING_REPLY)
			take_reply(core, record);
		else if (!take_request(core, reader, record))
			break;
		nicam_ring_pop(ring, record);
		taken++;
	}
	/* Also orders the handlers' stores before the look for sleepers. */
	nicam_swap(&reader->busy, 0);
	return taken;
}

bool nicam_mail_run(struct nicam_core *core, bool caller)
{
	struct nicam_port *port = &core->port;
	bool taken = false;

	for (u32 kind = caller ? NICAM_RING_CALLER : NICAM_RING_BACKGROUND; kind < NICAM_RINGS;
	     kind++) {
		taken |= read_ring(core, kind, &port->node.own->inbox.rings[kind]);
		if (port->networked)
			taken |= read_ring(core, kind, &port->mapped->inbox.rings[kind]);
	}
	if (!taken)
		return false;
	/* A handler may have brought about what another thread waits for. */
	nicam_node_wake(port, port->node.index, NICAM_EVENT_MEMORY);
	nicam_end_burst(core);
	return true;
}

struct drain {
	struct nicam_ring *rings[2 * NICAM_RING_REPLY];
	u64 ends[2 * NICAM_RING_REPLY];
};

/* Another thread may be the one that runs the handlers. An unset one is not waited for. */
static bool is_drained(struct nicam_core *core, void *argument)
{
	struct drain *drain = argument;

	for (size_t i = 0; i < ARRAY_SIZE(drain->rings); i++) {
		struct nicam_ring *ring = drain->rings[i];
		u64 head = nicam_acquire(&ring->head);
		struct nicam_record *next = nicam_ring_record(ring, head);

		if (head >= drain->ends[i])
			continue;
		if (!nicam_acquire(&next->size) || nicam_load(&next->kind) == NICAM_RECORD_SYSTEM ||
		    nicam_load(&core->mail.bindings[nicam_acquire(&next->handler)].handler) ||
		    nicam_load(&ring->head) != head)
			return false;
	}
	return true;
}

void nicam_mail_drain(struct nicam_core *core)
{
	struct drain drain;

	for (size_t i = 0; i < ARRAY_SIZE(drain.rings); i++) {
		struct nicam_inbox *inbox =
			i % 2 ? &core->port.mapped->inbox : &core->port.node.own->inbox;

		drain.rings[i] = &inbox->rings[i / 2];
		drain.ends[i] = nicam_load(&drain.rings[i]->tail);
	}
	if (!is_drained(core, &drain))
		nicam_await(core, is_drained, &drain, true);
}

static bool has_mail(struct nicam_port *port, u32 first_kind)
{
	for (u32 kind = first_kind; kind < NICAM_RINGS; kind++) {
		if (nicam_ring_peek(&port->node.own->inbox.rings[kind]) ||
		    (port->networked && nicam_ring_peek(&port->mapped->inbox.rings[kind])))
			return true;
	}
	return false;
}

bool nicam_mail_has_arrived(struct nicam_core *core)
{
	return has_mail(&core->port, NICAM_RING_CALLER);
}

bool nicam_mail_is_waiting(struct nicam_core *core)
{
	return has_mail(&core->port, NICAM_RING_BACKGROUND);
}

void nicam_mail_stop(struct nicam_core *core)
{
	for (u32 kind = 0; kind < NICAM_RINGS; kind++) {
		struct nicam_assembly *assembly = LIST_FIRST(&core->mail.readers[kind].assemblies);

		while (assembly) {
			struct nicam_assembly *next = LIST_NEXT(assembly, link);

			free(assembly);
			assembly = next;
		}
		free(core->mail.readers[kind].spare);
	}
}
