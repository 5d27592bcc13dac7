// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The module board: both halves in nicam.ko, behind /dev/nicam. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <uapi/nicam_driver.h>

#include "bpf/handler.h"
#include "bpf/libbpf.h"
#include "hosted.h"
#include "pack.h"

#define DEVICE "/dev/nicam"

struct module {
	struct nicam_driver_port *shared;
	u64 features;
	u32 command_tail; /* Published by the doorbell, so that the polling thread sees whole
			     batches. */
	u32 completion_head;
	int exchange; /* The map that NIC handlers share with the driver, or -1. */
};

static int open_device(struct nicam_ioc_query *driver, struct nicam_reason *reason)
{
	int fd = open(DEVICE, O_RDWR | O_CLOEXEC);

	if (fd < 0 && (errno == ENOENT || errno == ENODEV))
		return nicam_explain(reason, -ENODEV, "there is no " DEVICE "; load nicam.ko");
	if (fd < 0 && errno == EACCES)
		return nicam_explain(reason, -EACCES, "cannot open " DEVICE "; join its group");
	if (fd < 0)
		return nicam_explain(reason, -errno, "cannot open " DEVICE ": %m");
	if (!ioctl(fd, NICAM_IOC_QUERY, driver) && driver->version == NICAM_DRIVER_VERSION)
		return fd;
	close(fd);
	return nicam_explain(
		reason, -EPROTO,
		"the driver's interface is version %u, and the library's %u; load the nicam.ko of this release",
		driver->version ?: 1, NICAM_DRIVER_VERSION);
}

static int module_probe(struct nicam_reason *reason)
{
	int fd = open_device(&(struct nicam_ioc_query){}, reason);

	nicam_close(fd);
	return fd < 0 ? fd : 0;
}

static size_t shared_size(const struct nicam_port *port)
{
	return sizeof(struct nicam_driver_port) + (size_t)port->slot_count * port->frame_size;
}

static int module_open(struct nicam_port *port, struct nicam_reason *reason)
{
	struct nicam_ioc_start start = {
		.version = NICAM_DRIVER_VERSION,
		.socket = port->socket.fd,
		.key = port->identity.key,
		.peers = port->peer_room,
		.frame_size = port->frame_size,
		.slots = port->slot_count,
		.timeout_ms = port->settings.timeout / NICAM_MILLISECOND,
	};
	struct module *module = calloc(1, sizeof(*module));
	struct nicam_ioc_query driver = {};

	port->board_data = module;
	if (module)
		module->exchange = -1;
	if (!module || nicam_hosted_map_state(port))
		return nicam_explain(reason, -ENOMEM, "%s", strerror(ENOMEM));
	port->board_fd = open_device(&driver, reason);
	if (port->board_fd < 0)
		return port->board_fd;
	if (ioctl(port->board_fd, NICAM_IOC_START, &start))
		return nicam_explain(reason, -errno, "the driver refuses the port: %m%s",
				     errno == EDQUOT ? "; see its parameter user_memory_mb" : "");
	module->shared = nicam_map(port->board_fd, 0, shared_size(port));
	if (!module->shared)
		return nicam_explain(reason, -errno, "cannot map the port: %m");

	module->features = driver.features;
	module->command_tail = NICAM_QUEUE_START;
	module->completion_head = NICAM_QUEUE_START;
	port->mapped = &module->shared->mapped;
	port->slots = module->shared->slots;
	return 0;
}

static void module_close(struct nicam_port *port)
{
	struct module *module = port->board_data;

	if (module) {
		nicam_unmap(module->shared, shared_size(port));
		nicam_close(module->exchange);
	}
	nicam_close(port->board_fd);
	port->board_fd = -1;
	nicam_hosted_unmap_state(port);
	free(module);
}

static bool module_segment_reach(struct nicam_port *port, struct nicam_segment *segment)
{
	struct nicam_ioc_segment pin = { .id = segment->id,
					 .address = (uintptr_t)segment->base,
					 .size = segment->size };

	return !ioctl(port->board_fd, NICAM_IOC_SEGMENT_ADD, &pin);
}

static void module_segment_drop(struct nicam_port *port, struct nicam_segment *segment)
{
	struct nicam_ioc_segment pin = { .id = segment->id };

	ioctl(port->board_fd, NICAM_IOC_SEGMENT_DROP, &pin);
}

