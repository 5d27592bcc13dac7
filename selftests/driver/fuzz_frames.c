// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Two sockets that play a port's peers, with its key, and send it random and mutated frames. */
#include "fuzz_target.h"

#define GOALS(X)             \
	X(frames_in)         \
	X(strays)            \
	X(duplicates)        \
	X(reordered)         \
	X(held_then_applied) \
	X(not_ready)         \
	X(refused)           \
	X(nic_runs)          \
	X(retransmits)       \
	X(completions)       \
	X(replies)           \
	X(signals_fired)     \
	X(signals_asked)     \
	X(segmented_sends)   \
	X(passed_to_socket)

enum {
	GOALS(GOAL_INDEX)
};

static struct goal goals[] = { GOALS(GOAL_ENTRY) };

#define SENDERS 2
#define BATCH_MAX 6

struct frame {
	struct nicam_header header;
	u8 payload[NICAM_FRAME_MAX];
};

/* What it knows of the conversation, so that most frames make sense at that point of it. */
struct sender {
	struct target *target;
	int socket;
	bool drives_port; /* The command queue takes one writer. */
	struct sockaddr_in6 to;
	u32 peer, next_peer, frame_size;
	u32 next[NICAM_LANES];
	u32 ahead[NICAM_LANES]; /* A frame that the port says it holds, or next. */
	struct nicam_header heard[NICAM_LANES]; /* The port's last frame of data, or probe. */
	u32 slot;
};

static void change_peer(struct sender *sender)
{
	struct raw_port *port = &sender->target->port;
	const char *ip = one_in(2) ? LOOPBACK4 : LOOPBACK6;
	struct nicam_ioc_peer peer = peer_request(port, sender->next_peer, sender->socket, 1, ip);

	if (peer.index >= TARGET_PEERS)
		return;
	peer.frame_size = PICK(NICAM_FRAME_MIN, peer.frame_size, peer.frame_size);
	MUST(!call(port->fd, NICAM_IOC_PEER_ADD, &peer));
	sender->peer = peer.index;
	sender->next_peer += SENDERS;
	sender->frame_size = peer.frame_size;
	sender->to = (struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_port = peer.local.port };
	memcpy(&sender->to.sin6_addr, peer.local.ip, sizeof(peer.local.ip));
	for (int lane = 0; lane < NICAM_LANES; lane++) {
		sender->next[lane] = sender->ahead[lane] = NICAM_FIRST_NUMBER;
		sender->heard[lane] = (struct nicam_header){ .seq = NICAM_FIRST_NUMBER };
	}
}

static u32 random_signal(struct nicam_signal *signal)
{
	u32 words = PICK(0, 1, 1, NICAM_OPERAND_WORDS, below(16));

	random_bytes(signal, sizeof(*signal));
	signal->address = mostly(16, AT(SCHEDULE_AT(below(SCHEDULES))), AT(ARENA_BYTES));
	if (one_in(16))
		signal->address = AT(below(16) * NICAM_SCHEDULE_BYTES);
	signal->schedule = mostly(32, SCHEDULE_ID, 0);
	signal->epoch = mostly(8, 1, 0);
	signal->kind = mostly(16, PICK(NICAM_SIGNAL_VALUE, below(NICAM_SIGNAL_FAILED + 1)), 0);
	signal->input = mostly(16, 1 + below(3), NICAM_INPUTS);
	signal->interval_us = mostly(4, 0, 0);
	/* Recipes combine only if they are equal, so they change slowly. */
	signal->operand.recipe = NICAM_RECIPE(words, below(8), below(5), 0);
	if (!one_in(4)) {
		u32 era = now_ms() / 16;

		signal->operand.recipe = NICAM_RECIPE(8, era % 7, era % 4, 0);
	}
	return offsetof(struct nicam_signal, operand.words) +
	       8 * nicam_recipe_words(signal->operand.recipe);
}

static u32 random_data(struct sender *sender, struct frame *frame, u32 lane, u32 room)
{
	frame->header.flags |= random_word() & (NICAM_FLAG_ACK_NOW | NICAM_FLAG_FETCH);
	if (one_in(4))
		frame->header.seq =
			sender->next[lane] + PICK(1, 1, 2, -1, -1, awkward(NICAM_WINDOW));
	else
		frame->header.seq = sender->next[lane]++;
	return random_ops(frame->payload, room, lane, 200);
}

