// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a port sends and accepts, seen from a plain socket that plays its peer. */
#include <kselftest_harness.h>

#include "firmware/trigger.h"
#include "raw_port.h"

#define PEER 2
#define PEER_KEY 0x70656572ULL

struct put_frame {
	struct nicam_header header;
	struct nicam_op op;
	u64 word;
};

FIXTURE(wire)
{
	struct raw_port port;
	struct sockaddr_in6 address; /* The port's. */
	struct put_frame put; /* The peer's first frame. */
	int peer;
};

FIXTURE_VARIANT(wire)
{
	const char *ip;
	const char *foreign_ip;
};

FIXTURE_VARIANT_ADD(wire, ipv4){ LOOPBACK4, "::ffff:192.0.2.1" };
FIXTURE_VARIANT_ADD(wire, ipv6){ LOOPBACK6, "2001:db8::1" };

FIXTURE_SETUP(wire)
{
	struct nicam_endpoint endpoint;

	port_open(&self->port, AF_INET6);
	self->port.start.timeout_ms = 1000;
	port_start(&self->port);
	self->peer = bound_socket(AF_INET6);
	add_peer(&self->port, PEER, self->peer, PEER_KEY, variant->ip);

	endpoint = endpoint_of(self->port.socket, variant->ip);
	self->address.sin6_family = AF_INET6;
	self->address.sin6_port = endpoint.port;
	memcpy(&self->address.sin6_addr, endpoint.ip, sizeof(endpoint.ip));
	self->put = (struct put_frame){
		.header = { .version = NICAM_WIRE_VERSION,
			    .type = NICAM_FRAME_DATA,
			    .peer = PEER,
			    .key = self->port.start.key,
			    .seq = NICAM_FIRST_NUMBER,
			    .ack = { NICAM_FIRST_NUMBER, NICAM_FIRST_NUMBER } },
		.op = { .code = NICAM_OP_PUT, .length = 8, .address = AT(0) },
		.word = 42,
	};
}

FIXTURE_TEARDOWN(wire)
{
}

static void send_to(int socket, const struct sockaddr_in6 *to, const void *frame, size_t length)
{
	MUST(sendto(socket, frame, length, 0, (const struct sockaddr *)to, sizeof(*to)) ==
	     (ssize_t)length);
}

static struct nicam_header next_header(int socket, u8 type)
{
	struct nicam_header header;

	do {
		MUST(is_readable(socket, PATIENCE_MS));
		MUST(recv(socket, &header, sizeof(header), 0) == sizeof(header));
	} while (header.type != type);
	return header;
}

TEST_F(wire, lost_frame_is_sent_again)
{
	struct {
		struct nicam_header header;
		u64 held[NICAM_WINDOW_WORDS];
	} answer = { .header = self->put.header };
	struct nicam_header first;

	pack_put(&self->port, 0, AT(0), "lost", 4);
	queue_slot(&self->port, PEER, 0, 0);
	ASSERT_EQ(0, ring(&self->port));
	first = next_header(self->peer, NICAM_FRAME_DATA);
	EXPECT_EQ(PEER_KEY, first.key);

	answer.header.type = NICAM_FRAME_ACK;
	answer.header.flags = NICAM_FLAG_ECHO;
	/* The fourth probe's answer is proof of a loss, even if a fifth has overtaken it. */
	for (int probes = 0; probes < 4; probes++)
		answer.header.serial = next_header(self->peer, NICAM_FRAME_PROBE).serial;
	send_to(self->peer, &self->address, &answer, sizeof(answer));
	EXPECT_EQ(first.seq, next_header(self->peer, NICAM_FRAME_DATA).seq);
	EXPECT_FALSE(has_completion(&self->port));

	answer.header.ack[NICAM_LANE_REQUEST]++;
	send_to(self->peer, &self->address, &answer, sizeof(answer));
	EXPECT_EQ(0, next_completion(&self->port).status);
	EXPECT_EQ(1ULL, STAT(&self->port, retransmits));
}

TEST_F(wire, silent_peer_times_out_for_good)
{
	u64 start = now_ms();

	EXPECT_EQ(-ETIMEDOUT, put_word(&self->port, PEER, AT(0), 1));
	EXPECT_GE(now_ms() - start, self->port.start.timeout_ms);
	pack_put(&self->port, 0, AT(0), "", 0);
	queue_slot(&self->port, PEER, 0, 0);
	ASSERT_EQ(0, ring(&self->port));
	ASSERT_TRUE(has_completion(&self->port));
	EXPECT_EQ(-ETIMEDOUT, next_completion(&self->port).status);
}

TEST_F(wire, nothing_is_sent_from_another_hosts_address)
{
	int other = bound_socket(AF_INET6);
	struct nicam_ioc_peer peer = peer_request(&self->port, 0, other, PEER_KEY, variant->ip);

	peer.local = endpoint_of(self->port.socket, variant->foreign_ip);
	ASSERT_EQ(0, call(self->port.fd, NICAM_IOC_PEER_ADD, &peer));
	EXPECT_EQ(-ETIMEDOUT, put_word(&self->port, 0, AT(0), 1));
	EXPECT_FALSE(is_readable(other, 0));
}

