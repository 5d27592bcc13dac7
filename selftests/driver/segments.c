// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which pages a segment reaches, whatever its process does to its mappings. */
#include <sys/resource.h>

#include "pair.h"
#include "process.h"
#include "program.h"

TEST_F(pair, failed_segment_calls_leave_nothing_pinned)
{
	u8 *memory = shared_memory(2 * PAGE);
	long before = pinned_bytes(), pins = system_pins();

	EXPECT_EQ(EEXIST, add_segment(&self->a, SEGMENT, memory, PAGE));
	EXPECT_EQ(EINVAL, add_segment(&self->a, NICAM_SEGMENTS, memory, PAGE));
	EXPECT_EQ(EINVAL, add_segment(&self->a, 0, memory, 0));
	EXPECT_EQ(EINVAL, add_segment(&self->a, 0, memory, -(u64)PAGE));
	EXPECT_EQ(ENOMEM, add_segment(&self->a, 0, memory, 1ULL << 60));
	ASSERT_EQ(0, mprotect(memory + PAGE, PAGE, PROT_READ));
	EXPECT_EQ(EFAULT, add_segment(&self->a, 0, memory, 2 * PAGE));
	EXPECT_EQ(ENOENT, drop_segment(&self->a, 0));
	EXPECT_EQ(EINVAL, drop_segment(&self->a, NICAM_SEGMENTS));
	EXPECT_EQ(before, pinned_bytes());
	EXPECT_EQ(pins, system_pins());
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

TEST_F(pair, only_the_process_that_started_a_port_adds_segments)
{
	u8 *memory = shared_memory(PAGE);
	pid_t child = fork_child();

	if (!child)
		_exit(add_segment(&self->b, 0, memory, PAGE) != EPERM);
	EXPECT_EQ(0, child_status(child));
	EXPECT_EQ(0, add_segment(&self->b, 0, memory, PAGE));
}

/* A refusal is final for its peer, so each try has a new one. Returns the status. */
static int try_alone(struct raw_port *port, struct nicam_op op, const void *payload)
{
	static u32 index;

	add_peer(port, index, port->socket, port->start.key, LOOPBACK4);
	pack(port, 0, op, payload);
	return transact(port, index++, op.code == NICAM_OP_GET ? NICAM_COMMAND_FETCH : 0).status;
}

#define TRY(operation, offset, ...) \
	try_alone(&port,            \
		  (struct nicam_op){ NICAM_OP_##operation, .address = offset, __VA_ARGS__ }, ones)

TEST(segment_is_exactly_its_bytes)
{
	const u32 first = PAGE - 3, size = 1202, end = first + size;
	u8 *memory = private_memory(2 * PAGE), ones[FRAME_SIZE];
	struct raw_port port;

	memset(ones, 1, sizeof(ones));
	port_open(&port, AF_INET6);
	port.start.peers = 16;
	port_start(&port);
	ASSERT_EQ(0, add_segment(&port, 0, memory + first, size));
	EXPECT_EQ(SEGMENT_BYTES + 2 * PAGE, pinned_bytes());

	EXPECT_EQ(-EFAULT, TRY(PUT, first - 1, .length = 1));
	EXPECT_EQ(-EFAULT, TRY(PUT, first - 1, .length = size));
	EXPECT_EQ(-EFAULT, TRY(PUT, first, .length = size + 1));
	EXPECT_EQ(-EFAULT, TRY(PUT, end, .length = 1));
	EXPECT_EQ(-EFAULT, TRY(GET, first - 1, .wanted = 2));
	EXPECT_EQ(-EFAULT, TRY(GET, end - 1, .wanted = 2));
	/* Aligned words that lie partly inside. */
	EXPECT_EQ(-EFAULT, TRY(PUT, first & ~7, .length = 8));
	EXPECT_EQ(-EFAULT, TRY(ATOMIC, end & ~7, .length = 8));
	EXPECT_TRUE(is_all(memory, 0, 2 * PAGE));

	EXPECT_EQ(0, TRY(ATOMIC, PAGE, .length = 8));
	EXPECT_EQ(0, TRY(PUT, first, .length = size));
	EXPECT_EQ(0, TRY(GET, first, .wanted = size));
	EXPECT_TRUE(is_all(slot_data(&port, 0), 1, size));
	EXPECT_TRUE(is_all(memory, 0, first));
	EXPECT_TRUE(is_all(memory + first, 1, size));
	EXPECT_TRUE(is_all(memory + end, 0, 2 * PAGE - end));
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

TEST_F(pair, bpf_array_can_be_a_segment)
{
	int fd = create_array(PAGE, 2);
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

TEST_F(pair, reused_address_is_neither_read_nor_written)
{
	u64 *memory = private_memory(PAGE);
	long before = system_pins();

	memory[0] = 1;
	ASSERT_EQ(0, add_segment(&self->b, 0, memory, PAGE));
	ASSERT_EQ(0, munmap(memory, PAGE));
	ASSERT_EQ(memory, mmap(memory, PAGE, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
	memory[0] = 2;
	EXPECT_EQ(before + 1, system_pins());
	EXPECT_EQ(1ULL, get_word(&self->a, PEER, 0));
	EXPECT_EQ(0, put_word(&self->a, PEER, 0, 3));
	EXPECT_EQ(3ULL, get_word(&self->a, PEER, 0));
	EXPECT_EQ(2ULL, memory[0]);

	/* Adding the address again reaches what is there now. */
	ASSERT_EQ(0, drop_segment(&self->b, 0));
	EXPECT_EQ(before, system_pins());
	ASSERT_EQ(0, add_segment(&self->b, 0, memory, PAGE));
	EXPECT_EQ(2ULL, get_word(&self->a, PEER, 0));
}

TEST_F(pair, segment_follows_pages_that_move)
{
	u64 *memory = private_memory(PAGE), *moved = private_memory(PAGE);

	ASSERT_EQ(0, add_segment(&self->b, 0, memory, PAGE));
	ASSERT_EQ(moved, mremap(memory, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, moved));
	EXPECT_EQ(0, put_word(&self->a, PEER, 0, 5));
	EXPECT_EQ(5ULL, moved[0]);
}

/* Memory that was only read is the kernel's one page of zeros, or a file's page in the cache. */
TEST_F(pair, put_never_reaches_a_page_that_awaits_its_copy)
{
	int file = memfd_create("file", 0);
	u64 *zeros = private_memory(2 * PAGE), *copy, in_file = 1;

	ASSERT_EQ(0, ftruncate(file, PAGE));
	copy = mmap(zeros + PAGE / 8, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file,
		    0);
	ASSERT_NE(MAP_FAILED, copy);
	ASSERT_EQ(0ULL, nicam_load(zeros) | nicam_load(copy));
	ASSERT_EQ(0, add_segment(&self->b, 0, zeros, 2 * PAGE));
	EXPECT_EQ(0, put_word(&self->a, PEER, 0, 5));
	EXPECT_EQ(0, put_word(&self->a, PEER, PAGE, 6));
	EXPECT_EQ(5ULL, nicam_load(zeros));
	EXPECT_EQ(6ULL, nicam_load(copy));
	EXPECT_EQ(0ULL, nicam_load((u64 *)private_memory(PAGE)));
	ASSERT_EQ(8, read(file, &in_file, 8));
	EXPECT_EQ(0ULL, in_file);
}

/* The parent writes first, which would give it the new page if the two still shared one. */
TEST_F(pair, child_gets_a_copy_and_the_parent_keeps_the_segment)
{
	u64 *memory = private_memory(PAGE), *step = (u64 *)shared_memory(PAGE);
	pid_t child;

	memory[0] = 1;
	ASSERT_EQ(0, add_segment(&self->b, 0, memory, PAGE));
	child = fork_child();
	if (!child) {
		AWAIT(nicam_acquire(step));
		MUST(memory[0] == 1 && !memory[1] && !pinned_bytes());
		memory[0] = 4;
		_exit(0);
	}
	nicam_store(&memory[1], 2);
	EXPECT_EQ(0, put_word(&self->a, PEER, 0, 3));
	nicam_release(step, 1);
	EXPECT_EQ(0, child_status(child));
	EXPECT_EQ(3ULL, memory[0]);
	EXPECT_EQ(3ULL, get_word(&self->a, PEER, 0));
	EXPECT_EQ(2ULL, get_word(&self->a, PEER, 8));
	EXPECT_EQ(2 * SEGMENT_BYTES + PAGE, pinned_bytes());
}

TEST_F(pair, segment_added_after_a_fork_is_not_the_childs)
{
	u64 *memory = private_memory(PAGE), *step = (u64 *)shared_memory(PAGE);
	pid_t child;

	memory[0] = 1;
	child = fork_child();
	if (!child) {
		AWAIT(nicam_acquire(step));
		_exit(memory[0] != 1);
	}
	ASSERT_EQ(0, add_segment(&self->b, 0, memory, PAGE));
	EXPECT_EQ(0, put_word(&self->a, PEER, 0, 2));
	nicam_release(step, 1);
	EXPECT_EQ(0, child_status(child));
	EXPECT_EQ(2ULL, memory[0]);
}

TEST_F(pair, nothing_lands_once_a_drop_has_returned)
{
	pid_t flood = fork_flood(&self->a, PEER);

	AWAIT(STAT(&self->b, frames_in) > 20);
	ASSERT_EQ(0, drop_segment(&self->b, SEGMENT));
	memset(self->b.memory, 0, SLOTS * PAGE);
	AWAIT(STAT(&self->b, refused));
	end_child(flood);
	EXPECT_TRUE(is_all(self->b.memory, 0, SLOTS * PAGE));
}

TEST_HARNESS_MAIN
