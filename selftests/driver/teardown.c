// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Processes, interfaces and namespaces that go away under a port. */
#include "link.h"
#include "pair.h"
#include "process.h"

TEST_F(pair, charge_returns_to_the_pinner_whoever_closes_last)
{
	pid_t child = fork_idler();

	port_close(&self->a);
	EXPECT_EQ(2 * SEGMENT_BYTES, pinned_bytes());
	end_child(child);
	AWAIT(pinned_bytes() == SEGMENT_BYTES);
}

TEST(ports_close_with_frames_in_flight)
{
	for (int round = 0; round < 6; round++) {
		struct raw_port a, b;
		pid_t flood;

		port_open(&a, AF_INET6);
		port_open(&b, AF_INET6);
		port_start(&a);
		add_peer(&a, PEER, b.socket, b.start.key, round % 2 ? LOOPBACK4 : LOOPBACK6);
		/* The target's file is opened after the fork, so that our close is its last. */
		close(b.fd);
		flood = fork_flood(&a, PEER);
		b.fd = open("/dev/nicam", O_RDWR);
		port_start(&b);
		add_peer(&b, PEER, a.socket, a.start.key, round % 2 ? LOOPBACK4 : LOOPBACK6);

		port_close(&a);
		AWAIT(STAT(&b, frames_in) > 20);
		port_close(&b);
		end_child(flood);
		AWAIT(!pinned_bytes());
	}
}

TEST_F(pair, mapping_alone_keeps_a_port_alive)
{
	long before = system_pins();

	close(self->b.fd);
	EXPECT_EQ(0, put_word(&self->a, PEER, AT(0), 5));
	EXPECT_EQ(5ULL, word_at(&self->b, 0));
	ASSERT_EQ(0, munmap(self->b.map, map_size(&self->b)));
	AWAIT(system_pins() == before - SEGMENT_BYTES / PAGE);
	EXPECT_EQ(SEGMENT_BYTES, pinned_bytes());
}

TEST_F(pair, segment_outlives_its_pinner_until_the_last_close)
{
	long before = system_pins();
	struct raw_port port;
	pid_t child;

	port_open(&port, AF_INET6);
	child = fork_child();
	if (!child) {
		u64 *memory = private_memory(PAGE);

		memory[0] = 5;
		MUST(!call(port.fd, NICAM_IOC_START, &port.start));
		_exit(add_segment(&port, 0, memory, PAGE));
	}
	ASSERT_EQ(0, child_status(child));
	introduce(&self->a, &port, 2, LOOPBACK6);
	EXPECT_EQ(5ULL, get_word(&self->a, 2, 0));
	EXPECT_EQ(before + 1, system_pins());
	close(port.fd);
	AWAIT(system_pins() == before);
	EXPECT_EQ(2 * SEGMENT_BYTES, pinned_bytes());
}

/* The child has the only reference to its port, and both sends and receives when it dies. */
TEST_F(pair, killed_process_returns_its_pins_and_its_peer_times_out)
{
	long before = system_pins();
	struct raw_port survivor, victim;
	pid_t child;

	port_open(&survivor, AF_INET6);
	port_open(&victim, AF_INET6);
	survivor.start.timeout_ms = 500;
	port_start(&survivor);
	add_peer(&survivor, PEER, victim.socket, victim.start.key, LOOPBACK4);
	child = fork_child();
	if (!child) {
		port_start(&victim);
		add_peer(&victim, PEER, survivor.socket, survivor.start.key, LOOPBACK4);
		flood(&victim, PEER);
	}
	close(victim.fd);
	AWAIT(STAT(&survivor, frames_in) > 20);
	EXPECT_EQ(before + 2 * SEGMENT_BYTES / PAGE, system_pins());
	for (u32 slot = 1; slot < SLOTS; slot++) {
		pack_put(&survivor, slot, AT(slot * PAGE), survivor.memory, 1024);
		queue_slot(&survivor, PEER, slot, 0);
	}
	ASSERT_EQ(0, ring(&survivor));
	end_child(child);

	AWAIT(system_pins() == before + SEGMENT_BYTES / PAGE);
	for (u32 slot = 1; slot < SLOTS; slot++)
		next_completion(&survivor);
	EXPECT_EQ(-ETIMEDOUT, put_word(&survivor, PEER, AT(0), 1));
	EXPECT_EQ(0, put_word(&self->a, PEER, AT(0), 1));
}

TEST(process_killed_while_it_pins_leaves_nothing_pinned)
{
	const size_t size = 64 * SEGMENT_BYTES;
	long before = system_pins();
	pid_t child = fork_child();

	if (!child) {
		struct raw_port port;

		port_open(&port, AF_INET6);
		MUST(!call(port.fd, NICAM_IOC_START, &port.start));
		MUST(!add_segment(&port, 0, private_memory(size), size));
		pause();
	}
	AWAIT(system_pins() > before);
	end_child(child);
	AWAIT(system_pins() == before);
}

TEST(deleted_interface_ends_in_a_timeout)
{
	struct link link;

	link_open(&link);
	link.near.port.start.timeout_ms = 2000;
	link_start(&link);
	ASSERT_EQ(0, put_word(&link.near.port, OVER_IPV4, AT(0), 1));

	/* This returns only when nothing holds the device any more. */
	run_at(&link.far, "ip link delete far");
	EXPECT_EQ(-ETIMEDOUT, put_word(&link.near.port, OVER_IPV4, AT(0), 2));
	EXPECT_EQ(1ULL, word_at(&link.far.port, 0));
}

/* A namespace takes its end of the veth pair with it, and so the other end too. */
TEST(namespace_lasts_as_long_as_its_port_and_no_longer)
{
	struct link link;

	link_open(&link);
	link_start(&link);
	enter(&link.near);
	close(link.far.namespace);
	close(link.far.port.socket);
	EXPECT_EQ(0, put_word(&link.near.port, OVER_IPV4, AT(0), 1));
	EXPECT_EQ(0, put_word(&link.near.port, OVER_IPV6, AT(0), 2));
	EXPECT_NE(0U, if_nametoindex("near"));
	port_close(&link.far.port);
	AWAIT(!if_nametoindex("near"));
}

TEST_HARNESS_MAIN
