// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Frames that are not ours, and operations that are out of bounds. */
#include <kselftest_harness.h>

#include "../collective.h"
#include "../rank.h"

#define GUARDED_BYTES 4096

/* Covers all that a frame from this node could change, counters aside. */
static u64 fingerprint(const struct nicam_port *port, u32 from)
{
	const struct sim_segment parts[] = {
		{ (u8 *)port->state, sizeof(*port->state) },
		{ (u8 *)&port->mapped->inbox, sizeof(port->mapped->inbox) },
		{ (u8 *)sim_port_peer(port, from), sizeof(struct sim_peer) },
		port->segments[SIM_SEGMENT_DATA],
		port->segments[SIM_SEGMENT_SCHEDULE],
	};
	u64 sum = 0, word;

	for (size_t part = 0; part < ARRAY_SIZE(parts); part++) {
		for (u64 i = 0; i < parts[part].size; i += sizeof(word)) {
			memcpy(&word, parts[part].bytes + i, sizeof(word));
			sum = (sum << 1 | sum >> 63) + word;
		}
	}
	return sum;
}

/* A real frame from node 1 to node 0, caught on its way. */
static struct {
	struct sim_packet *packet;
	struct nicam_port *target;
	u64 fingerprint, frames, forgeries;
} caught;

static bool catches_frame(const struct sim_packet *packet)
{
	sim_check(!caught.packet);
	caught.packet = sim_packet_new(packet->from, packet->to, packet->bytes, packet->length);
	caught.target = (struct nicam_port *)packet->to;
	caught.fingerprint = fingerprint(caught.target, 1);
	caught.frames = sim_network_frames();
	sim_network.drops = NULL;
	return true;
}

static void catch_put(void)
{
	struct sim_rank *ranks = sim_ranks_start(3, SIM_FRAME_SIZE, GUARDED_BYTES);

	sim_network.drops = catches_frame;
	sim_check(sim_put(&ranks[1], 0, SIM_DATA(0), "a change", 8));
	sim_rank_send(&ranks[1], 0);
}

/* A copy of the caught frame, cut short or padded with zeroes. */
static struct sim_packet *forge(u32 length)
{
	u8 bytes[NICAM_FRAME_MAX] = {};

	memcpy(bytes, caught.packet->bytes, caught.packet->length);
	return sim_packet_new(caught.packet->from, caught.packet->to, bytes, length);
}

static void inject(struct sim_packet *packet)
{
	caught.forgeries++;
	packet->to->deliver(packet);
}

static void inject_with_each_bit_flipped(size_t offset, size_t size)
{
	for (size_t bit = 0; bit < 8 * size; bit++) {
		struct sim_packet *packet = forge(caught.packet->length);

		packet->bytes[offset + bit / 8] ^= 1 << bit % 8;
		inject(packet);
	}
}

#define inject_with_wrong(type, base, field) \
	inject_with_each_bit_flipped((base) + offsetof(type, field), sizeof(((type *)0)->field))

/* The real frame goes last, to show that the forgeries failed for what was changed. */
static void expect_all_ignored(struct __test_metadata *_metadata)
{
	EXPECT_EQ(caught.target->mapped->stats.strays, caught.forgeries);
	EXPECT_EQ(sim_network_frames(), caught.frames);
	EXPECT_EQ(fingerprint(caught.target, 1), caught.fingerprint);
	inject(caught.packet);
	EXPECT_NE(fingerprint(caught.target, 1), caught.fingerprint);
}

TEST(wrong_key_is_ignored)
{
	catch_put();
	inject_with_wrong(struct nicam_header, 0, key);
	expect_all_ignored(_metadata);
}

TEST(wrong_version_is_ignored)
{
	catch_put();
	inject_with_wrong(struct nicam_header, 0, version);
	expect_all_ignored(_metadata);
}

