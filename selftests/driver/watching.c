// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What an administrator can see of a port: its fdinfo, and the tracepoints. */
#include <sys/stat.h>

#include "pair.h"
#include "process.h"

#define TRACING "/mnt/instances/nicam_test"

#define EXPECT_SHOWN(name) EXPECT_EQ((long)STAT(&self->b, name), port_info(&self->b, #name));

TEST_F(pair, fdinfo_shows_a_ports_holdings_and_counters)
{
	struct stat namespace;

	ASSERT_EQ(0, add_segment(&self->a, 0, private_memory(PAGE), 1));
	ASSERT_EQ(0, stat("/proc/self/ns/net", &namespace));
	EXPECT_NE(port_info(&self->a, "id"), port_info(&self->b, "id"));
	EXPECT_EQ((long)namespace.st_ino, port_info(&self->a, "namespace"));
	EXPECT_EQ(ntohs(endpoint_of(self->a.socket, "::").port), port_info(&self->a, "udp_port"));
	EXPECT_EQ(1, port_info(&self->a, "peers"));
	EXPECT_EQ(2, port_info(&self->a, "segments"));
	EXPECT_EQ(SEGMENT_BYTES + PAGE, port_info(&self->a, "pinned_bytes"));

	/* No frame has been sent, so these stay as they are set. */
	for (size_t i = 0; i < sizeof(struct nicam_port_stats) / sizeof(u64); i++)
		self->b.map->mapped.reserved2[i] = 100 * i;
	NICAM_STATS(EXPECT_SHOWN)

	ASSERT_EQ(-EFAULT, put_word(&self->a, PEER, AT(SEGMENT_BYTES), 1));
	EXPECT_EQ(1, port_info(&self->a, "doorbells"));
	EXPECT_GE(port_info(&self->a, "frames_out"), 1);
}

static void start_tracing(void)
{
	mount_privately("tracefs");
	MUST(!mkdir(TRACING, 0700) || errno == EEXIST);
	write_text(TRACING "/events/nicam/enable", "1");
}

static char *read_trace(void)
{
	static char text[65536];
	FILE *file = fopen(TRACING "/trace", "r");

	MUST(file);
	text[fread(text, 1, sizeof(text) - 1, file)] = 0;
	fclose(file);
	return text;
}

static void await_event(const char *event, struct raw_port *port, const char *details)
{
	char line[128];

	snprintf(line, sizeof(line), "nicam_%s: port=%ld%s", event, port_info(port, "id"), details);
	for (u64 give_up = now_ms() + PATIENCE_MS; !strstr(read_trace(), line); sched_yield()) {
		if (now_ms() > give_up)
			errx(1, "no '%s' in:\n%s", line, read_trace());
	}
}

TEST_F(pair, tracepoints_follow_a_get_from_command_to_completion)
{
	start_tracing();
	arm(&self->a, NICAM_EVENT_SENT);
	pack_get(&self->a, 5, AT(0), 24);
	queue_slot(&self->a, PEER, 5, NICAM_COMMAND_FETCH);
	add_peer(&self->a, 2, self->b.socket, 1, LOOPBACK6);
	pack_put(&self->a, 6, AT(0), "", 0);
	queue_slot(&self->a, 2, 6, 0);
	ASSERT_EQ(0, ring(&self->a));
	ASSERT_TRUE(is_readable(self->a.fd, PATIENCE_MS));

	await_event("command", &self->a, " peer=1 slot=5 length=48 lane=0");
	await_event("send", &self->a, " peer=1 length=48 frames=1");
	await_event("receive", &self->b, " peer=1 type=data");
	await_event("receive", &self->a, " peer=1 type=reply");
	await_event("complete", &self->a, " slot=5 status=0 length=24");
	await_event("wake", &self->a, "\n");
	await_event("stray", &self->b, " source=[::1]:");
	EXPECT_EQ(0, rmdir(TRACING));
}

/* The first put learns the route. */
TEST_F(pair, tracepoints_show_full_puts_leaving_together_and_landing_directly)
{
	const u32 length = FRAME_SIZE - sizeof(struct nicam_header) - sizeof(struct nicam_op);

	start_tracing();
	ASSERT_EQ(0, put_word(&self->a, PEER, AT(0), 1));
	for (u32 slot = 0; slot < 3; slot++) {
		pack_put(&self->a, slot, AT(0), self->a.memory, length);
		queue_slot(&self->a, PEER, slot, 0);
	}
	ASSERT_EQ(0, ring(&self->a));
	await_event("send", &self->a, " peer=1 length=4296 frames=3");
	AWAIT(strstr(read_trace(), "length=1432 busy=0 direct=1"));
	EXPECT_EQ(0, rmdir(TRACING));
}

TEST_HARNESS_MAIN
