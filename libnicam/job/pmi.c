// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "../port/report.h"
#include "../port/system.h"
#include "hybrid.h"
#include "pmi.h"
#include "relay.h"

/* Above this size, rank 0 packs the values, so that each rank fetches fewer. */
#define DIRECT_RANKS 8

struct pmi {
	int fd;
	int launcher_fd; /* The same, unless fd leads to the relay. */
	char space[256]; /* The name of the job's key-value space. */
	size_t value_bytes; /* What one value can hold, before it is spelled in hexadecimal. */
	unsigned int gathers;
	char answer[NICAM_PMI_LINE_BYTES];
};

static struct pmi connection;

static int lost(const char *cause)
{
	return nicam_report(NULL, -ECONNRESET, "lost the launcher: %s", cause);
}

int nicam_pmi_send(int fd, const char *text)
{
	while (*text) {
		ssize_t sent = TEMP_FAILURE_RETRY(send(fd, text, strlen(text), MSG_NOSIGNAL));

		if (sent < 0)
			return -errno;
		text += sent;
	}
	return 0;
}

/* The launcher speaks only when spoken to, so a read cannot run past the line. */
static int read_line(struct pmi *pmi)
{
	size_t length = 0;

	while (!length || pmi->answer[length - 1] != '\n') {
		ssize_t got = TEMP_FAILURE_RETRY(
			read(pmi->fd, pmi->answer + length, sizeof(pmi->answer) - length));

		if (got <= 0)
			return lost(got ? strerror(errno) :
					  "it hung up, or its answer is too long");
		length += got;
	}
	pmi->answer[length - 1] = '\0';
	return 0;
}

/* The text after "name=" in the answer, which a space or the end closes. Empty if it is absent. */
static const char *field(const struct pmi *pmi, const char *name)
{
	size_t length = strlen(name);

	for (const char *word = pmi->answer; *word; word += strspn(word, " ")) {
		if (!strncmp(word, name, length) && word[length] == '=')
			return word + length + 1;
		word += strcspn(word, " ");
	}
	return "";
}

__attribute__((format(printf, 3, 4))) static int ask(struct pmi *pmi, const char *expected,
						     const char *format, ...)
{
	char line[NICAM_PMI_LINE_BYTES];
	const char *command;
	va_list arguments;
	int error;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	error = nicam_pmi_send(pmi->fd, line);
	error = error ? lost(strerror(-error)) : read_line(pmi);
	if (error) {
		/* Callers look for fields before they look at the error. */
		pmi->answer[0] = '\0';
		return error;
	}
	command = field(pmi, "cmd");
	if (strcspn(command, " ") == strlen(expected) &&
	    !strncmp(command, expected, strlen(expected)) && !strtol(field(pmi, "rc"), NULL, 10))
		return 0;
	return nicam_report(NULL, -EPROTO, "the launcher answered \"%.200s\" and not %s",
			    pmi->answer, expected);
}

static int pmi_barrier(struct nicam_job *job)
{
	return ask(&connection, "barrier_out", "cmd=barrier_in\n");
}

/* Bytes too many for one value go under several keys. */
static int put_bytes(struct pmi *pmi, int owner, const u8 *bytes, size_t length)
{
	char hex[NICAM_PMI_VALUE_BYTES];
	int error = 0;

	for (size_t start = 0; !error && start < length; start += pmi->value_bytes) {
		for (size_t i = 0; i < pmi->value_bytes && start + i < length; i++)
			sprintf(&hex[2 * i], "%02x", bytes[start + i]);
		error = ask(pmi, "put_result", "cmd=put kvsname=%s key=nicam.%u.%d.%zu value=%s\n",
			    pmi->space, pmi->gathers, owner, start, hex);
	}
	return error;
}