TEST_F(wire, nothing_is_sent_once_the_socket_gives_up_its_port)
{
	struct sockaddr nowhere = { .sa_family = AF_UNSPEC };

	ASSERT_EQ(0, connect(self->port.socket, &nowhere, sizeof(nowhere)));
	EXPECT_EQ(-ETIMEDOUT, put_word(&self->port, PEER, AT(0), 1));
	EXPECT_FALSE(is_readable(self->peer, 0));
}

TEST_F(wire, strays_are_counted_and_get_no_answer)
{
	static u8 oversized[NICAM_FRAME_MAX + 8];
	struct put_frame wrong_key = self->put, wrong_peer = self->put, no_peer = self->put;

	wrong_key.header.key++;
	wrong_peer.header.peer = 0;
	no_peer.header.peer = ~0U;
	memcpy(oversized, &self->put, sizeof(self->put));
	send_to(self->peer, &self->address, &wrong_key, sizeof(wrong_key));
	send_to(self->peer, &self->address, &wrong_peer, sizeof(wrong_peer));
	send_to(self->peer, &self->address, &no_peer, sizeof(no_peer));
	send_to(self->peer, &self->address, oversized, sizeof(oversized));
	send_to(self->peer, &self->address, oversized, FRAME_SIZE + 8);
	send_to(self->peer, &self->address, &self->put, sizeof(self->put) - 1);
	send_to(self->peer, &self->address, &self->put, 0);
	send_to(bound_socket(AF_INET6), &self->address, &self->put, sizeof(self->put));

	AWAIT(STAT(&self->port, strays) == 8);
	EXPECT_EQ(0ULL, word_at(&self->port, 0));
	EXPECT_FALSE(is_readable(self->peer, 0));
	EXPECT_FALSE(is_readable(self->port.socket, 0));
}

TEST_F(wire, first_contact_reaches_the_socket)
{
	self->put.header.type = NICAM_FRAME_CONTACT;
	send_to(bound_socket(AF_INET6), &self->address, &self->put, sizeof(self->put));
	next_header(self->port.socket, NICAM_FRAME_CONTACT);
	EXPECT_EQ(0ULL, STAT(&self->port, strays));
}

TEST_F(wire, other_version_with_our_key_reaches_the_socket)
{
	self->put.header.version++;
	send_to(self->peer, &self->address, &self->put, sizeof(self->put));
	EXPECT_EQ(NICAM_WIRE_VERSION + 1, next_header(self->port.socket, NICAM_FRAME_DATA).version);
	EXPECT_EQ(1ULL, STAT(&self->port, strays));
	EXPECT_EQ(0ULL, word_at(&self->port, 0));
}

TEST_F(wire, segmented_send_is_taken_frame_by_frame)
{
	struct put_frame frames[5];
	int size = sizeof(frames[0]);

	for (size_t i = 0; i < ARRAY_SIZE(frames); i++) {
		frames[i] = self->put;
		frames[i].header.seq += i;
		frames[i].op.address += 8 * i;
	}
	ASSERT_EQ(0, setsockopt(self->peer, SOL_UDP, UDP_SEGMENT, &size, sizeof(size)));
	send_to(self->peer, &self->address, frames, sizeof(frames));
	AWAIT(STAT(&self->port, frames_offloaded) == ARRAY_SIZE(frames));
	for (size_t i = 0; i < ARRAY_SIZE(frames); i++)
		EXPECT_EQ(self->put.word, word_at(&self->port, 8 * i));
}

static void send_get(FIXTURE_DATA(wire) * self, u32 number, u16 flags)
{
	struct put_frame get = self->put;

	get.header.seq += number;
	get.header.flags = NICAM_FLAG_FETCH | flags;
	get.op = (struct nicam_op){ .code = NICAM_OP_GET,
				    .wanted = FRAME_SIZE - sizeof(get.header),
				    .address = AT(0) };
	send_to(self->peer, &self->address, &get, offsetof(struct put_frame, word));
}

/* The peer's socket takes segmented buffers whole. The first reply learns the route. */
TEST_F(wire, replies_to_a_batch_of_gets_leave_as_one_buffer)
{
	const u32 batch = 5;
	u8 byte;

	send_get(self, 0, NICAM_FLAG_ACK_NOW);
	next_header(self->peer, NICAM_FRAME_REPLY);
	for (u32 number = 1; number <= batch; number++)
		send_get(self, number, number == batch ? NICAM_FLAG_ACK_NOW : 0);
	ASSERT_TRUE(is_readable(self->peer, PATIENCE_MS));
	EXPECT_EQ(batch * FRAME_SIZE, recv(self->peer, &byte, 1, MSG_TRUNC));
}

