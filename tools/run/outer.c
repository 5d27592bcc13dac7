// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The launcher that this process is a rank of, as far as it shows without joining its job. */
#include <nicam.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libnicam/job/pmi.h"
#include "outer.h"

/* A launcher inherits the variables of any that started it, but not the descriptor. */
int outer_pmi_fd(void)
{
	return nicam_pmi_is_open() ? nicam_job_variable("PMI_FD") : -1;
}

int outer_rank(void)
{
	if (outer_pmi_fd() >= 0)
		return nicam_job_variable("PMI_RANK");
	return getenv("PMIX_NAMESPACE") ? nicam_job_variable("PMIX_RANK") : -1;
}

int outer_size(void)
{
	if (outer_pmi_fd() >= 0 || getenv("PMI_PORT"))
		return nicam_job_variable("PMI_SIZE");
	if (getenv("OMPI_COMM_WORLD_SIZE"))
		return nicam_job_variable("OMPI_COMM_WORLD_SIZE");
	return nicam_job_variable("SLURM_STEP_NUM_TASKS");
}

bool outer_is_present(void)
{
	return outer_rank() >= 0 || outer_size() > 1 || getenv("PMI_PORT");
}

static bool shows_launcher(const char *entry)
{
	static const char *const prefixes[] = { "PMI_", "PMIX_", "OMPI_COMM_WORLD_",
						"SLURM_STEP_NUM_TASKS=" };

	for (size_t i = 0; i < sizeof(prefixes) / sizeof(*prefixes); i++)
		if (!strncmp(entry, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

void outer_hide(void)
{
	int fd = outer_pmi_fd();
	char **kept = environ;

	if (fd >= 0)
		close(fd);
	for (char **entry = environ; *entry; entry++)
		if (!shows_launcher(*entry))
			*kept++ = *entry;
	*kept = NULL;
}

/* Hydra and srun take no notice of a rank that exits unjoined, and the others would wait. */
void outer_abort(int status)
{
	struct nicam_port *port;

	if (!nicam_init(&port))
		nicam_abort(port, status);
	exit(status);
}
