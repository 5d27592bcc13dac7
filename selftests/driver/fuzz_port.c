// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Two ports whose threads write random commands, make random calls, and scribble on the mapping. */
#include "fuzz_target.h"

#define GOALS(X)            \
	X(completions)      \
	X(replies)          \
	X(faults)           \
	X(timeouts)         \
	X(bad_commands)     \
	X(scribbles)        \
	X(segments_added)   \
	X(segments_dropped) \
	X(calls_refused)

enum {
	GOALS(GOAL_INDEX)
};

static struct goal goals[] = { GOALS(GOAL_ENTRY) };

/* Peers from here on are for the random calls to add. */
#define STRAY_PEERS (TARGET_PEERS - 64)

struct side {
	struct target target;
	struct side *other;
	struct raw_port *honest;
	/* The rest is the sending thread's. */
	u32 peer, next_peer, slot;
	u32 slot_peers[SLOTS];
};

/* A peer that has failed stays so. The two sides take the even and the odd indices. */
static void change_peer(struct side *side)
{
	if (side->next_peer >= STRAY_PEERS)
		return;
	side->peer = side->next_peer;
	side->next_peer += 2;
	if (one_in(8))
		add_peer(&side->target.port, side->peer, side->honest->socket, 1, LOOPBACK4);
	else
		introduce(&side->target.port, &side->other->target.port, side->peer,
			  one_in(2) ? LOOPBACK4 : LOOPBACK6);
}

/* The queue may have been scribbled on, so nothing in it is believed. */
static void take_completions(struct side *side)
{
	struct raw_port *port = &side->target.port;
	u32 tail = nicam_acquire(&port->map->completion_tail);
	bool failed = one_in(64);

	if (tail - port->completion_head > NICAM_QUEUE_ENTRIES)
		port->completion_head = tail;
	for (; port->completion_head != tail; port->completion_head++) {
		struct nicam_completion done =
			port->map->completions[port->completion_head % NICAM_QUEUE_ENTRIES];

		if (done.slot < port->start.slots && done.length <= port->start.frame_size)
			check_for_leaks(slot_data(port, done.slot), done.length, "a reply");
		REACH(completions, !done.status);
		REACH(replies, !done.status && done.length);
		REACH(faults, done.status == -EFAULT);
		REACH(timeouts, done.status == -ETIMEDOUT);
		failed |= done.status && side->slot_peers[done.slot % SLOTS] == side->peer;
	}
	if (failed)
		change_peer(side);
}

static void queue_random_command(struct side *side)
{
	struct raw_port *port = &side->target.port;
	const u32 header = sizeof(struct nicam_header), size = port->start.frame_size;
	u32 slot = side->slot++ % port->start.slots, lane = one_in(4);
	u32 length = header + random_ops(slot_data(port, slot) + header, size - header, lane, 400);
	u32 flags =
		NICAM_COMMAND_SEND |
		(random_word() & (NICAM_COMMAND_FETCH | NICAM_COMMAND_HURRY | NICAM_COMMAND_ALONE));

	/* Frames of one length leave as a batch. */
	if (length < size && one_in(2)) {
		memset(slot_data(port, slot) + length, NICAM_OP_END, 1);
		length = size;
	}
	side->slot_peers[slot] = side->peer;
	queue_command(port, (struct nicam_command){
				    .peer = mostly(64, side->peer, TARGET_PEERS),
				    .slot = mostly(64, slot, port->start.slots),
				    .length = mostly(64, length, size),
				    .lane = mostly(64, lane, NICAM_LANES),
				    .flags = mostly(32, flags, 0),
			    });
}

static void send_commands(void *argument)
{
	struct side *side = argument;
	struct raw_port *port = &side->target.port;

	for (u32 count = PICK(1, 1, 4, 20); count; count--)
		queue_random_command(side);
	if (needs_doorbell(port) || one_in(4)) {
		int error = ring(port);

		MUST(!error || error == EINVAL);
		REACH(bad_commands, !!error);
	}
	take_completions(side);
	target_tend(&side->target, side->peer);
	sched_yield();
}

static void scribble(void *argument)
{
	struct side *side = (struct side *)argument + below(2);
	struct raw_port *port = &side->target.port;
	struct nicam_driver_port *map = port->map;
	struct nicam_ring *ring = &map->mapped.inbox.rings[below(NICAM_RINGS)];
	const struct {
		void *start;
		size_t size;
	} areas[] = {
		{ map, map_size(port) },
		{ map, offsetof(struct nicam_driver_port, commands) },
		{ &map->commands[nicam_load(&map->command_head) % (NICAM_QUEUE_ENTRIES - 8)], 128 },
		{ &map->mapped, offsetof(struct nicam_mapped, nic[HANDLERS]) },
		{ ring, offsetof(struct nicam_ring, bytes) },
		{ slot_data(port, below(port->start.slots)), 2 * sizeof(struct nicam_header) },
		{ map->slots, map_size(port) - sizeof(*map) },
		{ side->target.arena + SCHEDULE_AT(below(SCHEDULES)),
		  sizeof(struct nicam_schedule) },
	};
	u32 area = below(COUNT_OF(areas)), offset = below(areas[area].size / 8) * 8;
	u64 *word = areas[area].start + offset;

	if (one_in(256))
		random_bytes(areas[area].start, areas[area].size);
	else
		nicam_store(word, awkward(nicam_load(word)));
	REACH(scribbles, 1);
	sched_yield();
}

