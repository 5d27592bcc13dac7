// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <net/if.h>
#include <netinet/in.h>

#include "../system.h"
#include "device.h"

/* Soft-RoCE's. The other software device, siw, speaks iWARP. */
#define SOFTWARE_VENDOR 0xffffff

/* Fewer entries than this in a queue leave no room to work. */
#define QUEUE_MIN 16

/* What makes one GID better than another. Each outweighs all those before it. */
enum merit {
	USABLE = 1 << 0,
	ROUTABLE = 1 << 1,
	IPV4 = 1 << 2,
	ROCE_V2 = 1 << 3,
	INFINIBAND = 1 << 4,
	NAMED = 1 << 5,
	HARDWARE = 1 << 6,
};

struct search {
	const struct nicam_settings *settings;
	struct nicam_reason *reason;
	int error;
	u32 merit;
	struct nicam_device *best;
};

bool nicam_device_is_software(const struct nicam_device *device)
{
	return device->limits.vendor_id == SOFTWARE_VENDOR;
}

static bool query_port(struct ibv_context *context, u32 number, struct ibv_port_attr *port)
{
	*port = (struct ibv_port_attr){};
	return !nicam_ib.ibv_query_port(context, number, (struct _compat_ibv_port_attr *)port) &&
	       port->state == IBV_PORT_ACTIVE;
}

bool nicam_device_is_up(const struct nicam_device *device)
{
	struct ibv_port_attr port;

	return query_port(device->context, device->gid.port_num, &port);
}

static u32 merit_of(const struct search *search, const struct nicam_device *device)
{
	const struct in6_addr *ip = (const void *)&device->gid.gid;
	u32 merit = nicam_device_is_software(device) ? USABLE : USABLE | HARDWARE;
	char interface[IF_NAMESIZE];

	if (device->gid.gid_type == IBV_GID_TYPE_IB)
		return merit | INFINIBAND;
	if (search->settings && search->settings->interfaces[0] &&
	    if_indextoname(device->gid.ndev_ifindex, interface) &&
	    nicam_settings_allow(search->settings, interface))
		merit |= NAMED;
	return merit | (device->gid.gid_type == IBV_GID_TYPE_ROCE_V2 ? ROCE_V2 : 0) |
	       (IN6_IS_ADDR_V4MAPPED(ip) ? IPV4 : 0) | (IN6_IS_ADDR_LINKLOCAL(ip) ? 0 : ROUTABLE);
}

static void consider(struct search *search, const struct nicam_device *device)
{
	u32 merit = merit_of(search, device);

	if (merit <= search->merit)
		return;
	if (search->best->context != device->context)
		nicam_device_close(search->best);
	*search->best = *device;
	search->merit = merit;
}

static void search_port(struct search *search, struct nicam_device *device, u32 number)
{
	if (!query_port(device->context, number, &device->port) ||
	    device->port.max_msg_sz < NICAM_VERBS_FRAME) {
		search->error = nicam_explain(search->reason, -ENETDOWN, "port %u of %s %s", number,
					      nicam_device_name(device),
					      device->port.state == IBV_PORT_ACTIVE ?
						      "takes only tiny messages" :
						      "is down");
		return;
	}
	search->error = nicam_explain(search->reason, -EADDRNOTAVAIL, "port %u of %s has no GID",
				      number, nicam_device_name(device));
	for (int index = 0; index < device->port.gid_tbl_len; index++) {
		if (!nicam_ib._ibv_query_gid_ex(device->context, number, index, &device->gid, 0,
						sizeof(device->gid)))
			consider(search, device);
	}
}

/* iWARP is left out since it connects only through the connection manager. */
static bool is_capable(const struct nicam_device *device)
{
	const struct ibv_device_attr *limits = &device->limits;

	return device->context->device->transport_type == IBV_TRANSPORT_IB && limits->max_srq &&
	       limits->max_srq_wr >= QUEUE_MIN && limits->max_qp_wr >= QUEUE_MIN &&
	       limits->max_cqe >= QUEUE_MIN * QUEUE_MIN && limits->max_qp_rd_atom &&
	       limits->max_qp_init_rd_atom;
}

static void search_device(struct search *search, struct ibv_device *listed)
{
	struct nicam_device device = { .context = nicam_ib.ibv_open_device(listed) };

	if (!device.context) {
		search->error =
			nicam_explain(search->reason, -errno, "cannot open %s: %m", listed->name);
		return;
	}
	if (nicam_ib.ibv_query_device(device.context, &device.limits) || !is_capable(&device)) {
		search->error = nicam_explain(
			search->reason, -EOPNOTSUPP,
			"%s is not InfiniBand or RoCE with reads and a shared receive queue",
			listed->name);
	} else {
		for (u32 number = 1; number <= device.limits.phys_port_cnt; number++)
			search_port(search, &device, number);
	}
	if (search->best->context != device.context)
		nicam_device_close(&device);
}

int nicam_device_open(struct nicam_device *device, const struct nicam_settings *settings,
		      struct nicam_reason *reason)
{
	struct search search = { .settings = settings, .reason = reason, .best = device };
	struct ibv_device **list;

	device->context = NULL;
	search.error = nicam_explain(reason, -ENODEV, "there is no RDMA device");
	/* Most nodes have none, and need not wait for the library to load. */
	if (access("/dev/infiniband", F_OK))
		return search.error;
	if (!nicam_ibverbs_load())
		return nicam_explain(reason, -ELIBACC,
				     "libibverbs.so.1, of rdma-core 35 or later, is not installed");
	list = nicam_ib.ibv_get_device_list(NULL);
	if (!list)
		return search.error;
	for (int i = 0; list[i]; i++)
		search_device(&search, list[i]);
	nicam_ib.ibv_free_device_list(list);
	if (!device->context)
		return search.error;

	/* ibv_fork_init() would take whole pages of the program's data from a child. */
	if (nicam_ib.ibv_is_fork_initialized() == IBV_FORK_UNNEEDED)
		return 0;
	nicam_device_close(device);
	return nicam_explain(reason, -EOPNOTSUPP, "fork() is safe with RDMA only from Linux 5.13");
}

void nicam_device_close(struct nicam_device *device)
{
	if (device->context)
		nicam_ib.ibv_close_device(device->context);
	device->context = NULL;
}
