// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Channels between nodes. A sender announces its message, with the data if that is short, and a
 * receiver announces that it is committed. Each goes on when it has the other's word, so the two
 * cross on the wire, and a rendezvous takes one trip, not a round trip. A long message's data
 * goes as a tagged message, straight between the two buffers.
 */
#include <nicam/msg.h>
#include <stdlib.h>
#include <string.h>

#include "../csp/worker.h"
#include "remote.h"
#include "tenure.h"

#define HANDLER (NICAM_WIRING_MAILBOX + 1)
#define SHORT_MAX 8192

/* A word's kind is its author's role, as an enum nicam_end, or this. */
#define EXITED 2

struct word {
	u32 kind;
	int handle; /* The reader's own. */
	u64 length;
};

static struct {
	struct nicam_port *port;
	struct nicam_mailbox *box;
	const struct nicam_ends *ends;
} job;

/* Completes our party with the other's word. */
static void conclude(const struct nicam_vchan_end *end, enum nicam_end role,
		     struct nicam_party *party, const void *data, size_t length)
{
	if (role == NICAM_RECEIVING && length != party->length)
		nicam_channel_mismatch(&end->channel, length, party->length);
	if (length != party->length)
		nicam_channel_mismatch(&end->channel, party->length, length);
	if (data)
		memcpy(party->data, data, length);
	party->process = NULL;
}

static void take_word(struct nicam_vchan_end *end, const struct word *word, const void *data)
{
	enum nicam_end role = word->kind == NICAM_SENDING ? NICAM_RECEIVING : NICAM_SENDING;
	struct nicam_meeting *meeting = &end->meetings[role];
	struct nicam_party *party;

	nicam_spin_lock(&end->channel.lock);
	party = meeting->party;
	meeting->party = NULL;
	if (party) {
		struct nicam_process *process = party->process;

		nicam_spin_unlock(&end->channel.lock);
		conclude(end, role, party, data, word->length);
		nicam_ready(process);
		return;
	}
	meeting->has_come = true;
	meeting->length = word->length;
	meeting->data = data ? malloc(word->length) : NULL;
	if (data && !meeting->data)
		nicam_fail("no memory for a message on handle %d", end->wire.handle);
	if (data)
		memcpy(meeting->data, data, word->length);
	if (role == NICAM_RECEIVING) {
		nicam_store(&end->channel.is_offered, true);
		nicam_channel_alert(&end->channel);
	}
	nicam_spin_unlock(&end->channel.lock);
}

/* Those that wait for this end can now be part of a deadlock. */
static void take_exit(struct nicam_vchan_end *end)
{
	nicam_spin_lock(&end->channel.lock);
	end->channel.is_outside = false;
	nicam_channel_alert(&end->channel);
	for (int role = 0; role < 2; role++) {
		if (end->meetings[role].party)
			nicam_ready(end->meetings[role].party->process);
		end->meetings[role].party = NULL;
	}
	nicam_spin_unlock(&end->channel.lock);
}

static void handle(struct nicam_message *message, void *context)
{
	const struct word *word = message->data;
	struct nicam_vchan_end *end =
		message->length < sizeof(*word) ? NULL : nicam_end_find(job.ends, word->handle);

	if (!end || end->wire.rank_there != message->source)
		nicam_fail("rank %d was wired from another file", message->source);
	if (word->kind == EXITED)
		take_exit(end);
	else
		take_word(end, word, message->length > sizeof(*word) ? word + 1 : NULL);
}

static int announce(const struct nicam_wire *wire, u32 kind, const void *data, size_t length)
{
	size_t carried = kind == NICAM_SENDING && length <= SHORT_MAX ? length : 0;
	struct {
		struct word word;
		char data[SHORT_MAX];
	} message;

	message.word = (struct word){ kind, wire->handle_there, length };
	if (carried)
		memcpy(message.data, data, carried);
	return nicam_send_copy(job.port, wire->rank_there, HANDLER, &message,
			       sizeof(message.word) + carried);
}

struct transfer {
	struct nicam_msg_request request;
	struct nicam_process *process;
	u32 arrivals; /* Of the process and the completion. The second makes the process go on. */
};

static void end_transfer(struct nicam_msg_request *request)
{
	struct transfer *transfer = (struct transfer *)request;

	if (__atomic_fetch_add(&transfer->arrivals, 1, __ATOMIC_ACQ_REL))
		nicam_ready(transfer->process);
}

