// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sending messages, and pairing calls with their replies. */
#include <string.h>

#include "issue.h"

static int check_message(struct nicam_port *port, int rank, int handler,
			 struct nicam_transfer *transfer)
{
	int error = nicam_issue_check(port, rank, transfer->request) ?:
			    nicam_check_handler(port, handler);

	error = error ?: nicam_mail_check_data(port, transfer->from, transfer->length);
	if (error || likely(!port->nics[handler].handler))
		return error;
	/* The target has it too, since every rank sets a NIC handler. */
	if (port->entries[rank].neighbour == NICAM_REMOTE)
		transfer->code = NICAM_OP_NIC;
	return nicam_mail_check_nic(port, transfer->length);
}

int nicam_mail_check_nic(struct nicam_port *port, size_t length)
{
	if (length <= NICAM_NIC_DATA_MAX)
		return 0;
	return nicam_report(port, -EMSGSIZE,
			    "a NIC handler takes %d bytes, and this message has %zu",
			    NICAM_NIC_DATA_MAX, length);
}

int nicam_mail_check_data(struct nicam_port *port, const void *data, size_t length)
{
	if (unlikely(length > NICAM_MESSAGE_MAX))
		return nicam_report(port, -EMSGSIZE,
				    "a message may have %zu bytes, and this one has %zu; use a put",
				    NICAM_MESSAGE_MAX, length);
	return nicam_check_buffer(port, data, length);
}

static struct nicam_transfer message_transfer(int handler, const void *data, size_t length,
					      struct nicam_request *request)
{
	return (struct nicam_transfer){ .code = NICAM_OP_MESSAGE,
					.detail = handler,
					.from = data,
					.length = length,
					.request = request };
}

static inline __attribute__((always_inline)) bool send_quickly(struct nicam_port *port, int rank,
							       int handler, const void *data,
							       size_t length)
{
	struct nicam_op op = {
		.code = NICAM_OP_MESSAGE, .detail = handler, .length = length, .total = length
	};

	return length <= NICAM_FRAME_MIN / 2 && data && (u32)handler < NICAM_HANDLERS &&
	       !port->nics[handler].handler && nicam_join_burst(port, rank, op, data);
}

static inline int start_send(struct nicam_port *port, int rank, int handler, const void *data,
			     size_t length, struct nicam_request *request, bool borrowed)
{
	struct nicam_transfer transfer = message_transfer(handler, data, length, request);
	int error;

	transfer.borrowed = borrowed;
	error = check_message(port, rank, handler, &transfer) ?:
			nicam_issue(port, rank, &transfer, 1, false);
	if (!error && port->nics[handler].handler &&
	    port->entries[rank].neighbour != NICAM_REMOTE) {
		nicam_store(&port->node.neighbours[port->entries[rank].neighbour].owes_runs, true);
		nicam_release(&port->node.owed_runs, true);
	}
	return error;
}

int nicam_send(struct nicam_port *port, int rank, int handler, const void *data, size_t length)
{
	struct nicam_request request;

	if (likely(!nicam_in_handler) && send_quickly(port, rank, handler, data, length))
		return 0;
	return nicam_issue_and_wait(port, &request,
				    start_send(port, rank, handler, data, length, &request, false));
}

int nicam_send_nb(struct nicam_port *port, int rank, int handler, const void *data, size_t length,
		  struct nicam_request *request)
{
	if (!send_quickly(port, rank, handler, data, length))
		return nicam_issue_result(
			port, request,
			start_send(port, rank, handler, data, length, request, false));
	if (request)
		*request = (struct nicam_request){};
	return 0;
}

int nicam_send_copy(struct nicam_port *port, int rank, int handler, const void *data, size_t length)
{
	if (send_quickly(port, rank, handler, data, length))
		return 0;
	return start_send(port, rank, handler, data, length, NULL, true);
}

static bool has_free_call(struct nicam_core *core, void *argument)
{
	return nicam_load(&core->mail.call_count) < NICAM_CALLS;
}

/* Returns with the port locked. */
static struct nicam_call *take_call(struct nicam_core *core, int rank)
{
	struct nicam_mail *mail = &core->mail;
	struct nicam_call *call;

	nicam_issue_lock(core, rank);
	while (unlikely(!has_free_call(core, NULL))) {
		nicam_leave(core);
		nicam_await(core, has_free_call, NULL, false);
		nicam_lock(&core->port);
	}
	call = mail->free_calls ?: &mail->calls[mail->calls_used++];
	mail->free_calls = call->next_free;
	if (!mail->call_count)
		mail->keepalive_at = 0;
	nicam_store(&mail->call_count, mail->call_count + 1);

	/* The serial keeps a late reply to a failed call from the entry's next user. */
	mail->call_serial = mail->call_serial % (UINT32_MAX / NICAM_CALLS) + 1;
	call->token = mail->call_serial * NICAM_CALLS + (u32)(call - mail->calls);
	call->peer = rank;
	return call;
}

