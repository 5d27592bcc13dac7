// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lifetime.h"
#include "nicam_mpi.h"
#include "report.h"

static struct {
	const char *name;
	uint64_t taken, passed_on;
} calls[NICAM_MPI_CALLS] = {
	[NICAM_MPI_BARRIER] = { .name = "MPI_Barrier" },
	[NICAM_MPI_IBARRIER] = { .name = "MPI_Ibarrier" },
	[NICAM_MPI_ALLREDUCE] = { .name = "MPI_Allreduce" },
	[NICAM_MPI_IALLREDUCE] = { .name = "MPI_Iallreduce" },
};

void nicam_mpi_say(const char *format, ...)
{
	char host[HOST_NAME_MAX + 1] = "", text[512];
	bool ranked = nicam_mpi.size;
	va_list arguments;

	gethostname(host, sizeof(host) - 1);
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fprintf(stderr, "nicam-mpi: %s %d (%s): %s\n", ranked ? "rank" : "process",
		ranked ? nicam_mpi.rank : getpid(), host, text);
}

void nicam_mpi_count(enum nicam_mpi_call call, bool taken)
{
	__atomic_fetch_add(taken ? &calls[call].taken : &calls[call].passed_on, 1,
			   __ATOMIC_RELAXED);
}

void nicam_mpi_calls(uint64_t *taken, uint64_t *passed_on)
{
	*taken = 0;
	*passed_on = 0;
	for (int i = 0; i < NICAM_MPI_CALLS; i++) {
		*taken += __atomic_load_n(&calls[i].taken, __ATOMIC_RELAXED);
		*passed_on += __atomic_load_n(&calls[i].passed_on, __ATOMIC_RELAXED);
	}
}

void nicam_mpi_report_if_asked(void)
{
	const char *asked = getenv("NICAM_MPI_REPORT");
	char text[384];
	int at = 0;

	if (!asked || !*asked || !strcmp(asked, "0"))
		return;
	for (int i = 0; i < NICAM_MPI_CALLS; i++)
		at += snprintf(text + at, sizeof(text) - at, "; %s %llu taken, %llu passed on",
			       calls[i].name, (unsigned long long)calls[i].taken,
			       (unsigned long long)calls[i].passed_on);
	nicam_mpi_say("board %s%s", nicam_mpi.port ? nicam_board(nicam_mpi.port) : "none", text);
}
