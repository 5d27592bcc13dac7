// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Rank 0 prints the job's start-up time, and its ranks' mean memory, once all have started. */
#include <nicam.h>

#include "footprint.h"
#include "tools/need.h"
#include "tools/samples.h"

int main(void)
{
	double start = samples_now_us(), now, resident;
	struct nicam_port *port;

	need(nicam_init(&port));
	now = samples_now_us();
	/* One machine's clocks agree, so this leaves out the wait for the last rank. */
	need(nicam_allreduce(nicam_world(port), &start, &start, 1, NICAM_DOUBLE, NICAM_MAX));
	resident = (double)footprint_resident() / nicam_size(port);
	need(nicam_allreduce(nicam_world(port), &resident, &resident, 1, NICAM_DOUBLE, NICAM_SUM));
	if (!nicam_rank(port))
		printf("| %d | %d | `%s` | %.0f | %.1f | %.1f |\n", nicam_size(port),
		       nicam_nodes(port), nicam_board(port), (now - start) / 1000,
		       resident / (1 << 20), (double)footprint_bpf() / (1 << 20));
	return need(nicam_finalize(port));
}
