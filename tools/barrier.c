// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* nicam_barrier: what a barrier costs, alone or behind computation. */
#include <err.h>
#include <nicam.h>
#include <stdio.h>

#include "need.h"
#include "options.h"
#include "samples.h"

static const char help[] =
	"Usage: nicam_run -n RANKS [--nodes N] nicam_barrier [OPTIONS]\n"
	"Times a barrier of all ranks on rank 0, and checks that it holds them back.\n\n"
	"  --overlap MICROSECONDS   compute so long between its start and the wait, and\n"
	"                           give only the time spent in the library\n"
	"  --iterations COUNT       5000 by default, and fewer for many ranks or long overlaps\n" COMMON_HELP;

#define CHECKS 50
#define RUN_US 1000000

struct plan {
	unsigned long overlap_us, iterations;
	bool overlap, json;
};

static double time_barrier(struct nicam_port *port, const struct plan *plan)
{
	double start = samples_now_us(), started, resumed;
	struct nicam_request request;

	if (!plan->overlap) {
		need(nicam_barrier(nicam_world(port)));
		return samples_now_us() - start;
	}
	need(nicam_barrier_start(nicam_world(port), &request));
	started = samples_now_us();
	samples_compute((double)plan->overlap_us);
	resumed = samples_now_us();
	need(nicam_wait(port, &request));
	return started - start + samples_now_us() - resumed;
}

/* Each rank counts itself in at the next one, and one of them is late each time. */
static void check_barriers(struct nicam_port *port, const struct plan *plan)
{
	struct plan brief = { .overlap = plan->overlap };
	int rank = nicam_rank(port), size = nicam_size(port);
	struct nicam_mem counter;

	need(nicam_alloc(port, sizeof(uint64_t), &counter));
	for (int round = 1; round <= CHECKS; round++) {
		uint64_t seen;

		if (round % size == rank)
			samples_compute(100);
		need(nicam_atomic64(port, (rank + 1) % size, nicam_at(&counter, 0),
				    NICAM_ATOMIC_ADD, 1, NULL));
		time_barrier(port, &brief);
		seen = __atomic_load_n((uint64_t *)counter.base, __ATOMIC_ACQUIRE);
		if (seen != (uint64_t)round && seen != (uint64_t)round + 1)
			errx(EXIT_FAILURE, "rank %d left barrier %d with a count of %lu", rank,
			     round, seen);
	}
	need(nicam_free(port, &counter));
}

static void print_result(struct nicam_port *port, const struct plan *plan,
			 const struct summary *summary)
{
	if (plan->json) {
		printf("{\"op\": \"barrier\", \"board\": \"%s\", \"ranks\": %d, \"nodes\": %d, \"overlap_us\": %lu, \"iterations\": %lu, ",
		       nicam_board(port), nicam_size(port), nicam_nodes(port), plan->overlap_us,
		       plan->iterations);
		samples_print_json(summary);
		return;
	}
	printf("nicam_barrier: board %s%s\n", nicam_board(port),
	       plan->overlap ? ", time in the library" : "");
	printf("%7s %7s %11s %11s %11s\n", "ranks", "nodes", "overlap us", "median us", "p99 us");
	printf("%7d %7d %11lu %11.2f %11.2f\n", nicam_size(port), nicam_nodes(port),
	       plan->overlap_us, summary->median_us, summary->p99_us);
}

static void parse(struct plan *plan, int argc, char **argv)
{
	static const struct option options[] = {
		{ "overlap", required_argument, NULL, 'o' },
		{ "iterations", required_argument, NULL, 'i' },
		COMMON_OPTIONS,
	};

	for (int option; (option = options_next(argc, argv, options, help, &plan->json)) >= 0;) {
		if (option == 'i') {
			plan->iterations = options_number("--iterations", optarg, 1, 100000000);
		} else {
			plan->overlap_us = options_number("--overlap", optarg, 0, 60000000);
			plan->overlap = true;
		}
	}
}

int main(int argc, char **argv)
{
	struct nicam_port *port;
	struct samples samples;
	struct summary summary;
	struct plan plan = {};

	parse(&plan, argc, argv);
	need(nicam_init(&port));
	if (!plan.iterations) {
		unsigned long fitting = RUN_US / (plan.overlap_us + 10UL * nicam_size(port));

		plan.iterations = fitting > 5000 ? 5000 : fitting < 5 ? 5 : fitting;
	}
	check_barriers(port, &plan);

	samples_start(&samples, plan.iterations);
	for (size_t round = 0; round < samples_rounds(plan.iterations); round++)
		samples_add(&samples, time_barrier(port, &plan));
	summary = samples_finish(&samples);
	if (!nicam_rank(port))
		print_result(port, &plan, &summary);
	return need(nicam_finalize(port));
}
