// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "../port/port.h"
#include "pmi.h"

int nicam_job_variable(const char *name)
{
	const char *text = getenv(name);
	char *end;
	long value;

	if (!text)
		return -1;
	value = strtol(text, &end, 10);
	return end == text || *end || value < 0 || value > INT_MAX ? -1 : (int)value;
}

static int caller_allgather(struct nicam_job *job, const void *mine, void *all, size_t length)
{
	if (!job->bootstrap.allgather(job->bootstrap.context, mine, all, length))
		return 0;
	return nicam_report(NULL, -ECOMM, "the caller's allgather failed");
}

static int caller_barrier(struct nicam_job *job)
{
	u8 *all = malloc(job->size), mine = 0;
	int error = all ? caller_allgather(job, &mine, all, sizeof(mine)) : -ENOMEM;

	free(all);
	return error;
}

static const struct nicam_launcher caller_launcher = {
	.allgather = caller_allgather,
	.barrier = caller_barrier,
};

static int check_place(const struct nicam_job *job)
{
	if (job->size > NICAM_PEERS_MAX)
		return nicam_report(NULL, -E2BIG, "a job may have %d ranks, and this one has %d",
				    NICAM_PEERS_MAX, job->size);
	if (job->rank < 0 || job->rank >= job->size)
		return nicam_report(NULL, -EINVAL, "there is no rank %d in a job of %d", job->rank,
				    job->size);
	return 0;
}

int nicam_job_from_caller(struct nicam_job *job, const struct nicam_bootstrap *bootstrap)
{
	if (!bootstrap || !bootstrap->allgather)
		return nicam_report(NULL, -EINVAL, "nicam_init_with() needs an allgather");
	job->rank = bootstrap->rank;
	job->size = bootstrap->size;
	job->bootstrap = *bootstrap;
	job->ops = &caller_launcher;
	return check_place(job);
}

static int copy_own(void *context, const void *mine, void *all, size_t length)
{
	memcpy(all, mine, length);
	return 0;
}

void nicam_job_alone(struct nicam_job *job)
{
	nicam_job_from_caller(job, &(struct nicam_bootstrap){ .size = 1, .allgather = copy_own });
}

/* A variable that shows this process to be one of several, or NULL. */
static const char *foreign_launcher(void)
{
	static const char *const sizes[] = { "OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
					     "SLURM_STEP_NUM_TASKS" };
	static const char *const servers[] = { "PMIX_RANK", "PMI_PORT" };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		if (getenv(sizes[i]))
			return nicam_job_variable(sizes[i]) == 1 ? NULL : sizes[i];
	}
	for (size_t i = 0; i < ARRAY_SIZE(servers); i++) {
		if (getenv(servers[i]))
			return servers[i];
	}
	return NULL;
}

int nicam_job_from_launcher(struct nicam_job *job)
{
	const char *sign = foreign_launcher();

	if (getenv("PMI_FD"))
		return nicam_pmi_start(job) ?: check_place(job);
	if (sign)
		return nicam_report(
			NULL, -EPROTONOSUPPORT,
			"%s shows a launcher that does not offer PMI-1; use nicam_run or MPICH's mpiexec",
			sign);
	nicam_job_alone(job);
	return 0;
}

void nicam_job_end(struct nicam_job *job, bool clean)
{
	if (job->ops && job->ops->end)
		job->ops->end(job, clean);
}
