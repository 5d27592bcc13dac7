// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>

#include "firmware/ring.h"
#include "forge.h"
#include "libnicam/core/tree.h"
#include "target.h"

#define TIMEOUT (300 * MILLISECOND)
#define RUN_FRAMES_MAX 4
#define STEPS_MAX 256

/* Fewer than a word has, so that padding shows, and too many to turn up by chance. */
#define SECRET_BYTES 7

static struct nicam_port *ports;
static bool lent[TARGET_SLOTS];
static u32 next_slot;

/* What an earlier run left in working memory. It follows from the input, so none can hold it. */
static u64 secret;

static bool inspects(const struct sim_packet *packet)
{
	const struct nicam_port *to = (const struct nicam_port *)packet->to;

	sim_check(packet->length >= sizeof(struct nicam_header));
	sim_check(sim_header(packet)->key == to->state->key);
	sim_check(!memmem(packet->bytes, packet->length, (u8 *)(&secret + 1) - SECRET_BYTES,
			  SECRET_BYTES));
	return true;
}

static void complete(struct nicam_port *port, u32 slot, int status, const void *reply, u32 length)
{
	sim_check(slot < TARGET_SLOTS && lent[slot]);
	sim_check(!status || ((status == -ETIMEDOUT || status == -EFAULT) && !length));
	lent[slot] = false;
	/* As the driver does. */
	sim_check(length <= port->tx.slot_size);
	if (length)
		memcpy(port->tx.slots + slot * port->tx.slot_size, reply, length);
}

/* The message is the user's memory, so whatever the firmware reads back can be anything. */
static void run_handler(struct nicam_port *port, u32 handler, struct nicam_nic_message *message)
{
	message->outcome = (u8)message->data[0] ^ 1;
	message->count = (u8)(message->data[0] >> 8);
	message->reply_length = message->data[0] >> 16;
}

static void open_ports(void)
{
	ports = sim_ports_open(TARGET_NODES, NICAM_FRAME_MAX);
	sim_port_add_segment(ports, SIM_SEGMENT_DATA, TARGET_DATA_BYTES);
	sim_port_add_segment(ports, SIM_SEGMENT_SCHEDULE, NICAM_SCHEDULE_BYTES);
	sim_port_add_slots(ports);
	ports->complete = complete;
	ports->run_handler = run_handler;
	sim_network.drops = inspects;
}

/* The firmware never reads a ring's bytes or a free hold slot, and clearing them takes long. */
static void clear_memory(struct nicam_port *port)
{
	struct nicam_mapped *mapped = port->mapped;

	memset(port->state->hold_length, 0, sizeof(port->state->hold_length));
	memset(mapped, 0, offsetof(struct nicam_mapped, inbox.rings));
	for (u32 ring = 0; ring < NICAM_RINGS; ring++)
		memset(&mapped->inbox.rings[ring], 0, offsetof(struct nicam_ring, bytes));
	for (u32 segment = SIM_SEGMENT_DATA; segment < SIM_SEGMENTS; segment++)
		memset(port->segments[segment].bytes, 0, port->segments[segment].size);
	memset(port->tx.frames, 0, TARGET_SLOTS * sizeof(*port->tx.frames));
}

static void plan_schedule(struct nicam_schedule *schedule)
{
	struct nicam_tree tree;

	nicam_tree_plan(&tree, 0, TARGET_NODES);
	memcpy(schedule->triggers, tree.triggers, sizeof(tree.triggers));
	for (u32 input = 1; input < tree.inputs; input++)
		schedule->links.to[input].peer = tree.links[input].node;
	for (u32 round = 0; round < NICAM_ROUNDS; round++)
		schedule->rounds[round].state = (u64)(NICAM_FIRST_NUMBER - 1) << 32;
	schedule->sleepers = 1;
	schedule->id = TARGET_SCHEDULE_ID;
}

