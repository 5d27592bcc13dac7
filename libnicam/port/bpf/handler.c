// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "handler.h"
#include "libbpf.h"

/* The reason comes last, and kernels before 6.4 keep only a log's start. */
#define LOG_BYTES ((size_t)256 * 1024 * 1024)

/* A program that returns a pointer is accepted from those who may also index memory freely. */
bool nicam_bpf_handler_allowed(void)
{
	const struct bpf_insn leak[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_X,
		  .dst_reg = BPF_REG_0,
		  .src_reg = BPF_REG_10 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	const struct nicam_libbpf *lib = nicam_libbpf();
	int program = lib ? lib->bpf_prog_load(BPF_PROG_TYPE_SOCKET_FILTER, NULL, "", leak,
					       ARRAY_SIZE(leak), NULL) :
			    -1;

	nicam_close(program);
	return program >= 0;
}

struct rejection {
	const char *source; /* The last line of C that the verifier was at. */
	const char *reason[2]; /* What it said after its last instruction. */
};

static bool is_instruction(const char *line)
{
	size_t digits = strspn(line, "0123456789");

	return (digits && line[digits] == ':') || !strncmp(line, "from ", 5);
}

static struct rejection read_log(char *log)
{
	struct rejection rejection = { "unknown", { "", "" } };

	for (char *line; (line = strsep(&log, "\n")) && strncmp(line, "processed ", 10);) {
		if (!strncmp(line, "; ", 2)) {
			rejection.source = line[2] ? line + 2 : rejection.source;
		} else if (is_instruction(line)) {
			rejection.reason[0] = rejection.reason[1] = "";
		} else if (*line) {
			rejection.reason[*rejection.reason[0] ? 1 : 0] = line;
		}
	}
	return rejection;
}

static int explain(struct nicam_port *port, const struct nicam_nic *nic, char *log, int error)
{
	struct rejection rejection = read_log(log);

	if (!*rejection.reason[0])
		return nicam_report(
			port, error,
			"cannot load NIC handler %s: %s; does it call a function from outside its file?",
			nic->handler->name, strerror(-error));
	return nicam_report(port, -ENOEXEC, "the verifier rejects NIC handler %s at \"%s\": %s%s%s",
			    nic->handler->name, rejection.source, rejection.reason[0],
			    *rejection.reason[1] ? "; " : "", rejection.reason[1]);
}

static bool is_named(const char *name, const char *prefix, const char *handler)
{
	return !strncmp(name, prefix, strlen(prefix)) && !strcmp(name + strlen(prefix), handler);
}

struct loading {
	const struct nicam_libbpf *lib;
	struct bpf_object *object;
	struct bpf_program *program;
	struct bpf_map *state;
};

/* A file may hold several handlers. Only this one is loaded, with only its own state. */
static int pick_handler(struct loading *loading, const char *handler, int exchange)
{
	const struct nicam_libbpf *lib = loading->lib;
	struct bpf_program *program = NULL;
	struct bpf_map *map = NULL;
	int error = 0;

	while ((program = lib->bpf_object__next_program(loading->object, program))) {
		if (is_named(lib->bpf_program__name(program), "nicam_entry_", handler))
			loading->program = program;
		else
			lib->bpf_program__set_autoload(program, false);
	}
	while (!error && (map = lib->bpf_object__next_map(loading->object, map))) {
		const char *name = lib->bpf_map__name(map);

		if (is_named(name, "nicam_state_", handler))
			loading->state = map;
		else if (!strncmp(name, "nicam_state_", strlen("nicam_state_")))
			error = lib->bpf_map__set_autocreate(map, false);
		else if (!strcmp(name, "nicam_exchange"))
			error = lib->bpf_map__reuse_fd(map, exchange);
	}
	return error ?: loading->program && loading->state ? 0 : -ENOENT;
}

static int load(struct loading *loading, struct nicam_nic *nic, int type, int exchange, char *log)
{
	const struct nicam_nic_handler *handler = nic->handler;
	const struct nicam_libbpf *lib = loading->lib;
	int error;

	loading->object = lib->bpf_object__open_mem(handler->image,
						    handler->image_end - handler->image, NULL);
	if (!loading->object)
		return -errno;
	error = pick_handler(loading, handler->name, exchange);
	error = error ?: lib->bpf_program__set_type(loading->program, type);
	error = error ?: lib->bpf_program__set_log_buf(loading->program, log, LOG_BYTES);
	error = error ?: lib->bpf_object__load(loading->object);
	if (error)
		return error;
	nic->program = fcntl(lib->bpf_program__fd(loading->program), F_DUPFD_CLOEXEC, 0);
	nic->state = nicam_map(lib->bpf_map__fd(loading->state), 0, handler->state_size);
	return nic->program >= 0 && nic->state ? 0 : -errno;
}

int nicam_bpf_handler_load(struct nicam_port *port, struct nicam_nic *nic, int type, int exchange)
{
	struct loading loading = { .lib = nicam_libbpf() };
	char *log = nicam_map(-1, 0, LOG_BYTES);
	int error;

	if (!log)
		return nicam_report(port, -ENOMEM, "no memory for the verifier's log");
	nicam_libbpf_hush();
	error = load(&loading, nic, type, exchange, log);
	nicam_libbpf_unhush();
	loading.lib->bpf_object__close(loading.object);
	if (error)
		error = explain(port, nic, log, error);
	nicam_unmap(log, LOG_BYTES);
	return error;
}
