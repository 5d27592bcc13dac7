/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What this process holds, for the tests and the benchmarks. */
#ifndef NICAM_BENCH_FOOTPRINT_H
#define NICAM_BENCH_FOOTPRINT_H

#include <glob.h>
#include <stdio.h>

/* Adds up the numbers on the lines of this format, in the files that match. */
static inline size_t footprint_sum(const char *pattern, const char *format)
{
	size_t sum = 0, value;
	char line[256];
	glob_t files;

	if (glob(pattern, 0, NULL, &files))
		return 0;
	for (size_t i = 0; i < files.gl_pathc; i++) {
		FILE *file = fopen(files.gl_pathv[i], "re");

		while (file && fgets(line, sizeof(line), file))
			sum += sscanf(line, format, &value) == 1 ? value : 0;
		if (file)
			fclose(file);
	}
	globfree(&files);
	return sum;
}

/* Its share of the pages that it has mapped and touched. */
static inline size_t footprint_resident(void)
{
	return footprint_sum("/proc/self/smaps_rollup", "Pss: %zu") * 1024;
}

/* The BPF maps and programs that it has open, whole. A node's ranks share most of them. */
static inline size_t footprint_bpf(void)
{
	return footprint_sum("/proc/self/fdinfo/*", "memlock: %zu");
}

#endif
