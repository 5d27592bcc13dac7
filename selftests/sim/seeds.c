// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* seeds FIRST [COUNT]: plays the scenarios of these seeds, and names each that fails. */
#include <stdio.h>
#include <stdlib.h>

#include "scenario.h"

static bool parse(const char *text, u64 *number)
{
	char *end;

	*number = strtoull(text, &end, 10);
	return *text >= '0' && *text <= '9' && !*end;
}

int main(int argc, char **argv)
{
	u64 first, count = 1, failed = 0, operations = 0, collectives = 0, frames = 0;

	if (argc < 2 || argc > 3 || !parse(argv[1], &first) ||
	    (argc == 3 && !parse(argv[2], &count))) {
		fprintf(stderr, "usage: %s FIRST [COUNT]\n", argv[0]);
		return 2;
	}
	for (u64 seed = first; seed - first < count; seed++) {
		struct sim_outcome outcome;

		if (!sim_scenario_play(seed, false, &outcome)) {
			fprintf(stderr,
				"seed %llu failed after %llu frames; replay it with: %s %llu\n",
				seed, outcome.frames, argv[0], seed);
			failed++;
		}
		operations += outcome.operations;
		collectives += outcome.collectives;
		frames += outcome.frames;
	}
	printf("%llu seeds, %llu failed: %llu operations, %llu collectives, %llu frames\n", count,
	       failed, operations, collectives, frames);
	return !!failed;
}
