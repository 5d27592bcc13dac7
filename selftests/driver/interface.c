// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Bad calls, accounting, and ports that are misused or closed at the worst time. */
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <kselftest_harness.h>
#include <linux/bpf.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "raw_port.h"

#define PEER 1
#define PAGE 4096
#define NOBODY 65534

/* The errno of a call whose good request has one field changed. */
#define WITH(fd, command, good, field, value)  \
	({                                     \
		typeof(good) changed = (good); \
		changed.field = (value);       \
		call(fd, command, &changed);   \
	})

FIXTURE(pair)
{
	struct raw_port a, b;
};

FIXTURE_SETUP(pair)
{
	port_open(&self->a, AF_INET6);
	port_open(&self->b, AF_INET6);
	port_start(&self->a);
	port_start(&self->b);
	introduce(&self->a, &self->b, PEER, LOOPBACK6);
}

FIXTURE_TEARDOWN(pair)
{
}

static long pinned_bytes(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	long kib = -1;

	MUST(status);
	while (fgets(line, sizeof(line), status))
		sscanf(line, "VmPin: %ld", &kib);
	fclose(status);
	return kib * 1024;
}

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

static int load_program(enum bpf_prog_type type)
{
	const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					 { .code = BPF_JMP | BPF_EXIT } };
	union bpf_attr attributes;

	memset(&attributes, 0, sizeof(attributes));
	attributes.prog_type = type;
	attributes.insns = (uintptr_t)code;
	attributes.insn_cnt = ARRAY_SIZE(code);
	attributes.license = (uintptr_t)"";
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attributes, sizeof(attributes));
}

#define SET_HANDLER(index, program) \
	call(self->a.fd, NICAM_IOC_HANDLER_SET, &(struct nicam_ioc_handler){ index, program })

TEST_F(pair, a_handler_is_a_socket_filter_and_is_set_once)
{
	int filter = load_program(BPF_PROG_TYPE_SOCKET_FILTER);
	int classifier = load_program(BPF_PROG_TYPE_SCHED_CLS);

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

TEST_F(pair, failed_segment_calls_leave_nothing_pinned)
{
	u8 *memory = shared_memory(2 * PAGE);
	long before = pinned_bytes();

	EXPECT_EQ(EEXIST, add_segment(&self->a, SEGMENT, memory, PAGE));
	EXPECT_EQ(EINVAL, add_segment(&self->a, NICAM_SEGMENTS, memory, PAGE));
	EXPECT_EQ(EINVAL, add_segment(&self->a, 0, memory, 0));
	EXPECT_EQ(EINVAL, add_segment(&self->a, 0, memory + 8, PAGE));
	EXPECT_EQ(EINVAL, add_segment(&self->a, 0, memory, PAGE + 8));
	EXPECT_EQ(EINVAL, add_segment(&self->a, 0, memory, -(u64)PAGE));
	EXPECT_EQ(ENOMEM, add_segment(&self->a, 0, memory, 1ULL << 60));
	ASSERT_EQ(0, mprotect(memory + PAGE, PAGE, PROT_READ));
	EXPECT_EQ(EFAULT, add_segment(&self->a, 0, memory, 2 * PAGE));
	EXPECT_EQ(ENOENT, drop_segment(&self->a, 0));
	EXPECT_EQ(EINVAL, drop_segment(&self->a, NICAM_SEGMENTS));
	EXPECT_EQ(before, pinned_bytes());
}

TEST_F(pair, segments_count_against_memlock)
{
	struct rlimit limit = { 2 * SEGMENT_BYTES + PAGE, 2 * SEGMENT_BYTES + PAGE };
	u8 *memory = shared_memory(PAGE);

	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &limit));
	ASSERT_EQ(0, setuid(NOBODY));
	EXPECT_EQ(2 * SEGMENT_BYTES, pinned_bytes());
	EXPECT_EQ(0, add_segment(&self->a, 0, memory, PAGE));
	EXPECT_EQ(ENOMEM, add_segment(&self->b, 0, memory, PAGE));
	EXPECT_EQ(0, drop_segment(&self->a, 0));
	EXPECT_EQ(0, add_segment(&self->b, 0, memory, PAGE));
	port_close(&self->b);
	EXPECT_EQ(SEGMENT_BYTES, pinned_bytes());
}

static pid_t fork_idler(void)
{
	pid_t child = fork();

	MUST(child >= 0);
	while (!child)
		pause();
	return child;
}

static void end_child(pid_t child)
{
	MUST(!kill(child, SIGKILL) && waitpid(child, NULL, 0) == child);
}

TEST_F(pair, charge_returns_to_the_pinner_whoever_closes_last)
{
	pid_t child = fork_idler();

	port_close(&self->a);
	EXPECT_EQ(2 * SEGMENT_BYTES, pinned_bytes());
	end_child(child);
	AWAIT(pinned_bytes() == SEGMENT_BYTES);
}

