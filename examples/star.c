// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A star of nine nodes around node 5, whatever the cables:
 *   nicam_run --nif mesh.nif
 *   nicam_run --nif ring.nif --wired
 */
#include <conc.h>
#include <stdio.h>

#define NODES 9
#define CENTRE 5

static void centre(void)
{
	Channel *rays[NODES] = { NULL };
	int sum = 0;

	for (int i = 0; i < NODES - 1; i++)
		rays[i] = VChan(2 + i);
	for (int i = 0; i < NODES - 1; i++)
		sum += VChanInInt(rays[VProcAltList(rays)]);
	printf("node %d: the sum is %d\n", _node_number, sum);
	for (int i = 0; i < NODES - 1; i++)
		VChanOutInt(rays[i], sum);
}

int main(void)
{
	Channel *ray;

	if (_node_number == CENTRE) {
		centre();
		return 0;
	}
	ray = VChan(_node_number + NODES);
	VChanOutInt(ray, _node_number);
	printf("node %d: heard %d\n", _node_number, VChanInInt(ray));
	return 0;
}