TEST(wrong_sender_is_ignored)
{
	catch_put();
	inject_with_wrong(struct nicam_header, 0, peer);
	for (size_t byte = 0; byte < offsetof(struct nicam_endpoint, reserved); byte++) {
		struct sim_packet *packet = forge(caught.packet->length);

		((u8 *)&packet->source)[byte] ^= 1 << sim_below(8);
		inject(packet);
	}
	/* Node 2 is a member of the job and has the key, but is not node 1. */
	inject(sim_packet_new(&sim_port_peer(caught.target, 2)->port->link, caught.packet->to,
			      caught.packet->bytes, caught.packet->length));
	expect_all_ignored(_metadata);
}

TEST(truncated_and_oversized_frames_are_ignored)
{
	catch_put();
	for (u32 length = 0; length < caught.packet->length; length++) {
		if (length < sizeof(struct nicam_header) || length % 8)
			inject(forge(length));
	}
	inject(forge(SIM_FRAME_SIZE + 8));
	inject(forge(NICAM_FRAME_MAX));
	expect_all_ignored(_metadata);
}

TEST(random_frames_are_ignored)
{
	catch_put();
	for (int i = 0; i < 1000; i++) {
		struct sim_packet *packet = forge(sim_below(SIM_FRAME_SIZE / 8) * 8);

		sim_randomize(packet->bytes, packet->length);
		if (packet->length && i % 2)
			packet->bytes[offsetof(struct nicam_header, version)] = NICAM_WIRE_VERSION;
		inject(packet);
	}
	expect_all_ignored(_metadata);
}

TEST(truncated_and_misdirected_signals_are_ignored)
{
	struct sim_team *team = sim_team_new(2, 1, false);

	team->calls[0].recipe = NICAM_RECIPE(4, NICAM_COMBINE_SUM, NICAM_COMBINE_UNSIGNED, 0);
	sim_network.drops = catches_frame;
	sim_member_enter(&team->members[1]);
	for (u32 length = 0; length < caught.packet->length; length++)
		inject(forge(length));
	inject_with_wrong(struct nicam_signal, sizeof(struct nicam_header), address);
	inject_with_wrong(struct nicam_signal, sizeof(struct nicam_header), schedule);
	expect_all_ignored(_metadata);
}

#define BAD_PUT(where, bytes) { .code = NICAM_OP_PUT, .address = where, .length = bytes }
#define BAD_GET(where, bytes) { .code = NICAM_OP_GET, .address = where, .wanted = bytes }
#define BAD_ATOMIC(where, how, bytes) \
	{ .code = NICAM_OP_ATOMIC, .address = where, .detail = how, .length = bytes }

static const struct bad_operation {
	struct nicam_op op;
	u32 lane;
	bool cut_short; /* The frame ends before the payload. */
} bad_operations[] = {
	{ .op = BAD_PUT(SIM_DATA(GUARDED_BYTES), 8) },
	{ .op = BAD_PUT(SIM_DATA(GUARDED_BYTES), 4) },
	{ .op = BAD_PUT(SIM_DATA(GUARDED_BYTES - 15), 16) },
	{ .op = BAD_PUT(SIM_DATA(-8), 16) },
	{ .op = BAD_PUT(0, 8) },
	{ .op = BAD_PUT(~0ULL, 2) },
	{ .op = BAD_PUT(SIM_DATA(0), 64), .cut_short = true },
	{ .op = BAD_PUT(SIM_DATA(0), 8), .lane = NICAM_LANE_REPLY },
	{ .op = BAD_GET(SIM_DATA(GUARDED_BYTES), 8) },
	{ .op = BAD_GET(SIM_DATA(GUARDED_BYTES - 1), 2) },
	{ .op = BAD_GET(SIM_DATA(0), SIM_FRAME_SIZE) },
	{ .op = BAD_GET(SIM_DATA(0), ~0U) },
	{ .op = BAD_ATOMIC(SIM_DATA(GUARDED_BYTES), NICAM_WIRE_ADD, 8) },
	{ .op = BAD_ATOMIC(SIM_DATA(4), NICAM_WIRE_ADD | NICAM_ATOMIC_FETCH, 8) },
	{ .op = BAD_ATOMIC(SIM_DATA(2), NICAM_WIRE_ADD | NICAM_ATOMIC_NARROW, 8) },
	{ .op = BAD_ATOMIC(SIM_DATA(0), NICAM_WIRE_CAS, 8) },
	{ .op = { .code = NICAM_OP_MESSAGE, .length = 64 }, .cut_short = true },
	{ .op = { .code = 0xff } },
};