static u32 random_answer(struct sender *sender, struct frame *frame, u32 lane, u32 room)
{
	const struct nicam_header *heard = &sender->heard[lane];
	u32 length = NICAM_WINDOW / 8;

	frame->header.flags |= NICAM_FLAG_ECHO | (one_in(16) ? NICAM_FLAG_NOT_READY : 0);
	frame->header.seq = heard->seq - below(3);
	frame->header.serial = heard->serial + below(6) - 1;
	if (frame->header.type == NICAM_FRAME_REPLY || one_in(16))
		length = PICK(below(room), room) & ~7U;
	random_bytes(frame->payload, length);
	if (one_in(2))
		memset(frame->payload, 0, length);
	return length;
}

/* Returns its length, which is at most size. */
static u32 random_frame(struct sender *sender, struct frame *frame, u32 size)
{
	u32 lane = one_in(4), room = size - sizeof(frame->header), length;

	frame->header = (struct nicam_header){
		.version = NICAM_WIRE_VERSION,
		.type = PICK(NICAM_FRAME_DATA, NICAM_FRAME_DATA, NICAM_FRAME_SIGNAL,
			     NICAM_FRAME_ACK + below(2), below(NICAM_FRAME_CONTACT + 2)),
		.flags = lane,
		.peer = sender->peer,
		.key = sender->target->port.start.key,
		.serial = random_word(),
	};
	for (int i = 0; i < NICAM_LANES; i++)
		frame->header.ack[i] = mostly(32, sender->heard[i].seq + below(4) - 2, 0);

	if (frame->header.type == NICAM_FRAME_DATA)
		length = random_data(sender, frame, lane, room);
	else if (frame->header.type == NICAM_FRAME_SIGNAL)
		length = random_signal((void *)frame->payload);
	else
		length = random_answer(sender, frame, lane, room);
	length += sizeof(frame->header);

	while (one_in(16))
		((u8 *)frame)[below(PICK(length, length < 64 ? length : 64))] ^= 1 << below(8);
	return length;
}

/* The kernel cuts a buffer into frames of the segment's size, unless that is 0. */
static void send_buffer(struct sender *sender, const void *bytes, u32 length, int segment)
{
	MUST(!setsockopt(sender->socket, SOL_UDP, UDP_SEGMENT, &segment, sizeof(segment)));
	MUST(sendto(sender->socket, bytes, length, 0, (struct sockaddr *)&sender->to,
		    sizeof(sender->to)) == length);
}

static void send_one(struct sender *sender)
{
	struct frame frame = {};
	u32 length = random_frame(sender, &frame, sender->frame_size);

	if (one_in(16))
		length = PICK(below(length), below(length) & ~7U, awkward(sender->frame_size)) %
			 sizeof(frame);
	send_buffer(sender, &frame, length, 0);
	if (one_in(16))
		send_buffer(sender, &frame, length, 0);
}

static void send_batch(struct sender *sender)
{
	u32 size = PICK(256, sender->frame_size), count = 2 + below(BATCH_MAX - 1), length = 0;
	u64 buffer[BATCH_MAX * NICAM_FRAME_MAX / 8];

	for (u32 i = 0; i < count; i++) {
		struct frame frame;

		memset(&frame, 0, size);
		length = i * size + random_frame(sender, &frame, size);
		memcpy((void *)buffer + i * size, &frame, size);
	}
	send_buffer(sender, buffer, length, size - (one_in(32) ? below(9) : 0));
	REACH(segmented_sends, 1);
}

/* Gives the port frames of its own in flight, for acknowledgements and replies to act on. */
static void drive_port(struct sender *sender)
{
	struct raw_port *port = &sender->target->port;

	for (u32 count = 1 + below(6); count; count--) {
		queue_command(port, (struct nicam_command){
					    .peer = sender->peer,
					    .slot = sender->slot++ % port->start.slots,
					    .length = PICK(64, sender->frame_size),
					    .lane = one_in(4),
					    .flags = NICAM_COMMAND_SEND | below(8) << 1,
				    });
	}
	if (needs_doorbell(port))
		ring(port);
	while (has_completion(port))
		REACH(completions, !next_completion(port).status);
}

