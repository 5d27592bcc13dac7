// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A node's program for nif_test.sh:
 *
 *   node echo        node 1 sends numbers over handle 2, and the other end sends them back
 *   node all NODES   every node exchanges blocks with every other, whose number + 1 is the handle
 *   node read LINES  prints that many lines of standard input
 */
#include <conc.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ECHOES 1000
#define NODES_MAX 8
#define BLOCKS 10
#define BLOCK_INTS 25000 /* many frames */

static void echo(void)
{
	Channel *channel = VChan(2);

	for (int i = 0; i < ECHOES; i++) {
		if (_node_number != 1) {
			VChanOutInt(channel, VChanInInt(channel) + 1);
			continue;
		}
		VChanOutInt(channel, i);
		if (VChanInInt(channel) != i + 1)
			errx(EXIT_FAILURE, "echo %d is wrong", i);
	}
}

struct peer {
	int node;
	Channel *channel;
	int out[BLOCK_INTS], in[BLOCK_INTS];
};

static int word(int from, int to, int block, int index)
{
	return ((from * NODES_MAX + to) * BLOCKS + block) * BLOCK_INTS + index;
}

static void send_blocks(Process *self, struct peer *peer)
{
	for (int block = 0; block < BLOCKS; block++) {
		for (int i = 0; i < BLOCK_INTS; i++)
			peer->out[i] = word(_node_number, peer->node, block, i);
		VChanOut(peer->channel, peer->out, sizeof(peer->out));
	}
}

static void receive_blocks(Process *self, struct peer *peer)
{
	for (int block = 0; block < BLOCKS; block++) {
		VChanIn(peer->channel, peer->in, sizeof(peer->in));
		for (int i = 0; i < BLOCK_INTS; i++)
			if (peer->in[i] != word(peer->node, _node_number, block, i))
				errx(EXIT_FAILURE, "block %d from node %d is wrong", block,
				     peer->node);
	}
}

static void all(int nodes)
{
	static struct peer peers[NODES_MAX + 1];
	Process *processes[2 * NODES_MAX + 1] = {}, **next = processes;

	for (int node = 1; node <= nodes && node <= NODES_MAX; node++) {
		if (node == _node_number)
			continue;
		peers[node].node = node;
		peers[node].channel = VChan(node + 1);
		*next++ = ProcAlloc(send_blocks, 0, 1, &peers[node]);
		*next++ = ProcAlloc(receive_blocks, 0, 1, &peers[node]);
	}
	ProcParList(processes);
	while (next > processes)
		ProcFree(*--next);
}

static void read_lines(int count)
{
	char line[64];

	while (count-- && fgets(line, sizeof(line), stdin))
		printf("node %d read %s", _node_number, line);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "echo"))
		echo();
	else if (argc == 3 && !strcmp(argv[1], "all"))
		all(atoi(argv[2]));
	else if (argc == 3 && !strcmp(argv[1], "read"))
		read_lines(atoi(argv[2]));
	else
		errx(EXIT_FAILURE, "usage: node echo|all NODES|read LINES");
	printf("node %d is done\n", _node_number);
	return fflush(stdout);
}
