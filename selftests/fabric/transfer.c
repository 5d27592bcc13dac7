// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sends, receives and their completions. */
#include "suite.h"

#define LARGE 130000

static void post(void *buffer, size_t room, uint64_t tag)
{
	OK(fi_trecv(ep, buffer, room, NULL, previous, tag, 0, buffer));
}

static void send_with(uint64_t flags, void *data, size_t length, uint64_t tag)
{
	struct iovec vector = { data, length };

	OK(fi_tsendmsg(ep, &(struct fi_msg_tagged){ &vector, NULL, 1, next, tag, 0, data, 99 },
		       flags));
}

static void receive_with(uint64_t flags, void *buffer, size_t room, uint64_t tag, void *context)
{
	struct iovec vector = { buffer, room };

	OK(fi_trecvmsg(ep,
		       &(struct fi_msg_tagged){ &vector, NULL, 1, previous, tag, 0, context, 0 },
		       flags));
}

static bool peek(uint64_t flags, uint64_t tag, void *context, struct fi_cq_tagged_entry *entry)
{
	receive_with(FI_PEEK | FI_COMPLETION | flags, NULL, 0, tag, context);
	if (fi_cq_read(receives, entry, 1) == 1)
		return true;
	EQUAL(suite_error(receives).err, FI_ENOMSG);
	return false;
}

CASE(entries_give_context_flags_length_tag_data_and_source)
{
	char *sent = suite_buffer(LARGE), *got = suite_buffer(LARGE + 1);
	const uint64_t tag = UINT64_MAX >> 2;
	struct fi_cq_tagged_entry entry;
	fi_addr_t source;

	suite_open((struct setup){});
	suite_fill(sent, LARGE, rank);
	OK(fi_trecv(ep, got, LARGE + 1, NULL, FI_ADDR_UNSPEC, tag - 0xf, 0xf, got));
	OK(fi_tsenddata(ep, sent, LARGE, NULL, 0xfedcba98, next, tag, sent));
	entry = suite_entry(receives, &source);
	CHECK(entry.op_context == got && entry.len == LARGE && entry.tag == tag);
	CHECK(entry.flags == (FI_RECV | FI_TAGGED | FI_REMOTE_CQ_DATA) && entry.data == 0xfedcba98);
	CHECK(source == (fi_addr_t)previous && suite_matches(got, LARGE, previous));
	entry = suite_entry(sends, NULL);
	CHECK(entry.op_context == sent && entry.flags == (FI_SEND | FI_TAGGED));
	suite_sync();

	OK(fi_inject(ep, "untagged", 8, next) ?: fi_tinject(ep, "tagged", 6, next, 0));
	OK(fi_trecv(ep, got, LARGE, NULL, previous, 0, UINT64_MAX, NULL));
	entry = suite_entry(receives, NULL);
	CHECK(entry.len == 6 && entry.flags == (FI_RECV | FI_TAGGED));
	OK(fi_recvv(ep, &(struct iovec){ got, LARGE }, NULL, 1, previous, NULL));
	entry = suite_entry(receives, NULL);
	CHECK(entry.len == 8 && entry.flags == (FI_RECV | FI_MSG) && !memcmp(got, "untagged", 8));
	CHECK(suite_is_empty(sends));
}

CASE(a_directed_receive_takes_only_its_source_which_may_be_itself)
{
	int got;

	suite_open((struct setup){});
	for (int to = 0; to < size; to++)
		OK(fi_tinject(ep, &rank, sizeof(rank), to, 0));
	for (int i = 1; i <= size; i++) {
		OK(fi_trecv(ep, &got, sizeof(got), NULL, (rank + i) % size, 0, 0, NULL));
		suite_entry(receives, NULL);
		EQUAL(got, (rank + i) % size);
	}
}

CASE(a_plain_endpoint_ignores_the_source_and_a_short_format_is_packed)
{
	struct fi_cq_msg_entry entries[4] = {};
	char got[3];

	suite_open((struct setup){ .caps = FI_MSG, .format = FI_CQ_FORMAT_MSG });
	for (int i = 0; i < 3; i++)
		OK(fi_send(ep, "a", 1, NULL, next, &got[i]));
	EQUAL(fi_cq_read(sends, entries, 2), 2);
	CHECK(entries[1].op_context == &got[1] && suite_is_zero(&entries[2], 2 * sizeof(*entries)));
	for (int i = 0; i < 3; i++) {
		OK(fi_recv(ep, &got[i], 1, NULL, rank, NULL));
		EQUAL(suite_entry(receives, NULL).len, 1);
	}
}