/* Returns the map's descriptor, or -1. The driver's pin outlasts our mapping. */
static int make_exchange(struct nicam_port *port, const struct nicam_libbpf *lib)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	size_t page = getpagesize(),
	       bytes = lib->libbpf_num_possible_cpus() * NICAM_NIC_EXCHANGE_BYTES;
	struct nicam_ioc_segment pin = { .id = NICAM_EXCHANGE_SEGMENT,
					 .size = (bytes + page - 1) / page * page };
	int fd = lib->bpf_map_create(BPF_MAP_TYPE_ARRAY, "nicam_exchange", sizeof(u32),
				     NICAM_NIC_EXCHANGE_BYTES, bytes / NICAM_NIC_EXCHANGE_BYTES,
				     &options);
	void *base = fd < 0 ? NULL : nicam_map(fd, 0, pin.size);
	bool pinned;

	pin.address = (uintptr_t)base;
	pinned = base && !ioctl(port->board_fd, NICAM_IOC_SEGMENT_ADD, &pin);
	nicam_unmap(base, pin.size);
	if (!pinned)
		nicam_close(fd);
	return pinned ? fd : -1;
}

static int module_nic_load(struct nicam_port *port, struct nicam_nic *nic)
{
	struct module *module = port->board_data;

	if (module->exchange < 0 && (module->features & NICAM_FEATURE_HANDLERS) &&
	    nicam_bpf_handler_allowed())
		module->exchange = make_exchange(port, nicam_libbpf());
	if (module->exchange < 0)
		return 0;
	return nicam_bpf_handler_load(port, nic, BPF_PROG_TYPE_SOCKET_FILTER, module->exchange);
}

static int module_nic_install(struct nicam_port *port, u32 index, int program)
{
	struct nicam_ioc_handler handler = { .index = index, .program = program };

	return ioctl(port->board_fd, NICAM_IOC_HANDLER_SET, &handler) ? -errno : 0;
}

static int module_peer_add(struct nicam_port *port, struct nicam_conn *conn)
{
	struct nicam_ioc_peer peer = {
		.index = conn->index,
		.index_there = conn->index_there,
		.key = port->entries[conn->index].identity.key,
		.frame_size = conn->frame_size,
		.remote = conn->path.remote,
		.local = conn->path.local,
	};

	return ioctl(port->board_fd, NICAM_IOC_PEER_ADD, &peer) ? -errno : 0;
}

static void module_farewell(struct nicam_port *port)
{
	ioctl(port->board_fd, NICAM_IOC_FAREWELL);
}

static void module_doorbell(struct nicam_port *port, u64 now)
{
	struct module *module = port->board_data;

	/* Also a full barrier, which pairs with that of a polling thread on its way to sleep. */
	nicam_swap(&module->shared->command_tail, module->command_tail);
	if (__atomic_load_n(&module->shared->need_wakeup, __ATOMIC_SEQ_CST))
		ioctl(port->board_fd, NICAM_IOC_DOORBELL);
}

static void module_post(struct nicam_port *port, struct nicam_conn *conn,
			const struct nicam_command *command)
{
	struct module *module = port->board_data;
	struct nicam_driver_port *shared = module->shared;

	if (module->command_tail - nicam_acquire(&shared->command_head) == NICAM_QUEUE_ENTRIES) {
		nicam_release(&shared->command_tail, module->command_tail);
		ioctl(port->board_fd, NICAM_IOC_DOORBELL);
	}
	shared->commands[module->command_tail++ % NICAM_QUEUE_ENTRIES] = *command;
}

static bool module_has_news(struct nicam_port *port)
{
	struct module *module = port->board_data;

	return nicam_load(&module->shared->completion_tail) !=
		       nicam_load(&module->completion_head) ||
	       nicam_load(&module->shared->woken);
}

static bool module_poll(struct nicam_port *port, u64 now)
{
	struct module *module = port->board_data;
	struct nicam_driver_port *shared = module->shared;

	if (nicam_load(&shared->woken) && nicam_swap(&shared->woken, 0))
		port->events |= NICAM_EVENTS_ALL;
	while (module->completion_head != nicam_acquire(&shared->completion_tail)) {
		struct nicam_completion *done =
			&shared->completions[module->completion_head % NICAM_QUEUE_ENTRIES];

		nicam_board_complete(port, done->slot, done->status,
				     port->slots + (size_t)done->slot * port->frame_size,
				     done->length);
		nicam_store(&module->completion_head, module->completion_head + 1);
	}
	return false;
}

const struct nicam_board nicam_board_module = {
	.name = "module",
	.keeps_lanes = true,
	.probe = module_probe,
	.open = module_open,
	.close = module_close,
	.segment_add = nicam_segment_from_file,
	.segment_reach = module_segment_reach,
	.segment_drop = module_segment_drop,
	.nic_load = module_nic_load,
	.nic_install = module_nic_install,
	.peer_add = module_peer_add,
	.farewell = module_farewell,
	.post = module_post,
	.put_inline = nicam_pack_put_inline,
	.doorbell = module_doorbell,
	.poll = module_poll,
	.receive = nicam_hosted_receive,
	.has_news = module_has_news,
	.send = nicam_hosted_send,
};