TEST_F(wire, probe_releases_the_replies_to_a_batch_that_lost_its_end)
{
	struct nicam_header probe = self->put.header, first;

	send_get(self, 0, NICAM_FLAG_ACK_NOW);
	next_header(self->peer, NICAM_FRAME_REPLY);
	send_get(self, 1, 0);
	probe.type = NICAM_FRAME_PROBE;
	send_to(self->peer, &self->address, &probe, sizeof(probe));
	ASSERT_TRUE(is_readable(self->peer, PATIENCE_MS));
	ASSERT_EQ(FRAME_SIZE, recv(self->peer, &first, sizeof(first), MSG_TRUNC));
	EXPECT_EQ(NICAM_FRAME_REPLY, first.type);
	next_header(self->peer, NICAM_FRAME_ACK);
}

TEST_F(wire, signal_for_a_segment_that_the_driver_lacks_reaches_the_socket)
{
	struct {
		struct nicam_header header;
		struct nicam_signal signal;
	} frame = { self->put.header, { .address = 0, .schedule = 7, .input = 1 } };

	frame.header.type = NICAM_FRAME_SIGNAL;
	send_to(self->peer, &self->address, &frame, sizeof(frame));
	next_header(self->port.socket, NICAM_FRAME_SIGNAL);
	EXPECT_EQ(0ULL, STAT(&self->port, strays));
}

/* The checksum field is 1, which is wrong unless the words happen to add up to it. */
static void send_with_bad_checksum(const struct sockaddr_in6 *to, __be16 source,
				   const struct put_frame *frame)
{
	struct sockaddr_in to4 = { AF_INET, 0, { to->sin6_addr.s6_addr32[3] }, {} };
	struct sockaddr_in6 to6 = { .sin6_family = AF_INET6, .sin6_addr = to->sin6_addr };
	bool ipv4 = IN6_IS_ADDR_V4MAPPED(&to->sin6_addr);
	int raw = socket(ipv4 ? AF_INET : AF_INET6, SOCK_RAW, IPPROTO_UDP);
	struct {
		struct udphdr udp;
		struct put_frame frame;
	} datagram = { .frame = *frame };

	datagram.udp.source = source;
	datagram.udp.dest = to->sin6_port;
	datagram.udp.len = htons(sizeof(datagram));
	datagram.udp.check = 1;
	MUST(sendto(raw, &datagram, sizeof(datagram), 0, ipv4 ? (void *)&to4 : (void *)&to6,
		    ipv4 ? sizeof(to4) : sizeof(to6)) == sizeof(datagram));
	close(raw);
}

TEST_F(wire, bad_checksum_is_never_applied)
{
	struct put_frame corrupt = self->put;

	corrupt.word = 13;
	send_with_bad_checksum(&self->address, endpoint_of(self->peer, variant->ip).port, &corrupt);
	send_to(self->peer, &self->address, &self->put, sizeof(self->put));
	AWAIT(word_at(&self->port, 0));
	EXPECT_EQ(self->put.word, word_at(&self->port, 0));
}

TEST_F(wire, signal_fires_a_trigger_in_a_segment)
{
	struct nicam_schedule *schedule = (void *)(self->port.memory + NICAM_SCHEDULE_BYTES);
	struct {
		struct nicam_header header;
		struct nicam_signal signal;
	} frame = {
		.header = self->put.header,
		.signal = { .address = AT(NICAM_SCHEDULE_BYTES),
			    .schedule = 7,
			    .epoch = 15,
			    .input = 1 },
	};

	schedule->id = 7;
	schedule->sleepers = 1;
	schedule->links.to[1].peer = PEER;
	schedule->triggers[NICAM_TRIGGERS - 1] =
		(struct nicam_trigger){ .needs = 1 << 1, .operands = 1 << 1, .targets = 1 << 1 };
	frame.header.type = NICAM_FRAME_SIGNAL;
	send_to(self->peer, &self->address, &frame, sizeof(frame));
	next_header(self->peer, NICAM_FRAME_SIGNAL);
	EXPECT_TRUE(is_readable(self->port.fd, PATIENCE_MS));
}

TEST_F(wire, farewell_acknowledges_unasked)
{
	send_to(self->peer, &self->address, &self->put, sizeof(self->put));
	AWAIT(STAT(&self->port, frames_in));
	ASSERT_FALSE(is_readable(self->peer, 0));
	ASSERT_EQ(0, call(self->port.fd, NICAM_IOC_FAREWELL, NULL));
	EXPECT_EQ(NICAM_FIRST_NUMBER + 1,
		  next_header(self->peer, NICAM_FRAME_ACK).ack[NICAM_LANE_REQUEST]);
}

TEST_F(wire, socket_is_ordinary_again_after_close)
{
	port_close(&self->port);
	send_to(self->peer, &self->address, &self->put, sizeof(self->put));
	next_header(self->port.socket, NICAM_FRAME_DATA);
	EXPECT_EQ(0ULL, word_at(&self->port, 0));
}

TEST_F(wire, port_keeps_its_socket_open)
{
	close(self->port.socket);
	send_to(self->peer, &self->address, &self->put, sizeof(self->put));
	AWAIT(word_at(&self->port, 0) == self->put.word);
}

TEST_HARNESS_MAIN
