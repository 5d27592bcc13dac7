/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A port to fuzz: guarded segments, schedules and a NIC handler, and random operations on them. */
#ifndef NICAM_SELFTESTS_FUZZ_TARGET_H
#define NICAM_SELFTESTS_FUZZ_TARGET_H

#include <nicam/nic_message.h>
#include <sys/sysinfo.h>

#include "firmware/trigger.h"
#include "fuzz.h"
#include "program.h"

/*
 * The segment is the bytes from FIRST to END of an arena, and the rest is forbidden. It holds a
 * whole window of strided words, and neither end is aligned.
 */
#define ARENA_BYTES (36 * PAGE)
#define FIRST 1003
#define END (ARENA_BYTES - 2005)

#define SCHEDULES 2
#define SCHEDULE_AT(index) (((index) + 1) * NICAM_SCHEDULE_BYTES)
#define SCHEDULE_ID 7
/* Sound operations start here, so that schedules last for a while. */
#define DATA_START SCHEDULE_AT(SCHEDULES)

#define TARGET_PEERS 2048
#define HANDLERS 4

struct target {
	struct raw_port port;
	u8 *arena;
};

/* Its outcome, the length of its reply and its count are the message's first words, unchecked. */
static inline int load_reckless_handler(int exchange)
{
#define FIELD(name) offsetof(struct nicam_nic_message, name)
	const struct bpf_insn code[] = {
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_smp_processor_id },
		{ BPF_STX | BPF_MEM | BPF_W, BPF_REG_10, BPF_REG_0, -4, 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_2, BPF_REG_10, 0, 0 },
		{ BPF_ALU64 | BPF_ADD, BPF_REG_2, .imm = -4 },
		{ BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, exchange },
		{},
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_map_lookup_elem },
		{ BPF_JMP | BPF_JEQ, BPF_REG_0, .off = 8 },
		{ BPF_LDX | BPF_MEM | BPF_B, BPF_REG_1, BPF_REG_0, FIELD(data[0]), 0 },
		{ BPF_ALU64 | BPF_AND, BPF_REG_1, .imm = 3 },
		{ BPF_ALU64 | BPF_XOR, BPF_REG_1, .imm = 1 },
		{ BPF_STX | BPF_MEM | BPF_W, BPF_REG_0, BPF_REG_1, FIELD(outcome), 0 },
		{ BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_0, FIELD(data[1]), 0 },
		{ BPF_STX | BPF_MEM | BPF_W, BPF_REG_0, BPF_REG_1, FIELD(reply_length), 0 },
		{ BPF_STX | BPF_MEM | BPF_DW, BPF_REG_0, BPF_REG_1, FIELD(count), 0 },
		{ BPF_ALU64 | BPF_MOV, BPF_REG_0, .imm = 0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
#undef FIELD

	return load_program(BPF_PROG_TYPE_SOCKET_FILTER, code, sizeof(code));
}

/* The last handler is left without a program. */
static inline void target_set_handlers(struct raw_port *port)
{
	size_t bytes = get_nprocs_conf() * NICAM_NIC_EXCHANGE_BYTES;
	int exchange = create_array(NICAM_NIC_EXCHANGE_BYTES, get_nprocs_conf());
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, exchange, 0);
	struct nicam_ioc_handler handler = { .program = load_reckless_handler(exchange) };

	MUST(memory != MAP_FAILED && handler.program >= 0);
	MUST(!add_segment(port, NICAM_EXCHANGE_SEGMENT, memory, bytes));
	for (; handler.index < HANDLERS - 1; handler.index++)
		MUST(!call(port->fd, NICAM_IOC_HANDLER_SET, &handler));
	MUST(!munmap(memory, bytes) && !close(exchange) && !close(handler.program));
}

