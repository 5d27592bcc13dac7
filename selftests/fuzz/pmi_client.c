// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A launcher's answers, as the library reads them. Every failure must be explained. */
#include "libnicam/job/pmi.c"
#include "pmi.h"

static int launcher_fd;
static u32 complaints;

void nicam_say(const struct nicam_port *port, const char *format, ...)
{
	va_list arguments;
	char text[256];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	complaints++;
}

int nicam_job_variable(const char *name)
{
	return strcmp(name, "PMI_FD") ? -1 : launcher_fd;
}

enum nicam_mpi_state nicam_mpi_state(void)
{
	return NICAM_MPI_ABSENT;
}

static int gather(struct nicam_job *job, size_t length)
{
	u8 *mine = sim_allocate(length), *all = sim_allocate(job->size * length);
	int error = job->ops->allgather(job, mine, all, length);

	free(mine);
	free(all);
	return error;
}

void fuzz_pmi_client(struct input *input)
{
	int size = 1 + take_byte(input) % (DIRECT_RANKS + 2), rank = take_byte(input) % size;
	size_t length = 1 + 4 * take_byte(input);
	struct nicam_job job = {};
	char text[FUZZ_TEXT_MAX];
	int ends[2], error;

	/* Packets keep the answers apart, as a launcher does by waiting for each request. */
	sim_check(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
	for (int i = 0; i < FUZZ_WRITES_MAX && input->left; i++)
		send(ends[1], text, take_text(input, text, sizeof(text)), MSG_DONTWAIT);
	shutdown(ends[1], SHUT_WR);
	/* With no NUL in the padding, a search that leaves the answer meets the sanitizer. */
	memset(&connection, '1', sizeof(connection));
	launcher_fd = ends[0];
	complaints = 0;

	error = nicam_pmi_start(&job);
	job.rank = rank;
	job.size = size;
	error = error ?: gather(&job, length);
	sim_check(error <= 0 && complaints == !!error);
	if (error)
		close(ends[0]);
	else
		job.ops->leave();
	close(ends[1]);
}
