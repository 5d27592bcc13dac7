// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* For the two nodes of pair.nif. */
#include <conc.h>
#include <stdio.h>

#include "../lib/case.h"

#define FIRST (_node_number == 1)
#define LONGEST 5000003

static Channel *main_line, *second_line;

static void stream_out(Process *self, Channel *channel, int count)
{
	for (int i = 0; i < count; i++)
		VChanOutInt(channel, i);
}

static void stream_in(Process *self, Channel *channel, int count)
{
	for (int i = 0; i < count; i++)
		EQUAL(VChanInInt(channel), i);
}

static void run_both(Process *one, Process *other)
{
	ProcPar(one, other, NULL);
	ProcFree(one);
	ProcFree(other);
}

CASE(both_directions_flow_at_once)
{
	run_both(ProcAlloc(stream_out, 0, 2, main_line, 2000),
		 ProcAlloc(stream_in, 0, 2, main_line, 2000));
}

CASE(a_send_waits_for_the_other_nodes_receive)
{
	Channel *soft = ChanAlloc();

	if (FIRST) {
		VChanOutInt(main_line, 5);
		VChanOutChar(second_line, 'x');
	} else {
		EQUAL(VProcAlt(soft, second_line, main_line, 0), 2);
		EQUAL(VProcTimerAlt(Time() + 200, second_line, NULL), -1);
		EQUAL(VChanInInt(main_line), 5);
		EQUAL(VChanInChar(second_line), 'x');
	}
	ChanFree(soft);
}

CASE(messages_of_any_length_cross)
{
	static const size_t lengths[] = { 0, 1, 1441, 8192, 8193, 32768, 32769, 100001, LONGEST };
	char *buffer = suite_buffer(LONGEST);

	for (int i = 0; i < 18; i++) {
		size_t length = lengths[i / 2];

		if (FIRST == i % 2) {
			suite_fill(buffer, length, i);
			VChanOut(main_line, buffer, length);
			memset(buffer, 0, length);
		} else {
			VChanIn(main_line, buffer, length);
			CHECK(suite_matches(buffer, length, i));
			EQUAL(buffer[length], 0);
		}
	}
}

/* With one worker, the soft stream would stop if a wait for the other node held it. */
CASE(one_alt_mixes_both_kinds)
{
	Channel *list[] = { main_line, ChanAlloc(), NULL };
	Process *near = ProcAlloc(stream_out, 0, 2, list[1], 500);
	struct nicam_group group = {};
	int seen[2] = {};

	if (FIRST) {
		nicam_spawn(&group, &near->task);
		while (seen[0] + seen[1] < 1000) {
			int index = VProcAltList(list);

			EQUAL(VChanInInt(list[index]), seen[index]++);
		}
		nicam_join(&group);
	} else {
		stream_out(NULL, main_line, 500);
	}
	ProcFree(near);
	ChanFree(list[1]);
}

static void talk_first_then_cross(Process *self, Channel *soft)
{
	stream_in(self, soft, 100);
	VChanOutInt(main_line, 0);
}

static void wait_for_the_other_node(Process *self, Channel *soft)
{
	run_both(ProcAlloc(stream_in, 0, 2, main_line, 1), ProcAlloc(stream_out, 0, 2, soft, 100));
}

CASE(a_remote_wait_blocks_no_worker)
{
	Channel *soft = ChanAlloc();

	run_both(ProcAlloc(wait_for_the_other_node, 0, 1, soft),
		 ProcAlloc(talk_first_then_cross, 0, 1, soft));
	ChanFree(soft);
}

static void add_up(Process *self, int *sum)
{
	for (int i = 0; i < 300; i++)
		*sum += VChanInInt(main_line);
}

CASE(processes_share_a_virtual_end)
{
	int sums[2] = {};

	if (FIRST) {
		run_both(ProcAlloc(stream_out, 0, 2, main_line, 300),
			 ProcAlloc(stream_out, 0, 2, main_line, 300));
		return;
	}
	run_both(ProcAlloc(add_up, 0, 1, &sums[0]), ProcAlloc(add_up, 0, 1, &sums[1]));
	EQUAL(sums[0] + sums[1], 300 * 299);
}

CASE(a_channel_within_a_node_is_full_duplex)
{
	Channel *left = VChan(10), *right = VChan(11);
	Process *all[] = { ProcAlloc(stream_out, 0, 2, left, 100),
			   ProcAlloc(stream_out, 0, 2, right, 200),
			   ProcAlloc(stream_in, 0, 2, left, 200),
			   ProcAlloc(stream_in, 0, 2, right, 100), NULL };

	ProcParList(all);
	for (int i = 0; all[i]; i++)
		ProcFree(all[i]);
	ChanFree(left);
}

CASE(a_sleeping_node_wakes_for_a_message)
{
	if (FIRST) {
		ProcWait(300);
		stream_out(NULL, main_line, 1);
	} else {
		stream_in(NULL, main_line, 1);
	}
}

CASE(counts_differ, ALONE)
{
	if (FIRST)
		VChanOutChar(main_line, 1);
	else
		VChanInInt(main_line);
}

CASE(opened_twice, ALONE)
{
	if (!FIRST)
		VChan(3);
}

CASE(not_wired, ALONE)
{
	if (!FIRST)
		VChan(2);
}

CASE(the_other_node_exits, ALONE)
{
	if (FIRST)
		exit(0);
	VChanInInt(main_line);
}

CASE(the_other_node_exits_during_an_alt, ALONE)
{
	if (FIRST)
		exit(0);
	VProcAlt(main_line, NULL);
}

static void chatter(Process *self)
{
	(FIRST ? stream_out : stream_in)(self, main_line, INT32_MAX);
}

CASE(main_returns_while_processes_talk, ALONE)
{
	ProcRun(ProcAlloc(chatter, 0, 0));
	ProcWait(100);
}

static void exit_later(Process *self)
{
	ProcWait(100);
	exit(0);
}

CASE(two_processes_exit, ALONE)
{
	if (FIRST) {
		ProcRun(ProcAlloc(exit_later, 0, 0));
		exit(0);
	}
	ProcWait(2000);
	exit(0);
}

CASE(each_echoes_its_input, ALONE)
{
	char line[64];

	EQUAL(fileno(stdin), 0);
	while (fgets(line, sizeof(line), stdin)) {
		printf("line ");
		ProcWait(1);
		fputs(line, stdout);
	}
}

static void settle(void)
{
	if (FIRST)
		stream_out(NULL, second_line, 1);
	else
		stream_in(NULL, second_line, 1);
}

int main(int argc, char **argv)
{
	suite_list_if_asked(argc, argv);
	main_line = VChan(FIRST ? 2 : 3);
	second_line = VChan(32767);
	suite_run(argc, argv, _node_number - 1, 2, settle);
	return 0;
}