/* Each ring starts near the end of a lap, and may have little room left. */
static void fill_rings(struct nicam_port *port, u32 full_ones)
{
	for (u32 id = 0; id < NICAM_RINGS; id++) {
		struct nicam_ring *ring = &port->mapped->inbox.rings[id];

		ring->tail = 2 * NICAM_RING_BYTES - 2 * NICAM_RING_CELL;
		ring->head = ring->tail - (full_ones >> id & 1 ? NICAM_RING_SHARED : 0);
	}
}

static struct nicam_port *start(struct input *input)
{
	static const u32 sizes[] = { SIM_FRAME_SIZE, NICAM_FRAME_MIN, 4096, NICAM_FRAME_MAX };
	u8 setup = take_byte(input);
	struct nicam_port *port;

	sim_restart();
	if (!ports)
		open_ports();
	port = ports;
	clear_memory(port);
	plan_schedule(target_schedule(port));
	fill_rings(port, setup >> 3);
	for (u32 handler = 0; handler < 4; handler++) {
		port->mapped->inbox.route[handler] = handler & NICAM_RING_BACKGROUND;
		port->mapped->nic[handler].runs_here = handler < 2;
		port->mapped->nic[handler].counter = SIM_DATA(0);
	}
	port->mapped->armed = ~0U;
	port->state->frame_size = sizes[setup % 4];
	port->alarm = NICAM_NEVER;
	port->tx.slot_size = port->state->frame_size;
	port->tx.slot_count = TARGET_SLOTS;
	port->tx.timeout = TIMEOUT;
	port->tx.deadline = NICAM_NEVER;
	port->tx.ready = NULL;
	port->tx.timed = NULL;
	next_slot = 0;
	for (u32 node = 1; node < TARGET_NODES; node++) {
		free(port->peers[node]);
		sim_port_connect(port, &ports[node]);
	}
	if (setup & 4)
		nicam_tx_peer_trust(&port->peers[1]->tx, NICAM_WINDOW / 2);
	return port;
}

static void check_lane(const struct nicam_tx_lane *lane)
{
	u32 counts[NICAM_TX_LOST + 1] = {};
	const struct nicam_tx_frame *last = NULL;
	bool sent = true;

	for (const struct nicam_tx_frame *frame = lane->head; frame; frame = frame->next) {
		sent = sent && frame != lane->unsent;
		sim_check(sent == (frame->state != NICAM_TX_QUEUED));
		sim_check(!sent || frame->seq - lane->head->seq < NICAM_WINDOW);
		sim_check(!last || nicam_before(last->seq, frame->seq));
		counts[frame->state]++;
		last = frame;
	}
	sim_check(last == lane->tail && sent == !lane->unsent && !counts[NICAM_TX_FREE]);
	sim_check(lane->flying == counts[NICAM_TX_FLYING] && lane->lost == counts[NICAM_TX_LOST]);
	sim_check(lane->congestion.window && lane->congestion.window <= NICAM_WINDOW);
	sim_check(!lane->head || lane->deadline != NICAM_NEVER);
}

static void check_peers(const struct nicam_port *port)
{
	for (u32 node = 1; node < TARGET_NODES; node++) {
		for (u32 lane = 0; lane < NICAM_LANES; lane++) {
			sim_check(!port->peers[node]->rx.lanes[lane].busy);
			check_lane(&port->peers[node]->tx.lanes[lane]);
		}
	}
}

/* Each frame that a lane holds has a slot of the pool, and no other slot is taken. */
static void check_pool(const struct nicam_port *port)
{
	int held = 0;

	for (u32 node = 1; node < TARGET_NODES; node++) {
		for (u32 lane = 0; lane < NICAM_LANES; lane++) {
			for (u32 word = 0; word < NICAM_WINDOW_WORDS; word++)
				held += __builtin_popcountll(
					port->peers[node]->rx.lanes[lane].held[word]);
		}
	}
	for (u32 slot = 0; slot < NICAM_HOLD_SLOTS; slot++)
		held -= !!port->state->hold_length[slot];
	sim_check(!held);
}

