// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "forge.h"

struct draft {
	u8 bytes[NICAM_FRAME_MAX + 64] __attribute__((aligned(8)));
	u32 length;
};

/* What does not fit is cut off. With no source, the bytes are zeros. */
static void append(struct draft *draft, const void *from, size_t length)
{
	size_t room = sizeof(draft->bytes) - draft->length;

	length = length < room ? length : room;
	if (from)
		memcpy(draft->bytes + draft->length, from, length);
	else
		memset(draft->bytes + draft->length, 0, length);
	draft->length += length;
}

static u64 take_address(struct input *input)
{
	static const u64 places[] = {
		SIM_DATA(0),
		SIM_DATA(65536 - 64),
		SIM_DATA(TARGET_DATA_BYTES - 16),
		SIM_ADDRESS(SIM_SEGMENT_SCHEDULE, 0),
	};

	return take_near(input, places[take_byte(input) % 4], 1);
}

static u32 usual_length(const struct nicam_op *op)
{
	static const u32 lengths[] = { 8, 1, 4, NICAM_NIC_DATA_MAX };

	if (op->code == NICAM_OP_ATOMIC)
		return (op->detail & NICAM_ATOMIC_CODE) == NICAM_WIRE_CAS ? 16 : 8;
	return lengths[op->detail >> 2 & 3];
}

static void forge_operation(struct draft *draft, u8 code, struct input *input)
{
	struct nicam_op op = { .code = code, .detail = take_byte(input), .length = sizeof(u64) };
	u64 first_word = take_near(input, 8, 1);

	if (code == NICAM_OP_PUT_STRIDED || code == NICAM_OP_GET_STRIDED) {
		op.block = take_near(input, 8, 1);
		op.blocks = take_near(input, 4, 1);
		op.length += code == NICAM_OP_PUT_STRIDED ? (u32)op.block * op.blocks : 0;
	} else {
		op.length = usual_length(&op);
		op.wanted = take_near(input, op.length, 1);
	}
	if (code == NICAM_OP_NIC) {
		op.first_ticket = take_near(input, NICAM_TICKETS - 1, 1);
		op.tickets = take_near(input, 2, 1);
	} else {
		op.address = take_address(input);
	}
	op.length = take_near(input, op.length, 1);
	append(draft, &op, sizeof(op));
	if (!op.length)
		return;
	append(draft, &first_word, sizeof(first_word));
	append(draft, NULL, nicam_pad(op.length) - sizeof(first_word));
}

static void forge_operations(struct draft *draft, struct input *input)
{
	u8 choice;

	do {
		choice = take_byte(input);
		forge_operation(draft, choice & 0xf, input);
	} while (choice & 0x80);
}

/* Only like operands are combined, so the usual recipe is that of one that has arrived. */
static u32 take_recipe(struct nicam_port *port, u32 epoch, struct input *input)
{
	struct nicam_schedule *schedule = target_schedule(port);
	u32 arrived = nicam_schedule_arrived(schedule, epoch) % (1U << NICAM_INPUTS);
	u32 choice = take_byte(input), recipe;

	recipe = NICAM_RECIPE(choice & 1, choice >> 1 & 7, choice >> 4 & 3, 0);
	if (arrived)
		recipe = nicam_schedule_round(schedule, epoch)
				 ->operands[__builtin_ctz(arrived)]
				 .recipe;
	return take_near(input, recipe, 1);
}

void forge_signal(struct nicam_port *port, struct nicam_signal *signal, struct input *input)
{
	*signal = (struct nicam_signal){};
	signal->address = take_near(input, SIM_ADDRESS(SIM_SEGMENT_SCHEDULE, 0), 8);
	signal->schedule = take_near(input, TARGET_SCHEDULE_ID, 1);
	signal->epoch = take_near(input, NICAM_FIRST_NUMBER, 1);
	signal->kind = take_near(input, NICAM_SIGNAL_VALUE, 1);
	signal->input = take_near(input, 1 + take_byte(input) % 2, 1);
	signal->interval_us = take_near(input, 0, 100);
	signal->failed = take_near(input, 0, 1);
	signal->operand.recipe = take_recipe(port, signal->epoch, input);
	take_bytes(input, signal->operand.words,
		   nicam_recipe_words(signal->operand.recipe) * sizeof(u64));
}

static struct nicam_header forge_header(struct nicam_port *port, struct sim_peer *from,
					struct input *input)
{
	struct nicam_header header = {
		.version = NICAM_WIRE_VERSION,
		.peer = from->tx.index,
		.key = port->state->key,
	};
	u32 lane;

	header.type = take_byte(input) % 8;
	header.flags = take_byte(input);
	lane = header.flags & NICAM_FLAG_LANE;
	header.seq = header.type == NICAM_FRAME_DATA ? from->rx.lanes[lane].next :
						       from->tx.lanes[lane].acked;
	header.seq = take_near(input, header.seq, 1);
	header.serial = take_near(input, from->tx.lanes[lane].serial - 1, 1);
	for (lane = 0; lane < NICAM_LANES; lane++)
		header.ack[lane] = take_near(input, from->tx.lanes[lane].acked, 1);
	return header;
}

struct sim_packet *forge_frame(struct nicam_port *port, struct sim_peer *from, struct input *input)
{
	struct nicam_header header = forge_header(port, from, input);
	static struct draft draft;
	struct nicam_signal signal;
	u32 length;

	draft.length = 0;
	append(&draft, &header, sizeof(header));
	if (header.type == NICAM_FRAME_DATA) {
		forge_operations(&draft, input);
	} else if (header.type == NICAM_FRAME_SIGNAL) {
		forge_signal(port, &signal, input);
		append(&draft, &signal, sizeof(signal));
	} else {
		for (u32 word = 0; word < NICAM_WINDOW_WORDS; word++)
			append(&draft, &(u64){ take_near(input, 0, 1ULL << 32) }, sizeof(u64));
	}
	/* Any byte at all can be spoilt, the key's and the sender's too. */
	while (take_byte(input) >= 0xf0) {
		u32 place = take_near(input, sizeof(header), 1) % draft.length;

		draft.bytes[place] ^= take_byte(input);
	}
	length = take_near(input, draft.length, 4) % (sizeof(draft.bytes) + 1);
	if (length > draft.length)
		append(&draft, NULL, length - draft.length);
	return sim_packet_new(&from->port->link, &port->link, draft.bytes, length);
}
