/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the benchmark's programs share: PROGRAM OP BYTES OVERLAP_US ITERATIONS [TIMES]
 * prints one JSON line. Where an operation heeds TIMES, a round is so many of it.
 */
#ifndef NICAM_BENCH_PEER_H
#define NICAM_BENCH_PEER_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/samples.h"

struct peer_run {
	int rank, size;
	size_t bytes, iterations, times;
	double overlap_us;
};

struct peer_op {
	const char *name;
	/* Called on every rank for every round. Returns the time that counts, on rank 0. */
	double (*time)(const struct peer_run *run);
};

static inline const struct peer_op *peer_parse(struct peer_run *run, const struct peer_op *ops,
					       int argc, char **argv)
{
	if (argc != 5 && argc != 6)
		errx(2, "usage: %s OP BYTES OVERLAP_US ITERATIONS [TIMES]", argv[0]);
	run->bytes = strtoul(argv[2], NULL, 10);
	run->overlap_us = strtod(argv[3], NULL);
	run->iterations = strtoul(argv[4], NULL, 10);
	run->times = argc > 5 ? strtoul(argv[5], NULL, 10) : 1;
	for (; ops->name; ops++) {
		if (!strcmp(ops->name, argv[1]))
			return ops;
	}
	errx(2, "there is no operation %s", argv[1]);
}

/* The strided row moves one column of doubles, of a matrix with rows this long. */
#define PEER_ROW_BYTES 512
#define PEER_COLUMN_MAX 65536

static inline size_t peer_column_span(const struct peer_run *run)
{
	return run->bytes > PEER_COLUMN_MAX ? 0 : run->bytes / sizeof(double) * PEER_ROW_BYTES;
}

/* Room for every rank's bytes, or a column's rows. It is written to, so its pages are real. */
static inline void *peer_buffer(const struct peer_run *run)
{
	size_t size = run->bytes * run->size + peer_column_span(run) + 64;
	void *buffer = malloc(size);

	if (!buffer)
		err(EXIT_FAILURE, "no memory for %zu bytes", size);
	return memset(buffer, 1, size);
}

static inline uint64_t peer_next_key(void)
{
	static uint64_t key = 1;

	key = key * 6364136223846793005 + 1442695040888963407;
	return key;
}

/* Computes, and returns for how long. */
static inline double peer_overlap(const struct peer_run *run)
{
	double start = samples_now_us();

	samples_compute(run->overlap_us);
	return samples_now_us() - start;
}

static inline void peer_measure(const struct peer_run *run, const struct peer_op *op)
{
	struct samples samples;
	struct summary summary;

	samples_start(&samples, run->iterations);
	for (size_t round = 0; round < samples_rounds(run->iterations); round++)
		samples_add(&samples, op->time(run));
	summary = samples_finish(&samples);
	if (run->rank)
		return;
	printf("{\"op\": \"%s\", ", op->name);
	samples_print_json(&summary);
	fflush(stdout);
}

#endif
