// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "samples.h"

/* A shorter run has too few steps of the CPU clock. */
#define CPU_US_MIN 100000

/* The whole machine's, since softirq work belongs to no process. It moves in steps of 10 ms. */
static double cpu_us(void)
{
	unsigned long long user = 0, nice = 0, system = 0, irq = 0, softirq = 0;
	FILE *file = fopen("/proc/stat", "re");

	if (!file)
		return 0;
	if (fscanf(file, "cpu %llu %llu %llu %*u %*u %llu %llu", &user, &nice, &system, &irq,
		   &softirq) != 5)
		warnx("cannot read /proc/stat");
	fclose(file);
	return (double)(user + nice + system + irq + softirq) * 1e6 / (double)sysconf(_SC_CLK_TCK);
}

void samples_start(struct samples *samples, size_t count)
{
	*samples = (struct samples){ .us = calloc(count, sizeof(double)),
				     .count = count,
				     .warm_up = samples_rounds(count) - count };
	if (!samples->us)
		err(EXIT_FAILURE, "no memory for %zu samples", count);
	samples->started_cpu_us = cpu_us();
	samples->started_us = samples_now_us();
}

void samples_add(struct samples *samples, double us)
{
	if (samples->seen >= samples->warm_up)
		samples->us[samples->seen - samples->warm_up] = us;
	samples->seen++;
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

struct summary samples_finish(struct samples *samples)
{
	double took = samples_now_us() - samples->started_us;
	struct summary summary = {};

	if (took >= CPU_US_MIN)
		summary.cores = (cpu_us() - samples->started_cpu_us) / took;

	qsort(samples->us, samples->count, sizeof(double), ascending);
	summary.median_us = samples->us[samples->count / 2];
	summary.p99_us = samples->us[samples->count * 99 / 100];
	summary.p999_us = samples->us[samples->count * 999 / 1000];
	for (size_t i = 0; i < samples->count; i++)
		summary.mean_us += samples->us[i] / (double)samples->count;
	free(samples->us);
	return summary;
}

void samples_print_json(const struct summary *summary)
{
	printf("\"median_us\": %.3f, \"p99_us\": %.3f, \"mean_us\": %.3f", summary->median_us,
	       summary->p99_us, summary->mean_us);
	if (summary->cores)
		printf(", \"busy_cores\": %.2f", summary->cores);
	puts("}");
}
