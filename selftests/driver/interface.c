// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the calls on /dev/nicam accept, and how they fail. */
#include "pair.h"
#include "program.h"

/* The errno of a call whose good request has one field changed. */
#define WITH(fd, command, good, field, value)  \
	({                                     \
		typeof(good) changed = (good); \
		changed.field = (value);       \
		call(fd, command, &changed);   \
	})

static int map_error(struct raw_port *port, size_t size, int flags, off_t offset)
{
	return mmap(NULL, size, PROT_READ, flags, port->fd, offset) == MAP_FAILED ? errno : 0;
}

TEST(calls_before_start_fail)
{
	static const unsigned long commands[] = { NICAM_IOC_PEER_ADD, NICAM_IOC_SEGMENT_ADD,
						  NICAM_IOC_SEGMENT_DROP, NICAM_IOC_DOORBELL,
						  NICAM_IOC_FAREWELL };
	struct nicam_ioc_peer argument = {};
	struct raw_port port;

	port_open(&port, AF_INET6);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		EXPECT_EQ(ENOTCONN, call(port.fd, commands[i], &argument));
	EXPECT_EQ(ENOTCONN, map_error(&port, PAGE, MAP_SHARED, 0));
	EXPECT_FALSE(is_readable(port.fd, 0));
}

TEST(start_names_the_drivers_version)
{
	struct raw_port port;

	port_open(&port, AF_INET6);
	port.start.version++;
	EXPECT_EQ(EPROTO, call(port.fd, NICAM_IOC_START, &port.start));
	EXPECT_EQ(0, call(port.fd, NICAM_IOC_START, &port.start));
}

TEST(query_gives_version_and_features_before_start)
{
	struct nicam_ioc_query query;
	struct raw_port port;

	port_open(&port, AF_INET6);
	memset(&query, 0xff, sizeof(query));
	ASSERT_EQ(0, call(port.fd, NICAM_IOC_QUERY, &query));
	EXPECT_EQ((u32)NICAM_DRIVER_VERSION, query.version);
	EXPECT_EQ(0U, query.reserved);
	EXPECT_EQ(NICAM_FEATURE_IPV6 | NICAM_FEATURE_HANDLERS, query.features);
	EXPECT_EQ(EFAULT, call(port.fd, NICAM_IOC_QUERY, NULL));
}

#define START_WITH(field, value) WITH(port.fd, NICAM_IOC_START, port.start, field, value)

TEST(start_checks_its_numbers)
{
	struct raw_port port;

	port_open(&port, AF_INET6);
	EXPECT_EQ(EINVAL, START_WITH(peers, 0));
	EXPECT_EQ(EINVAL, START_WITH(peers, NICAM_PEERS_MAX + 1));
	EXPECT_EQ(EINVAL, START_WITH(frame_size, NICAM_FRAME_MIN - 8));
	EXPECT_EQ(EINVAL, START_WITH(frame_size, NICAM_FRAME_MAX + 8));
	EXPECT_EQ(EINVAL, START_WITH(frame_size, FRAME_SIZE + 4));
	EXPECT_EQ(EINVAL, START_WITH(slots, 0));
	EXPECT_EQ(EINVAL, START_WITH(slots, NICAM_SLOTS_MAX + 1));
	EXPECT_EQ(EINVAL, START_WITH(timeout_ms, 0));
	port.start.slots = NICAM_SLOTS_MAX;
	EXPECT_EQ(EINVAL, START_WITH(frame_size, NICAM_FRAME_MAX));
	EXPECT_EQ(0, START_WITH(peers, NICAM_PEERS_MAX));
}

TEST(start_takes_only_a_bound_udp_socket_of_its_namespace)
{
	struct raw_port port;
	int tcp;

	port_open(&port, AF_INET6);
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	EXPECT_EQ(EINVAL, START_WITH(socket, bound_socket(AF_INET6)));

	port_open(&port, AF_INET6);
	tcp = socket(AF_INET, SOCK_STREAM, 0);
	ASSERT_EQ(0, listen(tcp, 1));
	EXPECT_EQ(EBADF, START_WITH(socket, -1));
	EXPECT_EQ(EINVAL, START_WITH(socket, port.fd));
	EXPECT_EQ(EINVAL, START_WITH(socket, tcp));
	EXPECT_EQ(EINVAL, START_WITH(socket, socket(AF_UNIX, SOCK_DGRAM, 0)));
	EXPECT_EQ(EINVAL, START_WITH(socket, socket(AF_INET, SOCK_RAW, IPPROTO_UDP)));
	EXPECT_EQ(EINVAL, START_WITH(socket, socket(AF_INET, SOCK_DGRAM, 0)));
	EXPECT_EQ(0, START_WITH(socket, port.socket));
}

