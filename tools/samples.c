// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "samples.h"

void samples_start(struct samples *samples, size_t count)
{
	*samples = (struct samples){ .us = calloc(count, sizeof(double)),
				     .count = count,
				     .warm_up = samples_rounds(count) - count };
	if (!samples->us)
		err(EXIT_FAILURE, "no memory for %zu samples", count);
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
	struct summary summary = {};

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
	printf("\"median_us\": %.3f, \"p99_us\": %.3f, \"mean_us\": %.3f}\n", summary->median_us,
	       summary->p99_us, summary->mean_us);
}