/* It lies within the guarded bytes or cannot be pinned, so the guards stay out of bounds. */
static int add_random_segment(struct target *target)
{
	u32 start = FIRST + below(END - FIRST);
	struct nicam_ioc_segment segment = {
		.id = mostly(8, below(8), NICAM_SEGMENTS),
		.reserved = mostly(16, 0, 0),
		.address = (u64)target->arena + start,
		.size = below(END - start + 1),
	};

	if (one_in(8))
		segment.size = PICK(ARENA_BYTES, 1ULL << (18 + below(12)), 1ULL << (44 + below(20)),
				    -segment.address, -1ULL);
	if (one_in(8))
		segment.address = PICK(0, -PAGE, (u64)target->arena - 1, 1ULL << 63, (u64)scribble);
	/* Either of these in the wrong place would make every later operation fail. */
	if (segment.id == SEGMENT || segment.id == NICAM_EXCHANGE_SEGMENT)
		segment.id = 0;
	return call(target->port.fd, NICAM_IOC_SEGMENT_ADD, &segment);
}

/* The destination is never random: frames go only to this program's own sockets. */
static int add_random_peer(struct side *side)
{
	static const char *const ips[] = { LOOPBACK4, LOOPBACK6, "::", "::ffff:0.0.0.0" };
	struct raw_port *port = &side->target.port, *to = &side->other->target.port;
	struct nicam_ioc_peer peer = peer_request(port, STRAY_PEERS + below(80), to->socket,
						  to->start.key, ips[below(COUNT_OF(ips))]);

	peer.index_there = mostly(4, peer.index, NICAM_PEERS_MAX);
	peer.frame_size = mostly(2, peer.frame_size, PICK(NICAM_FRAME_MIN, peer.frame_size));
	peer.reserved = mostly(16, 0, 0);
	if (one_in(4))
		random_bytes(&peer.local, below(sizeof(peer.local)));
	return call(port->fd, NICAM_IOC_PEER_ADD, &peer);
}

static int start_random_port(struct raw_port *started)
{
	struct raw_port port;
	int error;

	port_open(&port, one_in(2) ? AF_INET : AF_INET6);
	port.start.version = mostly(8, NICAM_DRIVER_VERSION, 0);
	port.start.socket = PICK(port.socket, port.socket, started->socket, started->fd, -1);
	port.start.peers = mostly(4, 1, NICAM_PEERS_MAX);
	port.start.frame_size = mostly(4, FRAME_SIZE, PICK(NICAM_FRAME_MIN, NICAM_FRAME_MAX));
	port.start.slots = mostly(4, 1, NICAM_SLOTS_MAX);
	port.start.timeout_ms = awkward(0);
	error = call(one_in(8) ? started->fd : port.fd, NICAM_IOC_START, &port.start);
	MUST(!close(port.fd) && !close(port.socket));
	return error;
}

static int make_random_call(struct side *side)
{
	struct raw_port *port = &side->target.port;
	u64 noise[16];
	const void *arguments[] = { noise, noise, NULL, MAP_FAILED, side->target.arena - 4 };
	int error;

	random_bytes(noise, sizeof(noise));
	switch (below(16)) {
	case 0 ... 3:
		error = add_random_segment(&side->target);
		REACH(segments_added, !error);
		return error;
	case 4:
		error = drop_segment(port,
				     PICK(0, 1, 2, 4, 5, 6, 7, NICAM_SEGMENTS + below(2), ~0U));
		REACH(segments_dropped, !error);
		return error;
	case 5:
		/* The segment goes while frames use it. */
		if (one_in(4)) {
			MUST(!drop_segment(port, SEGMENT));
			MUST(!add_segment(port, SEGMENT, side->target.arena + FIRST, END - FIRST));
		}
		return 0;
	case 6 ... 8:
		return add_random_peer(side);
	case 9:
		return one_in(4) ? start_random_port(port) : 0;
	case 10:
		return call(port->fd, NICAM_IOC_HANDLER_SET,
			    &(struct nicam_ioc_handler){ awkward(NICAM_HANDLER_SLOTS), below(32) });
	case 11:
		return ring(port);
	default:
		return call(port->fd,
			    PICK(NICAM_IOC_START, NICAM_IOC_PEER_ADD, NICAM_IOC_SEGMENT_ADD,
				 NICAM_IOC_SEGMENT_DROP, NICAM_IOC_HANDLER_SET, NICAM_IOC_QUERY,
				 _IOC(below(4), NICAM_IOC_TYPE, below(10), 8 * below(16))),
			    arguments[below(COUNT_OF(arguments))]);
	}
}

static void make_calls(void *argument)
{
	struct side *side = (struct side *)argument + below(2);

	REACH(calls_refused, !!make_random_call(side));
	if (one_in(256))
		MUST(!call(side->target.port.fd, NICAM_IOC_FAREWELL, NULL));
	sched_yield();
}

static void run_round(struct fuzz *fuzz)
{
	struct side sides[2] = {
		{ .other = &sides[1], .honest = &fuzz->b, .next_peer = 0 },
		{ .other = &sides[0], .honest = &fuzz->b, .next_peer = 1 },
	};
	struct worker workers[] = {
		{ .step = send_commands, .argument = &sides[0] },
		{ .step = send_commands, .argument = &sides[1] },
		{ .step = scribble, .argument = sides },
		{ .step = make_calls, .argument = sides },
	};

	for (int i = 0; i < 2; i++)
		target_open(&sides[i].target);
	for (int i = 0; i < 2; i++)
		change_peer(&sides[i]);
	fuzz_round(fuzz, workers, COUNT_OF(workers));
	for (int i = 0; i < 2; i++)
		target_close(&sides[i].target);
}

int main(void)
{
	return fuzz_main(run_round, goals, COUNT_OF(goals));
}
