// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "../port/port.h"
#include "job.h"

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

int nicam_job_check(const struct nicam_job *job)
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
	return nicam_job_check(job);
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
