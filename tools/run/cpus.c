// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "cpus.h"

#define CPUS_MAX 8192
#define MASK_SETS (CPUS_MAX / CPU_SETSIZE)

struct cpu {
	int package;
	int core;
	int number;
};

/* In the order of the hardware, so that a share is whole cores of one package where it can be. */
static struct cpu cpus[CPUS_MAX];
static int share;

static int read_topology(int cpu, const char *name)
{
	char path[96];
	FILE *file;
	int value;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/topology/%s", cpu, name);
	file = fopen(path, "re");
	if (!file)
		return 0;
	if (fscanf(file, "%d", &value) != 1)
		value = 0;
	fclose(file);
	return value;
}

static int compare_places(const void *left, const void *right)
{
	const struct cpu *a = left, *b = right;

	if (a->package != b->package)
		return a->package - b->package;
	return a->core != b->core ? a->core - b->core : a->number - b->number;
}

void cpus_divide(int ranks)
{
	cpu_set_t mask[MASK_SETS];
	int count = 0;

	if (sched_getaffinity(0, sizeof(mask), mask) || CPU_COUNT_S(sizeof(mask), mask) < ranks)
		return;
	for (int cpu = 0; cpu < CPUS_MAX; cpu++) {
		if (!CPU_ISSET_S(cpu, sizeof(mask), mask))
			continue;
		cpus[count++] = (struct cpu){
			.package = read_topology(cpu, "physical_package_id"),
			.core = read_topology(cpu, "thread_siblings_list"),
			.number = cpu,
		};
	}
	qsort(cpus, count, sizeof(cpus[0]), compare_places);
	share = count / ranks;
}

void cpus_bind(int rank)
{
	cpu_set_t mask[MASK_SETS] = {};

	if (!share)
		return;
	for (int i = rank * share; i < (rank + 1) * share; i++)
		CPU_SET_S(cpus[i].number, sizeof(mask), mask);
	/* A rank that cannot be bound is only slower. */
	sched_setaffinity(0, sizeof(mask), mask);
}
