// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The server side of PMI-1, in the dialect of MPICH's hydra. Requests and replies are lines of
 * "name=value" words on one socket per rank.
 */
#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "kvs.h"
#include "libnicam/job/pmi.h"
#include "pmi.h"

#define KVSNAME_MAX 256
#define KEY_MAX 64

struct client {
	int fd; /* -1 when closed */
	unsigned int events;
	enum pmi_state state;
	bool in_barrier;
	size_t input_length;
	size_t output_length;
	char input[NICAM_PMI_LINE_BYTES];
	/* A request is served only when this is empty, so it holds a reply and a barrier_out. */
	char output[NICAM_PMI_LINE_BYTES];
};

/* A line whose words have been ended with NULs. */
struct request {
	const char *start;
	const char *end;
};

static struct client *clients;
static int client_count, barrier_count;
static int epoll_fd;
static char kvsname[64];
static pmi_failure_fn *report_failure;

static const char *field(const struct request *request, const char *name)
{
	size_t length = strlen(name);

	for (const char *word = request->start; word < request->end; word += strlen(word) + 1)
		if (!strncmp(word, name, length) && word[length] == '=')
			return word + length + 1;
	return NULL;
}

static bool field_is(const struct request *request, const char *name, const char *expected)
{
	const char *value = field(request, name);

	return value && !strcmp(value, expected);
}

static void client_close(struct client *client)
{
	if (client->fd < 0)
		return;
	/* A rank between fork and exec holds a copy, which would keep it in the set. */
	epoll_ctl(epoll_fd, EPOLL_CTL_DEL, client->fd, NULL);
	close(client->fd);
	client->fd = -1;
}

__attribute__((format(printf, 3, 4))) static void client_fail(struct client *client, int status,
							      const char *format, ...)
{
	char what[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(what, sizeof(what), format, arguments);
	va_end(arguments);
	report_failure(client - clients, status, what);
	client_close(client);
}

static void client_flush(struct client *client)
{
	ssize_t sent = send(client->fd, client->output, client->output_length,
			    MSG_DONTWAIT | MSG_NOSIGNAL);

	/* A rank that has gone needs no replies, but its last requests still count. */
	if (sent < 0)
		sent = errno == EAGAIN ? 0 : client->output_length;
	client->output_length -= sent;
	memmove(client->output, client->output + sent, client->output_length);
}

/* A rank that does not read its replies is not read from either. */
static void client_watch(struct client *client)
{
	struct epoll_event event = { .events = client->output_length ? EPOLLOUT : EPOLLIN,
				     .data.ptr = client };

	if (client->fd >= 0 && event.events != client->events)
		epoll_ctl(epoll_fd, EPOLL_CTL_MOD, client->fd, &event);
	client->events = event.events;
}

__attribute__((format(printf, 2, 3))) static void reply(struct client *client, const char *format,
							...)
{
	va_list arguments;

	va_start(arguments, format);
	client->output_length +=
		vsnprintf(client->output + client->output_length,
			  sizeof(client->output) - client->output_length, format, arguments);
	va_end(arguments);
	client_flush(client);
	client_watch(client);
}

static void serve_init(struct client *client, const struct request *request)
{
	bool known = field_is(request, "pmi_version", "1");

	if (known)
		client->state = PMI_ACTIVE;
	reply(client, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=%d\n",
	      known ? 0 : -1);
}

static const char *try_put(const struct request *request)
{
	const char *key = field(request, "key"), *value = field(request, "value");

	if (!field_is(request, "kvsname", kvsname))
		return "kvsname_not_found";
	if (!key || strlen(key) > KEY_MAX)
		return "key_missing_or_too_long";
	if (!value || strlen(value) > NICAM_PMI_VALUE_BYTES)
		return "value_missing_or_too_long";
	return kvs_put(key, value) ? "out_of_memory" : NULL;
}

static void serve_put(struct client *client, const struct request *request)
{
	const char *refusal = try_put(request);

	reply(client, "cmd=put_result rc=%d msg=%s\n", refusal ? -1 : 0, refusal ?: "success");
}

static void serve_get(struct client *client, const struct request *request)
{
	const char *key = field(request, "key") ?: "";
	const char *value = field_is(request, "kvsname", kvsname) ? kvs_get(key) : NULL;

	if (value)
		reply(client, "cmd=get_result rc=0 msg=success value=%s\n", value);
	else
		reply(client, "cmd=get_result rc=-1 msg=key_%.*s_not_found value=unknown\n",
		      KEY_MAX, key);
}

static void serve_barrier(struct client *client)
{
	if (client->in_barrier) {
		client_fail(client, EXIT_FAILURE, "entered a PMI barrier that it was already in");
		return;
	}
	client->in_barrier = true;
	if (++barrier_count < client_count)
		return;
	if (kvs_commit()) {
		client_fail(client, EXIT_FAILURE, "ended a PMI barrier whose keys outgrow memory");
		return;
	}
	barrier_count = 0;
	for (int rank = 0; rank < client_count; rank++) {
		clients[rank].in_barrier = false;
		reply(&clients[rank], "cmd=barrier_out\n");
	}
}

static void serve_finalize(struct client *client)
{
	client->state = PMI_FINALIZED;
	reply(client, "cmd=finalize_ack\n");
}

static void serve_abort(struct client *client, const struct request *request)
{
	int code = atoi(field(request, "exitcode") ?: "1");
	/* An exit status has 8 bits, and 256 must not pass for success. */
	int status = code && !(code & 0xff) ? EXIT_FAILURE : code & 0xff;

	client_fail(client, status, "aborted the job with status %d", code);
}

static void serve_request(struct client *client, const struct request *request)
{
	const char *command = field(request, "cmd") ?: "";

	if (!strcmp(command, "get"))
		serve_get(client, request);
	else if (!strcmp(command, "put"))
		serve_put(client, request);
	else if (!strcmp(command, "barrier_in"))
		serve_barrier(client);
	else if (!strcmp(command, "init"))
		serve_init(client, request);
	else if (!strcmp(command, "get_maxes"))
		reply(client, "cmd=maxes kvsname_max=%d keylen_max=%d vallen_max=%d\n", KVSNAME_MAX,
		      KEY_MAX, NICAM_PMI_VALUE_BYTES);
	else if (!strcmp(command, "get_appnum"))
		reply(client, "cmd=appnum appnum=0\n");
	else if (!strcmp(command, "get_my_kvsname"))
		reply(client, "cmd=my_kvsname kvsname=%s\n", kvsname);
	else if (!strcmp(command, "get_universe_size"))
		reply(client, "cmd=universe_size size=-1\n");
	else if (!strcmp(command, "finalize"))
		serve_finalize(client);
	else if (!strcmp(command, "abort"))
		serve_abort(client, request);
	else
		client_fail(
			client, EXIT_FAILURE,
			"sent the PMI request '%.40s', which nicam_run does not serve; try mpiexec",
			request->start);
}

/* Returns false if no whole line has arrived. */
static bool client_serve_line(struct client *client)
{
	char *end = memchr(client->input, '\n', client->input_length);
	const struct request request = { client->input, end };

	if (!end)
		return false;
	for (char *next = client->input; next <= end; next++)
		if (*next == ' ' || next == end)
			*next = '\0';
	serve_request(client, &request);
	client->input_length -= end + 1 - client->input;
	memmove(client->input, end + 1, client->input_length);
	return true;
}

/* Returns false if nothing more has arrived. */
static bool client_receive(struct client *client)
{
	size_t room = sizeof(client->input) - client->input_length;
	ssize_t length;

	if (!room) {
		client_fail(client, EXIT_FAILURE, "sent a PMI request of more than %d bytes",
			    NICAM_PMI_LINE_BYTES);
		return false;
	}
	length = recv(client->fd, client->input + client->input_length, room, MSG_DONTWAIT);
	if (length > 0)
		client->input_length += length;
	else if (!length || errno != EAGAIN)
		client_close(client);
	return length > 0;
}

/* Reads once at most, so that no rank can keep us from the others. Returns whether it got data. */
static bool client_serve(struct client *client)
{
	bool received = false;

	if (client->output_length)
		client_flush(client);
	while (client->fd >= 0 && !client->output_length) {
		if (client_serve_line(client))
			continue;
		if (received || !client_receive(client))
			break;
		received = true;
	}
	client_watch(client);
	return received;
}

void pmi_serve(void)
{
	struct epoll_event events[64];
	int count = epoll_wait(epoll_fd, events, 64, 0);

	for (int i = 0; i < count; i++)
		client_serve(events[i].data.ptr);
}

int pmi_connect(int rank)
{
	struct client *client = &clients[rank];
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = client };
	int ends[2], error;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;
	client->fd = ends[0];
	client->events = event.events;
	if (!epoll_ctl(epoll_fd, EPOLL_CTL_ADD, client->fd, &event))
		return ends[1];
	error = -errno;
	client_close(client);
	close(ends[1]);
	return error;
}