static inline u64 random_address(u32 length, u32 alignment, u32 chances)
{
	u64 sound = (DATA_START + below(END - DATA_START - length)) & -(u64)alignment;

	if (!one_in(chances))
		return AT(one_in(16) && alignment == 1 ? PICK(FIRST, END - length) : sound);
	return PICK(AT(awkward(FIRST)), AT(awkward(END - length)), AT(below(ARENA_BYTES)),
		    awkward(NICAM_SEGMENTS) << NICAM_SEGMENT_SHIFT,
		    (u64)below(8) << NICAM_SEGMENT_SHIFT | below(ARENA_BYTES));
}

/* What a rank does between frames: sets up schedules and handlers, and reads its rings or not. */
static inline void target_tend(struct target *target, u32 peer)
{
	struct nicam_schedule *schedule = (void *)target->arena + SCHEDULE_AT(below(SCHEDULES));
	struct nicam_mapped *mapped = &target->port.map->mapped;
	struct nicam_ring *ring = &mapped->inbox.rings[below(NICAM_RINGS)];
	u32 handler = below(HANDLERS);

	memset(schedule, 0, sizeof(*schedule));
	for (int i = 0; i < NICAM_TRIGGERS; i++) {
		u16 needs = mostly(16, (1 + below(7)) << 1, 0);

		schedule->triggers[i] =
			(struct nicam_trigger){ needs, mostly(8, needs, 0), random_word(), 0 };
	}
	for (int i = 0; i < NICAM_INPUTS; i++) {
		schedule->links.to[i] =
			(struct nicam_schedule_link){ AT(SCHEDULE_AT(0)),
						      mostly(8, peer, TARGET_PEERS), i };
	}
	schedule->sleepers = below(2);
	nicam_release(&schedule->id, SCHEDULE_ID);

	mapped->nic[handler] =
		(struct nicam_nic_control){ !one_in(4), one_in(16), random_address(8, 8, 4) };
	mapped->inbox.route[handler] = mostly(8, below(2), NICAM_RINGS);
	ring->head = nicam_load(&ring->tail) - (one_in(8) ? NICAM_RING_BYTES : 0);
	ring->head_seen = ring->head;
	arm(&target->port, random_word());
}

