// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "mail.h"

/* The board has no program for this one, so the firmware hands its messages to the library. */
#define UNLOADED_HANDLER (SIM_NIC_HANDLER + 1)

struct sim_letter {
	struct sim_letter *next;
	struct nicam_record record;
	u64 stamp; /* What must have landed before it can be read. */
	u8 bytes[];
};

/* What a NIC handler is sent. Random bytes follow. */
struct order {
	u64 number; /* Among the sender's runs. */
	u8 hot[SIM_HOT_BYTES]; /* The region's start, with all before this applied and no more. */
	u32 reply_words;
	u16 count;
	u16 passes_up;
};

static u8 handler_for(u32 ring, u8 handler)
{
	return handler + (ring == NICAM_RING_BACKGROUND ? SIM_HANDLER_BACKGROUND : 0);
}

static u32 random_ring(void)
{
	return sim_chance(0.2) ? NICAM_RING_BACKGROUND : NICAM_RING_CALLER;
}

static void expect_letter(struct sim_flow *flow, u32 ring, u8 kind, const struct nicam_op *op,
			  const void *bytes)
{
	struct sim_letter *letter = sim_allocate(sizeof(*letter) + op->length);

	letter->record = (struct nicam_record){
		.token = op->token,
		.total = op->code == NICAM_OP_NIC ? op->length : op->total,
		.offset = op->code == NICAM_OP_NIC ? 0 : op->offset,
		.length = op->length,
		.handler = op->detail,
		.kind = kind,
	};
	/* The reply lane is in no order with the puts. */
	letter->stamp = ring == NICAM_RING_REPLY ? 0 : *(u64 *)&flow->shadow[SIM_STAMP];
	memcpy(letter->bytes, bytes, op->length);
	*(flow->letters[ring] ? &flow->last_letter[ring]->next : &flow->letters[ring]) = letter;
	flow->last_letter[ring] = letter;
	sim_flow_owe(flow, 1);
}

static bool send_letter(struct sim_flow *flow, u32 ring, const struct nicam_op *op)
{
	u32 lane = ring == NICAM_RING_REPLY ? NICAM_LANE_REPLY : NICAM_LANE_REQUEST;
	u8 bytes[NICAM_FRAME_MAX];

	sim_randomize(bytes, op->length);
	if (!sim_operation(sim_flow_sender(flow), flow->to, lane, op, bytes, NULL))
		return false;
	expect_letter(flow, ring,
		      op->code == NICAM_OP_SYSTEM ? NICAM_RECORD_SYSTEM : NICAM_RECORD_MESSAGE, op,
		      bytes);
	return true;
}

/* A token asks for a reply. */
static bool send_whole(struct sim_flow *flow, u32 ring, u8 code, u32 token)
{
	struct nicam_op op = { .code = code, .token = token };

	/* A system message goes to the background ring, whatever this handler's route is. */
	op.detail = code == NICAM_OP_SYSTEM ? 0 : handler_for(ring, 0);
	op.length = sim_chance(0.02) ? 0 : sim_flow_length(flow);
	op.total = op.length;
	return send_letter(flow, ring, &op);
}

/* A later fragment names any handler, as if the route had changed since the first. */
bool sim_issue_fragment(struct sim_flow *flow)
{
	u32 left = flow->message_total - flow->message_sent, length = sim_flow_length(flow);
	struct nicam_op op = {
		.code = NICAM_OP_MESSAGE,
		.detail = handler_for(flow->message_sent ? random_ring() : flow->message_ring, 0),
		.length = length < left ? length : left,
		.offset = flow->message_sent,
		.total = flow->message_total,
	};

	if (!send_letter(flow, flow->message_ring, &op))
		return false;
	flow->message_sent += op.length;
	return true;
}

bool sim_issue_message(struct sim_flow *flow)
{
	if (sim_chance(0.9))
		return send_whole(flow, random_ring(), NICAM_OP_MESSAGE, 0);
	flow->message_ring = random_ring();
	flow->message_total = 1 + sim_below(3 * sim_rank_payload(sim_flow_sender(flow)));
	flow->message_sent = 0;
	return true;
}

bool sim_issue_request(struct sim_flow *flow)
{
	return send_whole(flow, NICAM_RING_CALLER, NICAM_OP_MESSAGE, sim_random() | 1);
}

bool sim_issue_system(struct sim_flow *flow)
{
	return send_whole(flow, NICAM_RING_BACKGROUND, NICAM_OP_SYSTEM, sim_random() | 1);
}

static u64 reply_word(const struct order *order, u32 word)
{
	return word < order->reply_words ? sim_hash(order->number << 8 | word) : 0;
}