/* A flag follows the bad operation, in its frame and in the next, and must not be raised. */
static void send_bad_operation(struct sim_rank *sender, const struct bad_operation *bad)
{
	static const u8 ones[64] = { [0 ... 63] = 1 };

	sim_check(
		sim_operation(sender, 0, bad->lane, &bad->op, bad->cut_short ? NULL : ones, NULL));
	for (int frame = 0; frame < 2 && bad->lane == NICAM_LANE_REQUEST; frame++) {
		sim_check(sim_put(sender, 0, SIM_DATA(8), ones, 8));
		sim_rank_post(sender, 0, 0);
	}
	sim_rank_send(sender, 0);
}

TEST(out_of_bounds_operation_fails_with_efault_and_touches_nothing)
{
	static const u8 untouched[GUARDED_BYTES];
	u32 senders = ARRAY_SIZE(bad_operations);
	struct sim_rank *ranks = sim_ranks_start(senders + 1, SIM_FRAME_SIZE, GUARDED_BYTES);

	sim_network_spoil();
	for (u32 i = 0; i < senders; i++) {
		struct sim_rank *sender = &ranks[i + 1];

		send_bad_operation(sender, &bad_operations[i]);
		ASSERT_TRUE(sim_run_until(!sender->outstanding, SECOND));
		EXPECT_EQ(sender->error, -EFAULT);
		EXPECT_EQ(sender->completed, 0U);
		EXPECT_EQ(ranks[0].stats->refused, i + 1);
		ASSERT_EQ(memcmp(ranks[0].memory, untouched, GUARDED_BYTES), 0)
		TH_LOG("after bad operation %u", i);
	}
	EXPECT_EQ(ranks[0].port->mapped->inbox.rings[NICAM_RING_CALLER].tail, 0U);
}

TEST(refusal_spares_earlier_frames_and_other_senders)
{
	struct sim_rank *ranks = sim_ranks_start(3, SIM_FRAME_SIZE, GUARDED_BYTES);

	sim_network_spoil();
	ASSERT_TRUE(sim_put(&ranks[1], 0, SIM_DATA(GUARDED_BYTES - 1), "1", 1));
	sim_rank_post(&ranks[1], 0, 0);
	send_bad_operation(&ranks[1], &bad_operations[0]);
	ASSERT_TRUE(sim_run_until(ranks[1].failed, SECOND));
	EXPECT_EQ(ranks[1].completed, 1U);
	EXPECT_EQ(ranks[0].memory[GUARDED_BYTES - 1], '1');

	ASSERT_TRUE(sim_put(&ranks[2], 0, SIM_DATA(0), "2", 1));
	sim_rank_send(&ranks[2], 0);
	ASSERT_TRUE(sim_run_until(ranks[2].completed, SECOND));
	EXPECT_EQ(ranks[0].memory[0], '2');
}

TEST(malformed_command_is_rejected)
{
	struct nicam_port *port = sim_ranks_start(2, SIM_FRAME_SIZE, 0)->port;
	struct nicam_tx_peer *peer = &sim_port_peer(port, 1)->tx;
	const struct nicam_command good = { .length = 64, .flags = NICAM_COMMAND_SEND };
	struct nicam_command bad[] = { good, good, good, good, good };

	bad[0].slot = SIM_SLOTS;
	bad[1].lane = NICAM_LANES;
	bad[2].length = sizeof(struct nicam_header) - 8;
	bad[3].length = SIM_FRAME_SIZE + 8;
	bad[4].length = 65;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(nicam_tx_post(&port->tx, peer, &bad[i]), -EINVAL);
	EXPECT_EQ(nicam_tx_post(&port->tx, peer, &good), 0);
	/* Its slot is now the board's. */
	EXPECT_EQ(nicam_tx_post(&port->tx, peer, &good), -EINVAL);
	nicam_tx_run(&port->tx, sim_now());
	EXPECT_EQ(sim_network_frames(), 1U);
}