static inline void target_open(struct target *target)
{
	struct raw_port *port = &target->port;
	u8 *fence =
		mmap(NULL, ARENA_BYTES + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	/* A segment that overshoots the arena cannot be pinned, and so never takes in our stack. */
	MUST(fence != MAP_FAILED && !mprotect(fence + PAGE, ARENA_BYTES, PROT_READ | PROT_WRITE));
	target->arena = fence + PAGE;
	memset(target->arena, FORBIDDEN, FIRST);
	memset(target->arena + END, FORBIDDEN, ARENA_BYTES - END);

	port_open(port, AF_INET6);
	port->start.peers = TARGET_PEERS;
	port->start.frame_size = PICK(NICAM_FRAME_MIN, FRAME_SIZE, 4096, NICAM_FRAME_MAX);
	port->start.slots = PICK(7, 64, SLOTS);
	port->start.timeout_ms = PICK(5, 50, 50);
	MUST(!call(port->fd, NICAM_IOC_START, &port->start));
	port_map(port);
	MUST(!add_segment(port, SEGMENT, target->arena + FIRST, END - FIRST));
	target_set_handlers(port);
}

static inline void target_close(struct target *target)
{
	check_for_leaks(target->port.map, map_size(&target->port), "the mapped port");
	port_close(&target->port);
	close(target->port.socket);
	if (!is_all(target->arena, FORBIDDEN, FIRST) ||
	    !is_all(target->arena + END, FORBIDDEN, ARENA_BYTES - END))
		errx(1, "a byte outside the segment was written");
	check_for_leaks(target->arena + nicam_pad(FIRST), END - nicam_pad(FIRST), "the segment");
	MUST(!munmap(target->arena - PAGE, ARENA_BYTES + 2 * PAGE));
}

/* Sets op->length to at most room, and gives the payload's first word where that has a meaning. */
static inline u64 random_op(struct nicam_op *op, u32 room, u32 chances)
{
	u32 length = PICK(4, 8, below(24), below(200), below(room)) % (room + 1);
	u64 stride = 8 * below(32) + (one_in(4) ? below(8) : 0);

	switch (op->code) {
	case NICAM_OP_PUT:
		op->length = length;
		op->address = random_address(length, PICK(1, 8), chances);
		break;
	case NICAM_OP_GET:
		op->wanted = mostly(chances, length ?: 1, room);
		op->address = random_address(length ?: 1, PICK(1, 8), chances);
		break;
	case NICAM_OP_ATOMIC:
		op->detail = below(NICAM_WIRE_READ + 1);
		op->length = op->detail == NICAM_WIRE_CAS ? 16 : 8;
		op->detail |= random_word() & (NICAM_ATOMIC_NARROW | NICAM_ATOMIC_FETCH);
		op->ticket = random_word();
		op->address = random_address(8, 8, chances);
		break;
	case NICAM_OP_NIC:
		op->detail = below(HANDLERS);
		op->length = length % (NICAM_NIC_DATA_MAX + 1);
		op->token = below(2);
		op->first_ticket = random_word();
		op->tickets =
			mostly(chances, op->token * (1 + below(4)), 1 + NICAM_NIC_REPLY_MAX / 8);
		break;
	case NICAM_OP_PUT_STRIDED:
	case NICAM_OP_GET_STRIDED:
		op->block = PICK(8, 8, 4, 1 + below(8));
		op->blocks = 1 + below((room - 8) / op->block) % NICAM_STRIDED_BLOCKS;
		op->length = 8 + (op->code == NICAM_OP_PUT_STRIDED ? op->block * op->blocks : 0);
		op->address =
			random_address((op->blocks - 1) * stride + op->block, PICK(1, 8), chances);
		stride = mostly(chances, stride, 1ULL << NICAM_SEGMENT_SHIFT);
		/* One byte, read again and again, would pass for a leak. */
		return stride || op->block >= 4 ? stride : 1;
	default:
		op->detail = below(HANDLERS);
		op->length = length;
		op->token = below(2);
		op->offset = one_in(4) ? random_word() : 0;
		op->total = mostly(4, length, 0);
	}
	return random_word();
}

/*
 * Fills at most room bytes with operations, and returns how many. One field in so many chances is
 * unsound, which usually ends the peer for good.
 */
static inline u32 random_ops(void *to, u32 room, u32 lane, u32 chances)
{
	const u32 least = sizeof(struct nicam_op) + 16;
	u32 used = 0, wanted = 0;

	/* A frame that is one long put takes a shorter way through the driver. */
	if (lane == NICAM_LANE_REQUEST && one_in(8)) {
		struct nicam_op op = { .code = NICAM_OP_PUT,
				       .length = room - sizeof(op) - below(8) };

		op.address = random_address(op.length, 1, chances / 8);
		random_bytes(to, room);
		memcpy(to, &op, sizeof(op));
		return room;
	}
	for (u32 left = PICK(1, 2, 4, 16, 64); left && used + wanted + least <= room; left--) {
		struct nicam_op op = { .code = NICAM_OP_PUT + below(NICAM_OP_SYSTEM) };
		u64 first;

		if (lane == NICAM_LANE_REPLY)
			op.code = PICK(NICAM_OP_MESSAGE, NICAM_OP_SYSTEM);
		op.code = mostly(chances, op.code, NICAM_OP_SYSTEM);
		first = random_op(&op, (room - used - wanted - sizeof(op)) & ~7U, chances);
		memcpy(to + used, &op, sizeof(op));
		used += sizeof(op);
		random_bytes(to + used, nicam_pad(op.length));
		memcpy(to + used, &first, sizeof(first));
		used += nicam_pad(op.length);

		/* The reply must fit a frame too. */
		if (op.code == NICAM_OP_GET)
			wanted += nicam_pad(op.wanted % (room + 1));
		else if (op.code == NICAM_OP_GET_STRIDED)
			wanted += nicam_pad(op.block * op.blocks);
		else
			wanted += 16;
	}
	return used;
}

#endif