static void run_handler(struct nicam_port *port, u32 handler, struct nicam_nic_message *message)
{
	struct sim_mix *mix = ((struct sim_rank *)port->rank)->program;
	struct sim_flow *flow =
		sim_flow_between(mix, port->peers[message->source]->port->node, port->node);
	struct order order;

	if (sim_chance(mix->node[port->node].reluctance))
		return;
	memcpy(&order, message->data, sizeof(order));
	sim_check(handler % SIM_HANDLER_BACKGROUND == SIM_NIC_HANDLER);
	sim_check(order.number == flow->runs_seen++);
	sim_check(!memcmp(order.hot, sim_flow_region(flow), sizeof(order.hot)));
	for (u32 i = message->length; i < sizeof(message->data); i++)
		sim_check(!((u8 *)message->data)[i]);
	for (u32 i = 0; i < order.reply_words; i++)
		message->reply[i] = reply_word(&order, i);
	message->reply_length = order.reply_words * sizeof(u64);
	message->count = order.count;
	message->outcome = 1 + (order.passes_up ? NICAM_NIC_PASS_UP : NICAM_NIC_DONE);
	sim_flow_owe(flow, -1);
}

static struct sim_expectation *expect_reply(struct sim_flow *flow, const struct order *order,
					    bool later)
{
	u32 room = sim_below(sim_chance(0.8) ? 3 : NICAM_NIC_REPLY_MAX / 8 + 1);
	u64 words[1 + NICAM_NIC_REPLY_MAX / 8];
	struct sim_expectation *expectation;

	words[0] = later ? NICAM_RESULT_LATER : order->reply_words * sizeof(u64);
	for (u32 i = 0; i < room; i++)
		words[1 + i] = reply_word(order, i);
	expectation = sim_expect(flow, words, (1 + room) * sizeof(u64), sim_check_result);
	expectation->fetch.length = expectation->checked;
	if (later)
		expectation->checked = sizeof(u64);
	return expectation;
}

bool sim_issue_nic(struct sim_flow *flow)
{
	struct order order = { .number = flow->runs_issued };
	bool runs = sim_chance(0.8), later, issued;
	struct nicam_op op = { .code = NICAM_OP_NIC };
	struct sim_expectation *reply = NULL;
	u8 bytes[NICAM_NIC_DATA_MAX];
	u32 ring = random_ring();

	order.reply_words = sim_below(NICAM_NIC_REPLY_MAX / 8 + 1);
	order.count = sim_below(3);
	order.passes_up = sim_chance(0.3);
	later = !runs || order.passes_up;
	memcpy(order.hot, flow->shadow, sizeof(order.hot));
	op.detail = handler_for(ring, runs ? SIM_NIC_HANDLER : UNLOADED_HANDLER);
	op.length = sizeof(order) + sim_below(sizeof(bytes) - sizeof(order) + 1);
	sim_randomize(bytes, op.length);
	memcpy(bytes, &order, sizeof(order));
	if (sim_chance(0.6)) {
		op.token = sim_random() | 1;
		reply = expect_reply(flow, &order, later);
	}
	issued = sim_nic(sim_flow_sender(flow), flow->to, &op, bytes, reply ? &reply->fetch : NULL);
	if (!(reply ? sim_await(reply, issued) : issued))
		return false;
	if (later)
		expect_letter(flow, ring, runs ? NICAM_RECORD_PASSED_UP : NICAM_RECORD_MESSAGE, &op,
			      bytes);
	if (runs) {
		flow->runs_issued++;
		flow->mix->node[flow->to].handler_counts += order.count;
		sim_flow_owe(flow, 1);
	}
	return true;
}

static void take_letter(struct sim_flow *flow, u32 ring, const struct nicam_record *record)
{
	struct sim_letter *letter = flow->letters[ring];

	sim_check(letter);
	letter->record.size = record->size;
	letter->record.peer = record->peer;
	sim_check(!memcmp(record, &letter->record, sizeof(*record)));
	sim_check(!memcmp(record + 1, letter->bytes, record->length));
	sim_check(*(const u64 *)(sim_flow_region(flow) + SIM_STAMP) >= letter->stamp);
	flow->letters[ring] = letter->next;
	free(letter);
	sim_flow_owe(flow, -1);
}

static void resume_reading(void *port)
{
	sim_port_wake(port);
}

static bool consume(struct sim_rank *rank, u32 ring, u32 from, const struct nicam_record *record)
{
	u8 code = record->kind == NICAM_RECORD_SYSTEM ? NICAM_OP_SYSTEM : NICAM_OP_MESSAGE;
	struct sim_mix *mix = rank->program;
	u32 self = rank->port->node;
	struct sim_mix_node *node = &mix->node[self];

	if ((node->deaf && ring != NICAM_RING_REPLY) || sim_now() < node->reading_until)
		return false;
	if (record->token &&
	    !send_whole(sim_flow_between(mix, self, from), NICAM_RING_REPLY, code, 0))
		return false;
	take_letter(sim_flow_between(mix, from, self), ring, record);
	if (node->read_time) {
		node->reading_until = sim_now() + node->read_time;
		sim_after(node->read_time, resume_reading, rank->port);
	}
	return true;
}

void sim_mail_start(struct sim_rank *rank)
{
	for (u32 ring = NICAM_RING_CALLER; ring <= NICAM_RING_BACKGROUND; ring++)
		rank->port->mapped->nic[handler_for(ring, SIM_NIC_HANDLER)] =
			(struct nicam_nic_control){ .runs_here = 1,
						    .counter = SIM_DATA(SIM_HANDLERS_WORD) };
	rank->port->run_handler = run_handler;
	rank->consume = consume;
}