enum pmi_state pmi_disconnect(int rank)
{
	struct client *client = &clients[rank];

	if (client->fd >= 0) {
		/* The rank's children may hold its end still. This stops them from adding more. */
		shutdown(client->fd, SHUT_RDWR);
		while (client_serve(client))
			;
	}
	client_close(client);
	return client->state;
}

bool pmi_barrier_is_open(void)
{
	return barrier_count;
}

/*
 * The mapping is a list of (first node, nodes, ranks on each). If it is too long for a value it is
 * left out, and MPICH compares host names instead.
 */
static int publish_mapping(const struct plan *plan)
{
	char mapping[NICAM_PMI_VALUE_BYTES + 64] = "(vector";
	size_t length = strlen(mapping);

	for (int first = 0, next = 0; first < plan->nodes; first = next) {
		int ranks = plan_ranks_on(plan, first);

		while (next < plan->nodes && plan_ranks_on(plan, next) == ranks)
			next++;
		length += sprintf(mapping + length, ",(%d,%d,%d)", first, next - first, ranks);
		/* MPICH reads a reply, words and all, into NICAM_PMI_VALUE_BYTES bytes. */
		if (length > NICAM_PMI_VALUE_BYTES - 64)
			return 0;
	}
	memcpy(mapping + length, ")", sizeof(")"));
	return kvs_put("PMI_process_mapping", mapping) ?: kvs_commit();
}

int pmi_start(const struct plan *plan, pmi_failure_fn *on_failure)
{
	unsigned int salt;

	report_failure = on_failure;
	client_count = plan->ranks;
	clients = calloc(client_count, sizeof(*clients));
	epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (!clients || epoll_fd < 0 || getentropy(&salt, sizeof(salt)) || publish_mapping(plan))
		err(EXIT_FAILURE, "cannot start the PMI server");
	for (int rank = 0; rank < client_count; rank++)
		clients[rank].fd = -1;
	/* MPICH derives its job's identity from this name, so it differs between containers too. */
	snprintf(kvsname, sizeof(kvsname), NICAM_PMI_OWN_SPACE "_%d_%u", getpid(), salt);
	return epoll_fd;
}
