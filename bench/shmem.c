// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The peers' side of the benchmark, for OpenSHMEM. */
#include <shmem.h>

#include "peer.h"

static long *symmetric;
static char *buffer;

static double time_get(const struct peer_run *run)
{
	double start = samples_now_us();

	if (!run->rank)
		shmem_getmem(buffer, symmetric, run->bytes, 1);
	return samples_now_us() - start;
}

static double time_atomic(const struct peer_run *run)
{
	double start = samples_now_us();

	if (!run->rank)
		shmem_long_atomic_fetch_add(symmetric, 1, 1);
	return samples_now_us() - start;
}

static const struct peer_op ops[] = {
	{ "get", time_get },
	{ "atomic", time_atomic },
	{},
};

int main(int argc, char **argv)
{
	struct peer_run run;
	const struct peer_op *op = peer_parse(&run, ops, argc, argv);

	shmem_init();
	run.rank = shmem_my_pe();
	run.size = shmem_n_pes();
	symmetric = shmem_calloc(1, run.bytes + sizeof(*symmetric));
	buffer = peer_buffer(&run);
	peer_measure(&run, op);
	shmem_barrier_all();
	free(buffer);
	shmem_finalize();
	return 0;
}
