// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The kernel's memory: a user's share, which the caller sets to SHARE, and the cgroup's charge. */
#include <kselftest_harness.h>
#include <sys/stat.h>

#include "process.h"

#define MIB (1024 * 1024L)
#define SHARE (8 * MIB)
#define OWNER 1000
#define GROUP "/mnt/nicam_test"

/* What a cgroup's count may be off by: each CPU charges in batches, and slabs go lazily. */
#define SLACK MIB

static int try_peer(struct raw_port *port, u32 index)
{
	struct nicam_ioc_peer peer = peer_request(port, index, port->socket, 1, LOOPBACK6);

	return call(port->fd, NICAM_IOC_PEER_ADD, &peer);
}

static int start_large(struct raw_port *port)
{
	port->start.peers = NICAM_PEERS_MAX;
	port->start.slots = NICAM_SLOTS_MAX;
	return call(port->fd, NICAM_IOC_START, &port->start);
}

FIXTURE(full_share)
{
	struct raw_port port, unstarted;
	u32 peers;
};

FIXTURE_SETUP(full_share)
{
	int error;

	port_open_as(&self->port, OWNER);
	port_open_as(&self->unstarted, OWNER);
	ASSERT_EQ(0, start_large(&self->port));
	while (!(error = try_peer(&self->port, self->peers)))
		self->peers++;
	ASSERT_EQ(EDQUOT, error);
}

FIXTURE_TEARDOWN(full_share)
{
}

TEST_F(full_share, refuses_whatever_would_take_more)
{
	long held = port_info(&self->port, "kernel_bytes");

	EXPECT_LE(held, SHARE);
	EXPECT_GT(held, SHARE - MIB / 8);
	EXPECT_EQ(-1, open_device_as(OWNER));
	EXPECT_EQ(EDQUOT, errno);
	EXPECT_EQ(EDQUOT, call(self->unstarted.fd, NICAM_IOC_START, &self->unstarted.start));
	EXPECT_EQ(EDQUOT, add_segment(&self->port, 0, private_memory(4 * MIB), 4 * MIB));
	EXPECT_EQ(0, pinned_bytes());
	EXPECT_EQ(held, port_info(&self->port, "kernel_bytes"));
}

TEST_F(full_share, leaves_other_users_theirs)
{
	struct raw_port other;

	port_open_as(&other, OWNER + 1);
	EXPECT_EQ(0, start_large(&other));
}

TEST_F(full_share, comes_back_whole_with_the_ports_close)
{
	struct raw_port again;
	u32 peers = 0;

	close(self->port.fd);
	port_open_as(&again, OWNER);
	/* Calls that fail must keep nothing either. */
	again.start.socket = -1;
	ASSERT_EQ(EBADF, start_large(&again));
	again.start.socket = again.socket;
	ASSERT_EQ(0, start_large(&again));
	ASSERT_EQ(0, try_peer(&again, peers++));
	ASSERT_EQ(EEXIST, try_peer(&again, 0));
	ASSERT_EQ(EFAULT, add_segment(&again, 0, NULL, MIB));
	ASSERT_EQ(0, add_segment(&again, 0, private_memory(MIB), MIB));
	ASSERT_EQ(0, drop_segment(&again, 0));
	while (!try_peer(&again, peers))
		peers++;
	EXPECT_EQ(self->peers, peers);
}

static long group_bytes(void)
{
	return read_number(GROUP "/memory.current", "");
}

/* Peers come from the slab allocator, where no other test would see a leak. */
TEST(cgroup_is_charged_for_a_port_until_it_closes)
{
	struct raw_port port;
	long before, held;

	mount_privately("cgroup2");
	write_text("/mnt/cgroup.subtree_control", "+memory");
	ASSERT_TRUE(!mkdir(GROUP, 0700) || errno == EEXIST);
	write_text(GROUP "/cgroup.procs", "0");
	before = group_bytes();

	port_open(&port, AF_INET6);
	ASSERT_EQ(0, start_large(&port));
	/* Apart from the peers, whose slabs' overhead would hide a part that is not charged. */
	EXPECT_GT(group_bytes() - before, port_info(&port, "kernel_bytes") - SLACK);
	for (u32 index = 0; index < 4096; index++)
		ASSERT_EQ(0, try_peer(&port, index));
	held = port_info(&port, "kernel_bytes");
	EXPECT_GT(held, SHARE);
	EXPECT_GT(group_bytes() - before, held - SLACK);
	close(port.fd);
	AWAIT(group_bytes() - before < SLACK);

	write_text("/mnt/cgroup.procs", "0");
	EXPECT_EQ(0, rmdir(GROUP));
}

TEST_HARNESS_MAIN