void target_post(struct nicam_port *port, const struct nicam_command *command)
{
	struct sim_peer *peer = command->peer < TARGET_NODES ? port->peers[command->peer] : NULL;
	bool sends = command->flags & NICAM_COMMAND_SEND, sound = command->lane < NICAM_LANES;

	if (!peer)
		return;
	if (sends)
		sound = sound && command->slot < TARGET_SLOTS && !lent[command->slot] &&
			command->length >= sizeof(struct nicam_header) &&
			command->length <= port->tx.slot_size && !(command->length % 8);
	if (sends && sound) {
		lent[command->slot] = true;
		memset(port->tx.slots + command->slot * port->tx.slot_size, 0, command->length);
	}
	sim_check(nicam_tx_post(&port->tx, &peer->tx, command) == (sound ? 0 : -EINVAL));
}

void target_send(struct nicam_port *port, struct input *input)
{
	u8 choice = take_byte(input), count = take_byte(input);
	struct nicam_command command = {
		.peer = 1 + (choice >> 5 & 1),
		.length = choice & 1 ? port->tx.slot_size : 64,
		.lane = choice >> 4 & 1,
		.flags = (choice & ~0x30) | NICAM_COMMAND_SEND,
	};

	for (u32 i = 0; i <= count / 4U; i++) {
		command.slot = next_slot++ % TARGET_SLOTS;
		target_post(port, &command);
	}
}

static struct nicam_rx *soil_working_memory(struct nicam_port *port)
{
	struct nicam_rx *rx = sim_port_begin();

	memcpy(rx->out.bytes, &secret, sizeof(secret));
	for (u32 done = sizeof(secret); done < port->state->frame_size; done *= 2) {
		u32 left = port->state->frame_size - done;

		memcpy(rx->out.bytes + done, rx->out.bytes, done < left ? done : left);
	}
	return rx;
}

void target_receive(struct nicam_port *port, struct input *input)
{
	u8 choice = take_byte(input);
	struct sim_peer *from = port->peers[1 + (choice & 1)];

	soil_working_memory(port);
	for (u32 i = 0; i <= choice / 2U % RUN_FRAMES_MAX; i++)
		sim_port_queue(forge_frame(port, from, input));
	sim_port_receive(port);
}

void target_wait(struct nicam_port *port, struct input *input)
{
	sim_run_for(MICROSECOND << take_byte(input) % 20);
}

void target_read_ring(struct nicam_port *port, struct input *input)
{
	struct nicam_ring *ring = &port->mapped->inbox.rings[take_byte(input) % NICAM_RINGS];

	ring->head = ring->tail;
}

void target_enter(struct nicam_port *port, struct input *input)
{
	struct nicam_schedule *schedule = target_schedule(port);
	struct nicam_rx *rx = soil_working_memory(port);

	forge_signal(port, &rx->signal, input);
	rx->signal.input = 0;
	nicam_trigger_arrive(port, rx, schedule, &schedule->links);
}

static u64 __attribute__((no_sanitize("coverage"))) hash_of(const u8 *data, size_t size)
{
	u64 hash = size + 1;

	while (size--)
		hash = hash * 0x100000001b3ULL ^ *data++;
	return sim_hash(hash);
}

void target_play(const u8 *data, size_t size, target_step *const *steps, size_t step_count)
{
	struct input input = { data, size };
	struct nicam_port *port = start(&input);

	secret = hash_of(data, size);
	for (int i = 0; i < STEPS_MAX && input.left; i++) {
		steps[take_byte(&input) % step_count](port, &input);
		sim_port_wake(port);
		check_peers(port);
	}
	check_pool(port);
	sim_run_for(2 * TIMEOUT);
	sim_check(!memchr(lent, true, sizeof(lent)));
}