CASE(truncation_and_cancelling_are_reported_even_when_success_is_not)
{
	char *sent = suite_buffer(LARGE), *got = suite_buffer(LARGE);
	uint64_t defaults = FI_TRANSMIT | FI_COMPLETION;
	struct fi_cq_err_entry error;

	suite_open((struct setup){ .binding = FI_SELECTIVE_COMPLETION });
	post(got, 1, 5);
	post(got + 1, 1, 5);
	OK(fi_cancel(&ep->fid, got) ?: fi_cancel(&ep->fid, got));
	error = suite_error(receives);
	CHECK(error.err == FI_ECANCELED && error.op_context == got);
	suite_sync();
	OK(fi_tsend(ep, "x", 1, NULL, next, 5, NULL));
	EVENTUALLY(__atomic_load_n(&got[1], __ATOMIC_RELAXED) == 'x');
	CHECK(!got[0] && suite_is_empty(sends) && suite_is_empty(receives));

	OK(fi_control(&ep->fid, FI_SETOPSFLAG, &defaults));
	suite_fill(sent, LARGE, 1);
	for (size_t length = LARGE / 1000; length <= LARGE; length *= 1000) {
		OK(fi_tsenddata(ep, sent, length, NULL, 7, next, 6, NULL));
		post(got, length - 30, 6);
		error = suite_error(receives);
		CHECK(error.err == FI_ETRUNC && error.len == length - 30 && error.olen == 30);
		CHECK(error.op_context == got && error.tag == 6 && error.data == 7);
		CHECK(suite_matches(got, length - 30, 1) && suite_is_zero(got + length - 30, 30));
		suite_entry(sends, NULL);
	}
}

CASE(a_peek_may_claim_or_discard)
{
	char *sent = suite_buffer(LARGE), *got = suite_buffer(LARGE);
	struct fi_cq_tagged_entry entry;
	struct fi_context claims[2];

	suite_open((struct setup){});
	CHECK(!peek(0, 1, NULL, &entry));
	suite_sync();
	suite_fill(sent, LARGE, rank);
	for (int i = 0; i < 3; i++)
		send_with(FI_REMOTE_CQ_DATA, sent, LARGE - i, 1);
	EVENTUALLY(peek(0, 1, got, &entry));
	CHECK(entry.op_context == got && entry.len == LARGE && entry.data == 99 && !entry.buf);
	CHECK(peek(FI_CLAIM, 1, &claims[0], &entry) && entry.len == LARGE);
	EVENTUALLY(peek(FI_CLAIM, 1, &claims[1], &entry));
	EVENTUALLY(peek(FI_DISCARD, 1, NULL, &entry));
	CHECK(entry.len == LARGE - 2 && !peek(0, 1, NULL, &entry));

	receive_with(FI_CLAIM | FI_DISCARD, NULL, 0, 1, &claims[1]);
	CHECK(suite_entry(receives, NULL).op_context == &claims[1]);
	receive_with(FI_CLAIM, got, LARGE, 1, &claims[0]);
	CHECK(suite_entry(receives, NULL).len == LARGE && suite_matches(got, LARGE, previous));
	for (int i = 0; i < 3; i++)
		suite_entry(sends, NULL);
}

CASE(delivery_needs_no_receive_and_a_match_does)
{
	struct fi_cq_tagged_entry entry;
	char byte = 0;

	suite_open((struct setup){});
	send_with(FI_DELIVERY_COMPLETE, &byte, 1, 1);
	suite_entry(sends, NULL);
	suite_sync();
	CHECK(peek(0, 1, NULL, &entry));

	send_with(FI_MATCH_COMPLETE, &byte, 1, 2);
	EVENTUALLY(peek(0, 2, NULL, &entry));
	suite_sync();
	CHECK(suite_is_empty(sends));
	suite_sync();
	post(NULL, 0, 2);
	EQUAL(suite_error(receives).olen, 1);
	suite_entry(sends, NULL);
}

/* The receiver keeps so much that it drops the last messages' data, and asks for it again. */
CASE(an_injected_buffer_is_free_at_once_even_when_the_receiver_is_full)
{
	enum {
		FILLER = 32768,
		FILLERS = 2400,
		COUNT = 1000
	};
	char *filler = suite_buffer(FILLER);
	struct fi_cq_tagged_entry entry;
	int value;

	suite_open((struct setup){ .binding = FI_SELECTIVE_COMPLETION });
	for (int i = 0; i < FILLERS; i++)
		send_with(0, filler, FILLER, 0);
	for (value = 0; value < COUNT; value++)
		OK(fi_tinject(ep, &value, sizeof(value), next, 1 + value));
	EVENTUALLY(peek(0, COUNT, NULL, &entry));
	for (int i = 0; i < COUNT; i++) {
		receive_with(FI_COMPLETION, &value, sizeof(value), 1 + i, NULL);
		suite_entry(receives, NULL);
		EQUAL(value, i);
	}
}
