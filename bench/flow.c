// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Traffic for bench/congestion. Rank 0 is the target.
 *   flow stream SECONDS   the others put all the while; it prints each one's Mbit/s, a line each
 *   flow echo ROUNDS      it prints the median and the 99.9th percentile of a round trip, in us
 */
#include <nicam.h>
#include <stdio.h>
#include <string.h>

#include "tools/need.h"
#include "tools/samples.h"

#define PIECE 65536

static struct nicam_port *port;
static struct nicam_mem mem;

/* Each sender's word counts the bytes that have landed, and a last one tells them to stop. */
static void stream(double seconds)
{
	int rank = nicam_rank(port), size = nicam_size(port);
	struct nicam_notice count = { nicam_at(&mem, rank * sizeof(uint64_t)), NICAM_ATOMIC_ADD,
				      PIECE };
	uint64_t *words = mem.base, before[size];
	static char piece[PIECE];
	double start;

	while (rank && !__atomic_load_n(words, __ATOMIC_RELAXED))
		need(nicam_put_notify(port, 0, nicam_at(&mem, PIECE), piece, PIECE, &count));
	if (rank)
		return;
	nanosleep(&(struct timespec){ .tv_nsec = 500000000 }, NULL);
	memcpy(before, words, sizeof(before));
	start = samples_now_us();
	nanosleep(&(struct timespec){ .tv_sec = (time_t)seconds }, NULL);
	for (int sender = 1; sender < size; sender++)
		printf("%.1f\n",
		       (double)(words[sender] - before[sender]) * 8 / (samples_now_us() - start));
	for (int sender = 1; sender < size; sender++)
		need(nicam_atomic64(port, sender, nicam_at(&mem, 0), NICAM_ATOMIC_SET, 1, NULL));
}

static void echo(uint64_t rounds)
{
	int rank = nicam_rank(port);
	struct samples samples;
	struct summary summary;

	samples_start(&samples, rounds);
	for (uint64_t round = 1; round <= samples_rounds(rounds); round++) {
		double start = samples_now_us();

		if (rank)
			need(nicam_wait_until(port, mem.base, NICAM_GE, round));
		need(nicam_put(port, !rank, nicam_at(&mem, 0), &round, sizeof(round)));
		need(nicam_wait_until(port, mem.base, NICAM_GE, round));
		samples_add(&samples, samples_now_us() - start);
	}
	summary = samples_finish(&samples);
	if (!rank)
		printf("%.1f %.0f\n", summary.median_us, summary.p999_us);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return EXIT_FAILURE;
	need(nicam_init(&port) ?: nicam_alloc(port, (size_t)2 * PIECE, &mem));
	if (!strcmp(argv[1], "stream"))
		stream(strtod(argv[2], NULL));
	else
		echo(strtoul(argv[2], NULL, 10));
	return need(nicam_finalize(port));
}
