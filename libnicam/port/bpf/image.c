// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/xfrm.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "../system.h"
#include "firmware/bpf/maps.h"
#include "image.h"
#include "libbpf.h"

/* Few CPUs serve one node's ranks at once, and each workspace costs a quarter of a megabyte. */
#define WORKSPACES_MAX 64

/* Tries the two privileged steps with nothing at stake: an empty program, and no interface. */
int nicam_image_probe(struct nicam_reason *reason)
{
	const struct bpf_insn pass[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = -1 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	const struct nicam_libbpf *lib = nicam_libbpf();
	int program, link;

	if (!lib)
		return nicam_explain(reason, -ELIBACC, "libbpf.so.1 is not installed");
	program = lib->bpf_prog_load(BPF_PROG_TYPE_SCHED_CLS, NULL, "GPL", pass, ARRAY_SIZE(pass),
				     NULL);
	if (program == -EPERM)
		return nicam_explain(
			reason, program,
			"it needs CAP_BPF, CAP_PERFMON and CAP_NET_ADMIN, as root has");
	if (program < 0)
		return nicam_explain(reason, program, "the kernel loads no BPF program: %s",
				     strerror(-program));
	link = lib->bpf_link_create(program, 0, NICAM_TCX_INGRESS, NULL);
	close(program);
	nicam_close(link);
	if (link != -ENODEV)
		return nicam_explain(reason, -EOPNOTSUPP,
				     "the kernel has no tcx; it needs Linux 6.6");
	return 0;
}

int nicam_image_check_ipsec(struct nicam_reason *reason)
{
	struct {
		struct nlmsghdr header;
		u32 flags;
	} request = { .header = { .nlmsg_len = sizeof(request),
				  .nlmsg_type = XFRM_MSG_GETSPDINFO,
				  .nlmsg_flags = NLM_F_REQUEST } };
	struct {
		struct nlmsghdr header;
		u32 flags;
		struct nlattr attribute;
		struct xfrmu_spdinfo policies;
	} answer = {};
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_XFRM);

	if (fd < 0)
		return 0;
	if (send(fd, &request, sizeof(request), 0) > 0)
		recv(fd, &answer, sizeof(answer), MSG_DONTWAIT);
	close(fd);
	if (answer.header.nlmsg_type == XFRM_MSG_NEWSPDINFO &&
	    answer.attribute.nla_type == XFRMA_SPD_INFO &&
	    (answer.policies.incnt || answer.policies.outcnt))
		return nicam_explain(reason, -EPERM,
				     "its frames would skip this node's IPsec policies");
	return 0;
}

u32 nicam_image_row(u32 peers)
{
	u32 step = 1;

	while (step * sizeof(struct nicam_bpf_peer) % getpagesize())
		step *= 2;
	return (peers + step - 1) / step * step;
}

static int load_quietly(const struct nicam_libbpf *lib, struct bpf_object **object,
			const struct nicam_bpf_layout *layout, u32 ports)
{
	const struct {
		const char *name;
		u32 entries;
	} sizes[] = {
		{ "ports", ports },
		{ "peers", ports * layout->peers_per_port },
		{ "segments", ports * NICAM_SHARED_SEGMENTS },
		{ "workspaces", layout->workspaces },
		{ "handlers", ports * NICAM_HANDLER_SLOTS },
		{ "exchange", lib->libbpf_num_possible_cpus() },
	};
	int error;

	nicam_libbpf_hush();
	*object = lib->bpf_object__open_mem(nicam_image_start, nicam_image_end - nicam_image_start,
					    NULL);
	error = *object ? 0 : -errno;
	for (size_t i = 0; !error && i < ARRAY_SIZE(sizes); i++)
		error = lib->bpf_map__set_max_entries(
			lib->bpf_object__find_map_by_name(*object, sizes[i].name),
			sizes[i].entries);
	if (!error)
		error = lib->bpf_object__load(*object);
	nicam_libbpf_unhush();
	return error;
}

static int map_fd(const struct nicam_libbpf *lib, struct bpf_object *object, const char *name)
{
	return lib->bpf_map__fd(lib->bpf_object__find_map_by_name(object, name));
}

static int keep_fds(const struct nicam_libbpf *lib, struct bpf_object *object,
		    struct nicam_parcel *fds)
{
	const int own[NICAM_IMAGE_FDS] = {
		[NICAM_IMAGE_PROGRAM] = lib->bpf_program__fd(
			lib->bpf_object__find_program_by_name(object, "nicam_ingress")),
		[NICAM_IMAGE_SOCKETS] = map_fd(lib, object, "sockets"),
		[NICAM_IMAGE_PORTS] = map_fd(lib, object, "ports"),
		[NICAM_IMAGE_PEERS] = map_fd(lib, object, "peers"),
		[NICAM_IMAGE_SEGMENTS] = map_fd(lib, object, "segments"),
		[NICAM_IMAGE_HANDLERS] = map_fd(lib, object, "handlers"),
		[NICAM_IMAGE_EXCHANGE] = map_fd(lib, object, "exchange"),
	};

	for (; fds->count < NICAM_IMAGE_FDS; fds->count++) {
		fds->fds[fds->count] = fcntl(own[fds->count], F_DUPFD_CLOEXEC, 0);
		if (fds->fds[fds->count] < 0)
			return -errno;
	}
	return 0;
}

int nicam_image_load(struct nicam_parcel *fds, u32 ports, u32 peers, struct nicam_reason *reason)
{
	const struct nicam_libbpf *lib = nicam_libbpf();
	struct nicam_bpf_layout layout = {
		.peers_per_port = nicam_image_row(peers),
		.workspaces = nicam_min(lib->libbpf_num_possible_cpus(), WORKSPACES_MAX),
	};
	struct bpf_object *object;
	u32 zero = 0;
	int error;

	error = load_quietly(lib, &object, &layout, ports) ?:
			lib->bpf_map_update_elem(map_fd(lib, object, "layout"), &zero, &layout, 0) ?:
			keep_fds(lib, object, fds);
	lib->bpf_object__close(object);
	if (!error)
		return 0;
	nicam_parcel_close(fds);
	return nicam_explain(reason, error, "the kernel refuses the firmware image: %s%s",
			     strerror(-error), error == -EACCES ? "; is CAP_PERFMON missing?" : "");
}
