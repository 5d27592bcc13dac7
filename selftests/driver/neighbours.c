// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Two users, or two namespaces, on one node. The second is even told the first one's keys. */
#include <kselftest_harness.h>

#include "process.h"

#define PEER 1
#define OWNER 1000
#define STRANGER 1001
#define SECRET 0x5e

FIXTURE(users)
{
	struct raw_port a, b; /* The owner's job. */
	struct raw_port stranger;
};

FIXTURE_SETUP(users)
{
	cpu_set_t one;

	/* The driver's workspace is a CPU's, so this makes both users share it. */
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(one), &one));

	port_open_as(&self->a, OWNER);
	port_open_as(&self->b, OWNER);
	port_start(&self->a);
	port_start(&self->b);
	introduce(&self->a, &self->b, PEER, LOOPBACK4);
	memset(self->b.memory, SECRET, PAGE);

	/* Both users are this process, so one limit on pins would have to hold all three ports. */
	port_open_as(&self->stranger, STRANGER);
	self->stranger.start.timeout_ms = 300;
	ASSERT_EQ(0, call(self->stranger.fd, NICAM_IOC_START, &self->stranger.start));
	port_map(&self->stranger);
}

FIXTURE_TEARDOWN(users)
{
}

TEST_F(users, stranger_cannot_open_the_device_unless_it_is_given_to_them)
{
	EXPECT_EQ(-1, open("/dev/nicam", O_RDWR));
	EXPECT_EQ(EACCES, errno);
}

TEST_F(users, stranger_cannot_read_write_or_send_as_a_member)
{
	struct nicam_ioc_peer peer =
		peer_request(&self->stranger, PEER, self->b.socket, self->b.start.key, LOOPBACK4);

	peer.local = endpoint_of(self->a.socket, LOOPBACK4);
	ASSERT_EQ(0, call(self->stranger.fd, NICAM_IOC_PEER_ADD, &peer));
	pack_get(&self->stranger, 0, AT(0), 8);
	pack_put(&self->stranger, 0, AT(8), "stranger", 8);
	EXPECT_EQ(-ETIMEDOUT, transact(&self->stranger, PEER, NICAM_COMMAND_FETCH).status);

	AWAIT(STAT(&self->b, strays));
	EXPECT_EQ(0ULL, STAT(&self->b, frames_in));
	EXPECT_EQ(0ULL, STAT(&self->stranger, frames_in) + STAT(&self->stranger, strays));
	EXPECT_TRUE(is_all(self->b.memory, SECRET, PAGE));
	EXPECT_EQ(0, put_word(&self->a, PEER, AT(0), 1));
	EXPECT_EQ(1ULL, word_at(&self->b, 0));
}

TEST_F(users, header_in_a_slot_is_not_believed)
{
	int listener = bound_socket(AF_INET6);
	struct nicam_header sent;

	add_peer(&self->stranger, 2, listener, 7, LOOPBACK4);
	*(struct nicam_header *)slot_data(&self->stranger, 0) = (struct nicam_header){
		.version = NICAM_WIRE_VERSION,
		.peer = PEER,
		.key = self->b.start.key,
	};
	pack_put(&self->stranger, 0, AT(0), "", 0);
	queue_slot(&self->stranger, 2, 0, 0);
	ASSERT_EQ(0, ring(&self->stranger));
	ASSERT_TRUE(is_readable(listener, PATIENCE_MS));
	ASSERT_EQ((ssize_t)sizeof(sent), recv(listener, &sent, sizeof(sent), 0));
	EXPECT_EQ(7ULL, sent.key);
	EXPECT_EQ(2U, sent.peer);
}

TEST_F(users, segment_numbers_are_each_ports_own)
{
	add_peer(&self->stranger, PEER, self->stranger.socket, self->stranger.start.key, LOOPBACK4);
	ASSERT_NE(0ULL, get_word(&self->a, PEER, AT(0)));
	pack_get(&self->stranger, 0, AT(0), 8);
	EXPECT_EQ(-EFAULT, transact(&self->stranger, PEER, NICAM_COMMAND_FETCH).status);
	EXPECT_EQ(ENOENT, drop_segment(&self->stranger, SEGMENT));
}

TEST_F(users, padding_of_a_reply_holds_nothing_of_the_last_one)
{
	const u32 gets = 32;

	act_as(0);
	ASSERT_EQ(0, add_segment(&self->stranger, 0, private_memory(PAGE), PAGE));
	add_peer(&self->stranger, PEER, self->stranger.socket, self->stranger.start.key, LOOPBACK4);
	pack_get(&self->a, 0, AT(0), 1024);
	ASSERT_EQ(0, transact(&self->a, PEER, NICAM_COMMAND_FETCH).status);
	for (u32 i = 0; i < gets; i++)
		pack_get(&self->stranger, 0, 0, 1);
	ASSERT_EQ(8 * gets, transact(&self->stranger, PEER, NICAM_COMMAND_FETCH).length);
	EXPECT_TRUE(is_all(slot_data(&self->stranger, 0), 0, 8 * gets));
}

TEST_F(users, new_port_holds_nothing_of_an_old_one)
{
	struct raw_port port;
	size_t start = offsetof(struct nicam_driver_port, commands);

	memset(self->b.map, SECRET, map_size(&self->b));
	port_close(&self->b);
	port_open_as(&port, STRANGER);
	ASSERT_EQ(0, call(port.fd, NICAM_IOC_START, &port.start));
	port_map(&port);
	/* The mapping runs on to the end of its last page. */
	EXPECT_TRUE(is_all((u8 *)port.map + start, 0, (map_size(&port) | (PAGE - 1)) + 1 - start));
}

/* It has the original's address, UDP port and key. */
static void open_twin(struct raw_port *twin, struct raw_port *original)
{
	struct sockaddr_in6 name = { .sin6_family = AF_INET6,
				     .sin6_port = endpoint_of(original->socket, "::").port };

	port_open(twin, AF_INET6);
	close(twin->socket);
	twin->socket = socket(AF_INET6, SOCK_DGRAM, 0);
	MUST(!bind(twin->socket, (struct sockaddr *)&name, sizeof(name)));
	twin->start = original->start;
	twin->start.socket = twin->socket;
	port_start(twin);
}

/* The first job is driven from inside the second one's namespace. */
TEST_F(users, identical_jobs_in_two_namespaces_stay_apart)
{
	struct raw_port a, b;

	act_as(0);
	enter_new_namespace();
	open_twin(&a, &self->a);
	open_twin(&b, &self->b);
	introduce(&a, &b, PEER, LOOPBACK4);

	EXPECT_EQ(0ULL, get_word(&a, PEER, AT(0)));
	EXPECT_EQ(0, put_word(&a, PEER, AT(0), 1));
	EXPECT_TRUE(is_all(self->b.memory, SECRET, PAGE));
	EXPECT_EQ(0ULL, STAT(&self->b, frames_in) + STAT(&self->b, strays));

	EXPECT_EQ(0, put_word(&self->a, PEER, AT(0), 2));
	EXPECT_EQ(2ULL, word_at(&self->b, 0));
	EXPECT_EQ(1ULL, word_at(&b, 0));
}

TEST_HARNESS_MAIN