static u8 hex_digit(char digit)
{
	return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

/* Bytes that the owner did not put read as zeros, so that another release's version still shows. */
static int get_bytes(struct pmi *pmi, int owner, u8 *bytes, size_t length)
{
	memset(bytes, 0, length);
	for (size_t start = 0; start < length; start += pmi->value_bytes) {
		int error = ask(pmi, "get_result", "cmd=get kvsname=%s key=nicam.%u.%d.%zu\n",
				pmi->space, pmi->gathers, owner, start);
		const char *hex = field(pmi, "value");
		size_t count = nicam_min(strspn(hex, "0123456789abcdef") / 2, length - start);

		if (error)
			return error;
		for (size_t i = 0; i < count; i++)
			bytes[start + i] = hex_digit(hex[2 * i]) << 4 | hex_digit(hex[2 * i + 1]);
	}
	return 0;
}

static int pmi_allgather(struct nicam_job *job, const void *mine, void *all, size_t length)
{
	struct pmi *pmi = &connection;
	bool direct = job->size <= DIRECT_RANKS;
	size_t total = job->size * length;
	int error;

	pmi->gathers++;
	error = put_bytes(pmi, job->rank, mine, length) ?: pmi_barrier(job);
	for (int rank = 0; !error && (direct || !job->rank) && rank < job->size; rank++)
		error = get_bytes(pmi, rank, (u8 *)all + rank * length, length);
	if (error || direct)
		return error;
	if (!job->rank)
		return put_bytes(pmi, job->size, all, total) ?: pmi_barrier(job);
	return pmi_barrier(job) ?: get_bytes(pmi, job->size, all, total);
}

static void pmi_leave(void)
{
	ask(&connection, "finalize_ack", "cmd=finalize\n");
	close(connection.fd);
}

/* The process is about to exit, and would not wait for the relay. */
static void pmi_abort(int status)
{
	char line[64];

	snprintf(line, sizeof(line), "cmd=abort exitcode=%d\n", status);
	nicam_pmi_send(connection.launcher_fd, line);
}

static const struct nicam_launcher pmi_launcher = {
	.allgather = pmi_allgather,
	.barrier = pmi_barrier,
	.leave = pmi_leave,
	.abort = pmi_abort,
};

static int greet(struct pmi *pmi)
{
	int error = ask(pmi, "response_to_init", "cmd=init pmi_version=1 pmi_subversion=1\n") ?:
			    ask(pmi, "maxes", "cmd=get_maxes\n");
	u64 value_max = strtoul(field(pmi, "vallen_max"), NULL, 10);
	const char *space;

	if (error)
		return error;
	/* Launchers count the closing NUL, and some their own framing too. */
	pmi->value_bytes = nicam_max(nicam_min(value_max, NICAM_PMI_VALUE_BYTES) * 7 / 16, 1);
	error = ask(pmi, "my_kvsname", "cmd=get_my_kvsname\n");
	space = field(pmi, "kvsname");
	snprintf(pmi->space, sizeof(pmi->space), "%.*s", (int)strcspn(space, " "), space);
	return error;
}

bool nicam_pmi_is_open(void)
{
	struct stat status;

	return !fstat(nicam_job_variable("PMI_FD"), &status) && S_ISSOCK(status.st_mode);
}

int nicam_pmi_start(struct nicam_job *job)
{
	enum nicam_mpi_state mpi = nicam_mpi_state();
	struct pmi *pmi = &connection;
	int fd = nicam_job_variable("PMI_FD");
	int error = 0;

	if (!nicam_pmi_is_open() || fcntl(fd, F_SETFD, FD_CLOEXEC))
		return nicam_report(NULL, -EBADF,
				    "PMI_FD is not open; did a wrapper such as sudo close it?");
	pmi->fd = fd;
	pmi->launcher_fd = fd;
	if (mpi != NICAM_MPI_ABSENT)
		error = nicam_relay_start(fd, mpi == NICAM_MPI_RUNNING, &pmi->fd,
					  &pmi->launcher_fd);
	error = error ?: greet(pmi);
	if (error)
		return error;
	job->rank = nicam_job_variable("PMI_RANK");
	job->size = nicam_job_variable("PMI_SIZE");
	job->ops = &pmi_launcher;
	/* Variables would not tell, since they also reach a launcher that another one runs. */
	job->is_watched = !strncmp(pmi->space, NICAM_PMI_OWN_SPACE, strlen(NICAM_PMI_OWN_SPACE));
	return 0;
}
