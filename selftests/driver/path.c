// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Routes and the firewall stop a port's frames in both directions, from one frame to the next. */
#include <kselftest_harness.h>

#include "link.h"

#define DROP(hook, match)                                                              \
	"nft 'add table inet wall; add chain inet wall rules { type filter hook " hook \
	" priority 0; }; add rule inet wall rules " match " drop'"
#define LET_PASS "nft delete table inet wall"

#define ROUTE(verb, host) \
	"ip route " verb " prohibit 10.0.0." host " && ip route " verb " prohibit fd00::" host

#define RULE(verb) \
	"for family in -4 -6; do ip $family rule " verb " uidrange 65534-65534 prohibit; done"

/* Probes that go unanswered before the test believes that the path is closed. */
#define PROBES 5

FIXTURE(path)
{
	struct link link;
};

FIXTURE_VARIANT(path)
{
	const char *close, *open;
	bool at_target, stops_requests;
};

FIXTURE_VARIANT_ADD(path, senders_output_by_owner){ DROP("output", "meta skuid 65534"), LET_PASS,
						    .stops_requests = true };
FIXTURE_VARIANT_ADD(path, targets_input){ DROP("input", "meta l4proto udp"), LET_PASS,
					  .at_target = true, .stops_requests = true };
FIXTURE_VARIANT_ADD(path, targets_output_by_owner){ DROP("output", "meta skuid 65534"), LET_PASS,
						    .at_target = true };
FIXTURE_VARIANT_ADD(path, senders_input){ DROP("input", "meta l4proto udp"), LET_PASS };
FIXTURE_VARIANT_ADD(path, senders_rule_by_owner){ RULE("add"), RULE("delete"),
						  .stops_requests = true };
FIXTURE_VARIANT_ADD(path, targets_route){ ROUTE("add", "1"), ROUTE("delete", "1"),
					  .at_target = true };

FIXTURE_SETUP(path)
{
	link_open(&self->link);
	link_start(&self->link);
}

FIXTURE_TEARDOWN(path)
{
}

TEST_F(path, holds_frames_while_it_is_closed)
{
	struct link_end *end = variant->at_target ? &self->link.far : &self->link.near;
	struct raw_port *sender = &self->link.near.port, *target = &self->link.far.port;
	u64 word = 2, sent;

	/* Whatever the driver remembers of an open path, it has now. */
	for (u32 peer = OVER_IPV4; peer <= OVER_IPV6; peer++)
		ASSERT_EQ(0, put_word(sender, peer, AT(8 * peer), 1));

	run_at(end, variant->close);
	sent = STAT(sender, frames_out);
	for (u32 peer = OVER_IPV4; peer <= OVER_IPV6; peer++) {
		pack_put(sender, peer, AT(8 * peer), &word, sizeof(word));
		pack_get(sender, peer, AT(8 * peer), sizeof(word));
		queue_slot(sender, peer, peer, NICAM_COMMAND_FETCH);
	}
	ASSERT_EQ(0, ring(sender));
	if (!variant->stops_requests)
		AWAIT(word_at(target, 0) == word && word_at(target, 8) == word);
	AWAIT(STAT(sender, frames_out) > sent + 2 * PROBES || has_completion(sender));
	EXPECT_FALSE(has_completion(sender));
	if (variant->stops_requests)
		EXPECT_TRUE(word_at(target, 0) == 1 && word_at(target, 8) == 1);

	run_at(end, variant->open);
	for (u32 peer = OVER_IPV4; peer <= OVER_IPV6; peer++) {
		struct nicam_completion completion = next_completion(sender);

		ASSERT_EQ(0, completion.status);
		EXPECT_EQ(word, *(u64 *)slot_data(sender, completion.slot));
	}
}

TEST_HARNESS_MAIN