static void note_held(struct sender *sender, const struct frame *frame, u32 lane)
{
	u32 ack = frame->header.ack[lane], seq = ack + 1;

	if (((const u64 *)frame->payload)[seq / 64 % NICAM_WINDOW_WORDS] >> seq % 64 & 1) {
		sender->ahead[lane] = seq;
	} else if (sender->ahead[lane] != NICAM_FIRST_NUMBER &&
		   nicam_before(sender->ahead[lane], ack)) {
		sender->ahead[lane] = NICAM_FIRST_NUMBER;
		REACH(held_then_applied, 1);
	}
}

static void take_frame(struct sender *sender, const struct frame *frame, u32 length)
{
	const struct nicam_header *header = &frame->header;
	const struct nicam_signal *signal = (const void *)frame->payload;
	u32 lane = header->flags & NICAM_FLAG_LANE;

	MUST(length >= sizeof(*header) && length <= NICAM_FRAME_MAX && !(length % 8));
	MUST(header->version == NICAM_WIRE_VERSION && header->key == 1);
	check_for_leaks(frame, length, "a frame from the port");
	REACH(replies, header->type == NICAM_FRAME_REPLY && length > sizeof(*header));
	REACH(signals_fired,
	      header->type == NICAM_FRAME_SIGNAL && signal->kind == NICAM_SIGNAL_VALUE);
	REACH(signals_asked,
	      header->type == NICAM_FRAME_SIGNAL && signal->kind == NICAM_SIGNAL_ASK);
	if (header->peer != sender->peer)
		return;

	MUST(length <= sender->frame_size);
	memcpy(sender->next, header->ack, sizeof(sender->next));
	if (header->type == NICAM_FRAME_DATA)
		sender->heard[lane] = *header;
	if (header->type == NICAM_FRAME_PROBE)
		sender->heard[lane].serial = header->serial;
	if (header->type == NICAM_FRAME_ACK)
		note_held(sender, frame, lane);
	if (header->flags & NICAM_FLAG_REFUSED)
		change_peer(sender);
}

static void send_frames(void *argument)
{
	struct sender *sender = argument;
	struct frame frame;
	ssize_t length;

	if (one_in(4))
		send_batch(sender);
	else
		send_one(sender);
	if (sender->drives_port && one_in(8))
		drive_port(sender);
	while ((length = recv(sender->socket, &frame, sizeof(frame), MSG_DONTWAIT)) >= 0)
		take_frame(sender, &frame, length);
	if (one_in(8)) {
		target_tend(sender->target, sender->peer);
		while (recv(sender->target->port.socket, &frame, 1, MSG_DONTWAIT) >= 0)
			REACH(passed_to_socket, 1);
	}
	if (one_in(128))
		change_peer(sender);
}

static void run_round(struct fuzz *fuzz)
{
	struct sender senders[SENDERS];
	struct worker workers[SENDERS];
	struct target target;
	const int off = 0;

	target_open(&target);
	for (u32 i = 0; i < SENDERS; i++) {
		senders[i] = (struct sender){
			.target = &target,
			.socket = bound_socket(AF_INET6),
			.drives_port = !i,
			.next_peer = i,
		};
		MUST(!setsockopt(senders[i].socket, SOL_UDP, UDP_GRO, &off, sizeof(off)));
		change_peer(&senders[i]);
		workers[i] = (struct worker){ .step = send_frames, .argument = &senders[i] };
	}
	fuzz_round(fuzz, workers, SENDERS);

	REACH(frames_in, STAT(&target.port, frames_in));
	REACH(strays, STAT(&target.port, strays));
	REACH(duplicates, STAT(&target.port, duplicates));
	REACH(reordered, STAT(&target.port, reordered));
	REACH(not_ready, STAT(&target.port, not_ready));
	REACH(refused, STAT(&target.port, refused));
	REACH(nic_runs, STAT(&target.port, nic_runs));
	REACH(retransmits, STAT(&target.port, retransmits));
	target_close(&target);
	for (u32 i = 0; i < SENDERS; i++)
		close(senders[i].socket);
}

int main(void)
{
	return fuzz_main(run_round, goals, COUNT_OF(goals));
}
