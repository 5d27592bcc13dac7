// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The firmware's tests, on a simulated network. Each run takes a new seed,
 * which a failure prints. NICAM_SEED=n replays it; -t NAME picks one test.
 *
 * The harness keeps its list of tests in one translation unit, so the tests
 * are included here. Each runs in a process of its own, in a new world.
 */
#include <time.h>

#include "tests/arithmetic.c"
#include "tests/collectives.c"
#include "tests/congestion.c"
#include "tests/delivery.c"
#include "tests/liveness.c"
#include "tests/not_ready.c"
#include "tests/protection.c"
#include "tests/recovery.c"
#include "tests/scenarios.c"

static u64 seed;

/* In the parent, which outlives any crash or timeout of a test. */
static void report_seed(int status, void *unused)
{
	if (status == KSFT_FAIL)
		printf("# Replay with NICAM_SEED=%llu\n", seed);
}

int main(int argc, char **argv)
{
	const char *given = getenv("NICAM_SEED");
	char *end;

	seed = (u32)sim_hash((u64)time(NULL) << 22 ^ getpid());
	if (given && *given) {
		seed = strtoull(given, &end, 0);
		if (*end)
			ksft_exit_fail_msg("NICAM_SEED is \"%s\"; it must be a number\n", given);
	}
	sim_seed(seed);
	on_exit(report_seed, NULL);
	return test_harness_run(argc, argv);
}