static void end_call(struct nicam_core *core, struct nicam_call *call, int status)
{
	struct nicam_mail *mail = &core->mail;

	nicam_request_release(call->request, status);
	call->token = 0;
	call->next_free = mail->free_calls;
	mail->free_calls = call;
	nicam_store(&mail->call_count, mail->call_count - 1);
	core->port.events |= NICAM_EVENT_SENT;
}

static int start_call(struct nicam_port *port, int rank, int handler,
		      struct nicam_transfer *transfer, size_t room, bool urgent)
{
	struct nicam_core *core = nicam_core_of(port);
	int error = check_message(port, rank, handler, transfer) ?: nicam_check_caller(port);
	struct nicam_call *call;

	if (error)
		return error;
	if (!transfer->request || (!transfer->to && room))
		return nicam_report(port, -EINVAL,
				    "a call needs a request, and a place for its reply");
	call = take_call(core, rank);
	call->reply = transfer->to;
	call->room = room;
	call->request = transfer->request;
	nicam_request_hold(call->request);
	transfer->token = call->token;
	transfer->room = room;
	error = nicam_outbox_submit(port, rank, NICAM_LANE_REQUEST, transfer, 1, urgent);
	if (error)
		end_call(core, call, error);
	nicam_leave(core);
	return error;
}

int nicam_call(struct nicam_port *port, int rank, int handler, const void *data, size_t length,
	       void *reply, size_t room)
{
	struct nicam_request request;
	struct nicam_transfer transfer = message_transfer(handler, data, length, &request);

	transfer.to = reply;
	return nicam_issue_and_wait(port, &request, start_call(port, rank, handler, &transfer, room, true)) ?:
		       (int)request.length;
}

int nicam_call_nb(struct nicam_port *port, int rank, int handler, const void *data, size_t length,
		  void *reply, size_t room, struct nicam_request *request)
{
	struct nicam_transfer transfer = message_transfer(handler, data, length, request);

	transfer.to = reply;
	return nicam_issue_result(port, request,
				  start_call(port, rank, handler, &transfer, room, false));
}

static struct nicam_call *find_call(struct nicam_core *core, u32 token)
{
	struct nicam_call *call = &core->mail.calls[token % NICAM_CALLS];

	return token && call->token == token ? call : NULL;
}

static void take_reply(struct nicam_call *call, size_t offset, const void *bytes, size_t length)
{
	if (offset < call->room)
		memcpy(call->reply + offset, bytes, nicam_min(length, call->room - offset));
}

static void end_reply(struct nicam_core *core, struct nicam_call *call, u32 total, int error)
{
	struct nicam_port *port = &core->port;

	if (error)
		nicam_say(port, "%s %u could not take the call: %s", nicam_peer_word(port),
			  call->peer, strerror(-error));
	else if (total > call->room)
		error = nicam_report(port, -EMSGSIZE,
				     "the reply has %u bytes, and room for only %zu", total,
				     call->room);
	call->request->length = total;
	end_call(core, call, error);
}

void nicam_calls_answer(struct nicam_core *core, const struct nicam_record *record)
{
	struct nicam_call *call = find_call(core, record->token);

	if (!call || call->peer != record->peer)
		return;
	take_reply(call, record->offset, record + 1, record->length);
	if ((u64)record->offset + record->length >= record->total)
		end_reply(core, call, record->total, -record->handler);
}

void nicam_calls_answer_nic(struct nicam_port *port, u32 token, const u64 *results, u32 length)
{
	struct nicam_call *call = find_call(nicam_core_of(port), token);

	if (!call || results[0] == NICAM_RESULT_LATER)
		return;
	take_reply(call, 0, results + 1, nicam_min(results[0], length - sizeof(*results)));
	end_reply(nicam_core_of(port), call, results[0], 0);
}

void nicam_calls_watch(struct nicam_core *core, u64 now)
{
	struct nicam_mail *mail = &core->mail;
	struct nicam_port *port = &core->port;

	if (!mail->keepalive_at)
		mail->keepalive_at = now + NICAM_KEEPALIVE;
	if (now < mail->keepalive_at && mail->lost_peers_seen == port->lost_peers)
		return;
	mail->keepalive_at = now + NICAM_KEEPALIVE;
	mail->lost_peers_seen = port->lost_peers;

	for (struct nicam_call *call = mail->calls; call < &mail->calls[mail->calls_used]; call++) {
		if (call->token && port->entries[call->peer].conn->error)
			end_call(core, call, port->entries[call->peer].conn->error);
		else if (call->token)
			nicam_outbox_ping(port, call->peer,
					  (struct nicam_transfer){ .code = NICAM_OP_END });
	}
}

u64 nicam_calls_deadline(struct nicam_core *core)
{
	return core->mail.call_count ? core->mail.keepalive_at : NICAM_NEVER;
}