TEST_F(pair, port_and_socket_have_one_owner_at_a_time)
{
	int tunnel = bound_socket(AF_INET), type = UDP_ENCAP_L2TPINUDP;
	struct raw_port port;

	port_open(&port, AF_INET6);
	ASSERT_EQ(0, setsockopt(tunnel, SOL_UDP, UDP_ENCAP, &type, sizeof(type)));
	EXPECT_EQ(EBUSY, call(self->a.fd, NICAM_IOC_START, &port.start));
	EXPECT_EQ(EBUSY, START_WITH(socket, tunnel));
	EXPECT_EQ(EBUSY, START_WITH(socket, self->a.socket));
	port_close(&self->a);
	EXPECT_EQ(0, START_WITH(socket, self->a.socket));
}

#define SET_HANDLER(index, program) \
	call(self->a.fd, NICAM_IOC_HANDLER_SET, &(struct nicam_ioc_handler){ index, program })

TEST_F(pair, a_handler_is_a_socket_filter_and_is_set_once)
{
	int filter = load_idle_program(BPF_PROG_TYPE_SOCKET_FILTER);
	int classifier = load_idle_program(BPF_PROG_TYPE_SCHED_CLS);

	ASSERT_TRUE(filter >= 0 && classifier >= 0);
	EXPECT_EQ(EINVAL, SET_HANDLER(NICAM_HANDLER_SLOTS, filter));
	EXPECT_EQ(EINVAL, SET_HANDLER(0, classifier));
	EXPECT_EQ(EBADF, SET_HANDLER(0, -1));
	EXPECT_EQ(0, SET_HANDLER(0, filter));
	EXPECT_EQ(EEXIST, SET_HANDLER(0, filter));
}

TEST_F(pair, unknown_calls_and_bad_pointers_fail)
{
	EXPECT_EQ(ENOTTY, call(self->a.fd, _IO(NICAM_IOC_TYPE, 99), NULL));
	EXPECT_EQ(EFAULT, call(self->a.fd, NICAM_IOC_START, NULL));
	EXPECT_EQ(EFAULT, call(self->a.fd, NICAM_IOC_PEER_ADD, NULL));
	EXPECT_EQ(EFAULT, call(self->a.fd, NICAM_IOC_SEGMENT_ADD, NULL));
	EXPECT_EQ(EFAULT, call(self->a.fd, NICAM_IOC_SEGMENT_DROP, NULL));
}

TEST_F(pair, only_the_port_can_be_mapped)
{
	EXPECT_EQ(EINVAL, map_error(&self->a, map_size(&self->a) + PAGE, MAP_SHARED, 0));
	EXPECT_EQ(EINVAL, map_error(&self->a, PAGE, MAP_SHARED, PAGE));
	EXPECT_EQ(EINVAL, map_error(&self->a, PAGE, MAP_PRIVATE, 0));
}

#define PEER_WITH(field, value) WITH(self->a.fd, NICAM_IOC_PEER_ADD, peer, field, value)

TEST_F(pair, peer_add_checks_its_request)
{
	struct nicam_ioc_peer peer = peer_request(&self->a, 0, self->b.socket, 1, LOOPBACK6);

	EXPECT_EQ(EEXIST, PEER_WITH(index, PEER));
	EXPECT_EQ(EINVAL, PEER_WITH(index, PEERS));
	EXPECT_EQ(EINVAL, PEER_WITH(index_there, NICAM_PEERS_MAX));
	EXPECT_EQ(EINVAL, PEER_WITH(frame_size, FRAME_SIZE + 8));
	EXPECT_EQ(EINVAL, PEER_WITH(frame_size, NICAM_FRAME_MIN - 8));
	EXPECT_EQ(EINVAL, PEER_WITH(reserved, 1));
	EXPECT_EQ(EINVAL, PEER_WITH(remote.reserved, 1));
	EXPECT_EQ(EINVAL, PEER_WITH(remote.port, 0));
	EXPECT_EQ(EINVAL, PEER_WITH(remote, endpoint_of(self->b.socket, "::")));
	EXPECT_EQ(EINVAL, PEER_WITH(remote, endpoint_of(self->b.socket, "ff01::1")));
	EXPECT_EQ(EINVAL, PEER_WITH(remote, endpoint_of(self->b.socket, LOOPBACK4)));
	EXPECT_EQ(EINVAL, PEER_WITH(local, endpoint_of(self->a.socket, LOOPBACK4)));
	EXPECT_EQ(0, PEER_WITH(frame_size, NICAM_FRAME_MIN));
}

TEST(ipv4_socket_takes_no_ipv6_peer)
{
	struct nicam_ioc_peer peer;
	struct raw_port port;

	port_open(&port, AF_INET);
	port_start(&port);
	peer = peer_request(&port, 0, port.socket, 1, LOOPBACK6);
	EXPECT_EQ(EINVAL, call(port.fd, NICAM_IOC_PEER_ADD, &peer));
}

TEST_HARNESS_MAIN
