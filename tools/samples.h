/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Timings, and what the tools print of them. The peers' benchmarks use the same code. */
#ifndef NICAM_TOOLS_SAMPLES_H
#define NICAM_TOOLS_SAMPLES_H

#include <stddef.h>
#include <time.h>

struct samples {
	double *us;
	size_t count;
	size_t warm_up; /* So many come first and are thrown away. */
	size_t seen;
	double started_us, started_cpu_us;
};

struct summary {
	double median_us, p99_us, p999_us, mean_us;
	double cores; /* How many of this machine's were busy, on average; 0 if unknown. */
};

static inline double samples_now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* Stays on the CPU, and out of every library, for so long. */
static inline void samples_compute(double us)
{
	double until = samples_now_us() + us;

	while (samples_now_us() < until)
		;
}

/* How many rounds to run, warm-up included, for count samples. */
static inline size_t samples_rounds(size_t count)
{
	return count + count / 10 + 1;
}

void samples_start(struct samples *samples, size_t count);
void samples_add(struct samples *samples, double us);

/* Frees the samples. */
struct summary samples_finish(struct samples *samples);

/* Prints the closing members of a JSON object, and the end of its line. */
void samples_print_json(const struct summary *summary);

#endif