static int start_transfer(const struct nicam_wire *wire, enum nicam_end role,
			  const struct nicam_party *party, struct transfer *transfer)
{
	struct nicam_envelope envelope = { .rank = wire->rank_there, .tag = wire->handle_there };
	struct nicam_match match = { wire->rank_there, wire->handle, 0 };

	transfer->process = nicam_self();
	transfer->arrivals = 0;
	if (role == NICAM_SENDING)
		return nicam_msg_send_nb(job.box, &envelope, party->data, party->length,
					 &transfer->request, end_transfer);
	return nicam_msg_receive_nb(job.box, match, party->data, party->length, &transfer->request,
				    end_transfer);
}

static void finish_transfer(const struct nicam_wire *wire, struct transfer *transfer)
{
	if (!__atomic_fetch_add(&transfer->arrivals, 1, __ATOMIC_ACQ_REL))
		nicam_block_outside();
	if (transfer->request.status.error)
		nicam_fail("a message on handle %d has failed: %s", wire->handle,
			   strerror(-transfer->request.status.error));
}

/*
 * Returns whether the party must wait. It comes before our own word, which lets the other node
 * go on to its next message: so there is never more than one word to keep.
 */
static bool arrive(struct nicam_vchan_end *end, enum nicam_end role, struct nicam_party *party)
{
	struct nicam_meeting *meeting = &end->meetings[role];
	bool waits;

	nicam_spin_lock(&end->channel.lock);
	waits = !meeting->has_come && end->channel.is_outside;
	if (waits)
		meeting->party = party;
	if (meeting->has_come) {
		conclude(end, role, party, meeting->data, meeting->length);
		free(meeting->data);
		meeting->has_come = false;
		if (role == NICAM_RECEIVING)
			nicam_store(&end->channel.is_offered, false);
	}
	nicam_spin_unlock(&end->channel.lock);
	return waits;
}

static void meet(struct nicam_vchan_end *end, enum nicam_end role, void *data, size_t length)
{
	struct nicam_party party = { nicam_self(), data, length, NULL };
	struct transfer transfer;
	bool waits;
	int error;

	nicam_turn_take(&end->meetings[role].turn, &end->channel.lock);
	while (!nicam_tenure_enter())
		nicam_block_outside();
	waits = arrive(end, role, &party);
	/* As in a handler, no send waits for room. The number of ends bounds the backlog. */
	nicam_forbid_waits(true);
	error = announce(&end->wire, role, data, length);
	if (!error && length > SHORT_MAX)
		error = start_transfer(&end->wire, role, &party, &transfer);
	nicam_forbid_waits(false);
	nicam_tenure_leave(error);
	if (waits)
		nicam_block_outside();
	if (party.process) {
		char reason[160] = "a node that has exited, on ";
		size_t used = strlen(reason);

		nicam_end_describe(&end->channel, reason + used, sizeof(reason) - used);
		nicam_block(reason);
	}
	if (length > SHORT_MAX)
		finish_transfer(&end->wire, &transfer);
	nicam_turn_pass(&end->meetings[role].turn, &end->channel.lock);
}

static void send_away(struct channel *channel, const void *data, size_t length)
{
	meet(nicam_end_of(channel), NICAM_SENDING, (void *)data, length);
}

static void receive_from_away(struct channel *channel, void *buffer, size_t length)
{
	meet(nicam_end_of(channel), NICAM_RECEIVING, buffer, length);
}

const struct nicam_channel_kind nicam_remote_kind = { send_away, receive_from_away,
						      nicam_end_describe };

static int announce_exit(void)
{
	int error = 0;

	for (size_t i = 0; i < job.ends->count && !error; i++) {
		if (!job.ends->all[i].other)
			error = announce(&job.ends->all[i].wire, EXITED, NULL, 0);
	}
	return error;
}

static void describe_ends(struct nicam_inquiry *inquiry, void *unused)
{
	for (struct nicam_vchan_end *end = job.ends->all; end < job.ends->all + job.ends->count;
	     end++) {
		nicam_spin_lock(&end->channel.lock);
		for (int role = 0; role < 2; role++) {
			if (end->meetings[role].party)
				nicam_inquiry_add(inquiry, "waits on handle %d for rank %d to %s",
						  end->wire.handle, end->wire.rank_there,
						  role == NICAM_SENDING ? "receive" : "send");
		}
		nicam_spin_unlock(&end->channel.lock);
	}
}

void nicam_remote_join(const struct nicam_ends *ends)
{
	job.ends = ends;
	if (nicam_init(&job.port) ||
	    nicam_handler_set(job.port, HANDLER, handle, NULL, NICAM_BACKGROUND) ||
	    nicam_mailbox_open(job.port, NICAM_WIRING_MAILBOX, &job.box) ||
	    nicam_at_inquiry(job.port, describe_ends, NULL) ||
	    nicam_tenure_start(job.port, announce_exit))
		nicam_fail("cannot join the job");
}