TEST_F(pair, segment_outlives_its_pinner)
{
	u8 *memory = shared_memory(PAGE);
	pid_t child = fork();
	int status;

	if (!child)
		_exit(add_segment(&self->b, 0, memory, PAGE));
	ASSERT_EQ(child, waitpid(child, &status, 0));
	ASSERT_EQ(0, status);
	EXPECT_EQ(0, put_word(&self->a, PEER, 0, 5));
	EXPECT_EQ(5, memory[0]);
	port_close(&self->b);
	EXPECT_EQ(SEGMENT_BYTES, pinned_bytes());
}

TEST_F(pair, dropped_segment_is_out_of_reach)
{
	ASSERT_EQ(0, drop_segment(&self->b, SEGMENT));
	EXPECT_EQ(-EFAULT, put_word(&self->a, PEER, AT(0), 1));
	EXPECT_EQ(0ULL, word_at(&self->b, 0));
}

TEST_F(pair, segment_number_past_the_table_is_refused)
{
	u64 address = (u64)(NICAM_SEGMENTS + SEGMENT) << NICAM_SEGMENT_SHIFT;

	EXPECT_EQ(-EFAULT, put_word(&self->a, PEER, address, 1));
}

TEST_F(pair, reused_address_is_not_written)
{
	ASSERT_EQ(self->b.memory, mmap(self->b.memory, SEGMENT_BYTES, PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	EXPECT_EQ(0, put_word(&self->a, PEER, AT(0), 1));
	EXPECT_EQ(0ULL, word_at(&self->b, 0));
}

TEST_F(pair, bpf_array_can_be_a_segment)
{
	union bpf_attr array = {
		.map_type = BPF_MAP_TYPE_ARRAY,
		.key_size = sizeof(u32),
		.value_size = PAGE,
		.max_entries = 2,
		.map_flags = BPF_F_MMAPABLE,
	};
	int fd = syscall(SYS_bpf, BPF_MAP_CREATE, &array, sizeof(array));
	u8 *memory = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	ASSERT_NE(MAP_FAILED, memory);
	ASSERT_EQ(0, add_segment(&self->b, 0, memory, 2 * PAGE));
	EXPECT_EQ(0, put_word(&self->a, PEER, PAGE, 5));
	EXPECT_EQ(5, memory[PAGE]);
	/* The array goes first, and leaves its pages to the pins. */
	ASSERT_EQ(0, munmap(memory, 2 * PAGE) || close(fd));
	EXPECT_EQ(0, put_word(&self->a, PEER, PAGE, 6));
}

/* One small file, mapped again and again, makes a large segment in a small guest. */
TEST_F(pair, large_segment_is_reached_to_its_end)
{
	const u64 size = 64 * SEGMENT_BYTES;
	u8 *memory = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	u8 *last = shared_memory(SEGMENT_BYTES);

	ASSERT_NE(MAP_FAILED, memory);
	for (u64 offset = 0; offset < size; offset += SEGMENT_BYTES) {
		u8 *piece = offset + SEGMENT_BYTES < size ? self->b.memory : last;

		ASSERT_NE(MAP_FAILED, mremap(piece, 0, SEGMENT_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED,
					     memory + offset));
	}
	ASSERT_EQ(0, add_segment(&self->b, 0, memory, size));
	EXPECT_EQ(0, put_word(&self->a, PEER, size - 8, 5));
	EXPECT_EQ(5, last[SEGMENT_BYTES - 8]);
}

TEST_F(pair, bad_commands_are_skipped)
{
	static const struct nicam_command bad[] = {
		{ .peer = 0, .length = 32, .flags = NICAM_COMMAND_SEND },
		{ .peer = PEERS, .length = 32, .flags = NICAM_COMMAND_SEND },
		{ .peer = PEER, .slot = SLOTS, .length = 32, .flags = NICAM_COMMAND_SEND },
		{ .peer = PEER, .length = 24, .flags = NICAM_COMMAND_SEND },
		{ .peer = PEER, .length = 36, .flags = NICAM_COMMAND_SEND },
		{ .peer = PEER, .length = FRAME_SIZE + 8, .flags = NICAM_COMMAND_SEND },
		{ .peer = PEER, .lane = NICAM_LANES, .flags = NICAM_COMMAND_HURRY },
		{ .peer = PEER, .flags = 1 << 15 },
	};

	for (u64 i = 0; i < ARRAY_SIZE(bad); i++) {
		queue_command(&self->a, bad[i]);
		pack_put(&self->a, 1, AT(0), &i, sizeof(i));
		queue_slot(&self->a, PEER, 1, 0);
		EXPECT_EQ(EINVAL, ring(&self->a));
		EXPECT_EQ(self->a.map->command_tail, self->a.map->command_head);
		EXPECT_EQ(1U, next_completion(&self->a).slot);
		EXPECT_EQ(i, word_at(&self->b, 0));
	}
	EXPECT_FALSE(has_completion(&self->a));
}

TEST_F(pair, slot_in_flight_cannot_be_sent_again)
{
	add_peer(&self->a, 0, bound_socket(AF_INET6), 1, LOOPBACK6);
	for (int i = 0; i < 2; i++) {
		pack_put(&self->a, 0, AT(0), "", 0);
		queue_slot(&self->a, 0, 0, 0);
		EXPECT_EQ(i ? EINVAL : 0, ring(&self->a));
	}
}

TEST_F(pair, doorbell_takes_a_full_queue_and_skips_an_overfull_one)
{
	struct nicam_command hurry = { .peer = PEER, .flags = NICAM_COMMAND_HURRY };

	for (int i = 0; i < NICAM_QUEUE_ENTRIES; i++)
		queue_command(&self->a, hurry);
	EXPECT_EQ(0, ring(&self->a));
	EXPECT_EQ(self->a.map->command_tail, self->a.map->command_head);
	self->a.map->command_tail += NICAM_QUEUE_ENTRIES + 1;
	EXPECT_EQ(EINVAL, ring(&self->a));
	EXPECT_EQ(0, put_word(&self->a, PEER, AT(0), 1));
}

static void scribble(struct raw_port *port, u64 *seed)
{
	u64 *words = (u64 *)port->map;

	for (size_t i = 0; i < map_size(port) / sizeof(*words); i++) {
		*seed = *seed * 6364136223846793005 + 1442695040888963407;
		words[i] = *seed ^ *seed >> 29;
	}
}

/* Sends without end, whatever comes of it. */
static pid_t fork_flood(struct raw_port *port)
{
	struct nicam_op message = { .code = NICAM_OP_MESSAGE, .length = 8, .total = 8 };
	pid_t child = fork();

	MUST(child >= 0);
	if (child)
		return child;
	alarm(PATIENCE_MS / 1000);
	for (u32 slot = 0;; slot = (slot + 1) % SLOTS) {
		pack_put(port, slot, AT(slot * PAGE), port->memory, 1024);
		pack(port, slot, message, "message");
		queue_slot(port, PEER, slot, 0);
		ring(port);
	}
}

TEST_F(pair, scribbled_port_harms_no_other)
{
	pid_t flood = fork_flood(&self->b);
	struct raw_port c;
	u64 seed = 1;

	AWAIT(STAT(&self->a, frames_in));
	for (int round = 0; round < 40; round++) {
		scribble(&self->a, &seed);
		ring(&self->a);
		/* Random commands never pass the checks, so these send the random slots. */
		for (u32 slot = 0; slot < SLOTS; slot++) {
			self->a.lengths[slot] = FRAME_SIZE;
			queue_slot(&self->a, PEER, slot, slot & NICAM_COMMAND_FETCH);
		}
		ring(&self->a);
	}
	end_child(flood);

	port_open(&c, AF_INET6);
	port_start(&c);
	introduce(&self->b, &c, 2, LOOPBACK4);
	EXPECT_EQ(0, put_word(&c, 2, AT(0), 77));
	EXPECT_EQ(77ULL, word_at(&self->b, 0));
}

TEST(ports_close_with_frames_in_flight)
{
	for (int round = 0; round < 10; round++) {
		struct raw_port a, b;
		pid_t flood;

		port_open(&a, AF_INET6);
		port_open(&b, AF_INET6);
		port_start(&a);
		add_peer(&a, PEER, b.socket, b.start.key, round % 2 ? LOOPBACK4 : LOOPBACK6);
		/* The target's file is opened after the fork, so that our close is its last. */
		close(b.fd);
		flood = fork_flood(&a);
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

static void add_veth_peer(struct raw_port *port, struct raw_port *other, const char *ip)
{
	struct nicam_ioc_peer peer = peer_request(port, PEER, other->socket, other->start.key, ip);

	peer.local = endpoint_of(port->socket, "::");
	MUST(!call(port->fd, NICAM_IOC_PEER_ADD, &peer));
}

TEST(deleted_interface_ends_in_a_timeout)
{
	struct raw_port a, b;

	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	port_open(&a, AF_INET);
	/* The commands below name the first namespace by this descriptor. */
	ASSERT_EQ(100, dup2(open("/proc/self/ns/net", O_RDONLY), 100));
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	port_open(&b, AF_INET);
	ASSERT_EQ(0, system("ip link add far up type veth peer name near netns /proc/self/fd/100 &&"
			    "ip address add 10.0.0.2/24 dev far &&"
			    "nsenter --net=/proc/self/fd/100 sh -c"
			    " 'ip address add 10.0.0.1/24 dev near && ip link set near up'"));
	a.start.timeout_ms = 3000;
	port_start(&a);
	port_start(&b);
	add_veth_peer(&a, &b, "::ffff:10.0.0.2");
	add_veth_peer(&b, &a, "::ffff:10.0.0.1");
	ASSERT_EQ(0, put_word(&a, PEER, AT(0), 1));

	/* This returns only when nothing holds the device any more. */
	ASSERT_EQ(0, system("ip link delete far"));
	EXPECT_EQ(-ETIMEDOUT, put_word(&a, PEER, AT(0), 2));
	EXPECT_EQ(1ULL, word_at(&b, 0));
}

TEST_HARNESS_MAIN
