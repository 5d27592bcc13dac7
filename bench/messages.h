/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The rows of messages between two ranks, for any library. Its includer defines
 * message_request and the four functions that these call.
 */
#ifndef NICAM_BENCH_MESSAGES_H
#define NICAM_BENCH_MESSAGES_H

#include "peer.h"

#define MESSAGES_MAX 10000
#define CONTROL_TAG MESSAGES_MAX

static message_request requests[MESSAGES_MAX];

static inline double time_ping_pong(const struct peer_run *run)
{
	double start = samples_now_us();

	for (size_t i = 0; i < run->times; i++) {
		if (!run->rank)
			send_message(run, run->bytes, 0);
		receive_message(run, run->bytes, 0);
		if (run->rank)
			send_message(run, run->bytes, 0);
	}
	return (samples_now_us() - start) / 2;
}

/* Rank 0 sends a window of messages, and is told when all have been received. */
static inline double time_window(const struct peer_run *run, bool reverse)
{
	double start = samples_now_us();

	if (run->times > MESSAGES_MAX)
		errx(2, "a window can have %d messages", MESSAGES_MAX);
	for (size_t i = 0; i < run->times; i++)
		start_message(run, !run->rank, (int)(reverse && run->rank ? run->times - 1 - i : i),
			      &requests[i]);
	finish_messages(run->times, requests);
	(run->rank ? send_message : receive_message)(run, 0, CONTROL_TAG);
	return samples_now_us() - start;
}

/* Both send a window at once. */
static inline double time_both_ways(const struct peer_run *run)
{
	double start = samples_now_us();

	if (2 * run->times > MESSAGES_MAX)
		errx(2, "a window can have %d messages", MESSAGES_MAX / 2);
	for (size_t i = 0; i < 2 * run->times; i++)
		start_message(run, i >= run->times, (int)(i % run->times), &requests[i]);
	finish_messages(2 * run->times, requests);
	return samples_now_us() - start;
}

static inline double time_stream(const struct peer_run *run)
{
	return time_window(run, false);
}

static inline double time_reverse(const struct peer_run *run)
{
	return time_window(run, true);
}

#define MESSAGE_OPS                                                 \
	{ "ping-pong", time_ping_pong }, { "stream", time_stream }, \
		{ "both-ways", time_both_ways },                    \
	{                                                           \
		"reverse", time_reverse                             \
	}

#endif
