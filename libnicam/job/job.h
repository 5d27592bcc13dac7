/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A job: ranks that were started together, and a way for them to exchange names. */
#ifndef NICAM_JOB_H
#define NICAM_JOB_H

#include <nicam.h>
#include <stdbool.h>

struct nicam_job {
	int rank, size;
	const struct nicam_launcher *ops;
	bool is_watched; /* The launcher surely names a rank that has gone, and ends the job. */
	struct nicam_bootstrap bootstrap;
};

struct nicam_launcher {
	int (*allgather)(struct nicam_job *job, const void *mine, void *all, size_t length);
	int (*barrier)(struct nicam_job *job);
	/* Only for a launcher's job, and for the whole process. */
	void (*leave)(void);
	void (*abort)(int status);
};

/* Each starts a zeroed job. nicam_job_end() follows even if it fails. */
int nicam_job_from_launcher(struct nicam_job *job);
int nicam_job_from_caller(struct nicam_job *job, const struct nicam_bootstrap *bootstrap);
void nicam_job_alone(struct nicam_job *job);
void nicam_job_end(struct nicam_job *job, bool clean);

/* Asks the launcher to end the job, if this process has joined one. The caller then exits. */
void nicam_job_abort(int status);

/* Refuses a rank or a size that cannot be. */
int nicam_job_check(const struct nicam_job *job);

/* An environment variable as a whole number, or -1. */
int nicam_job_variable(const char *name);

#endif
