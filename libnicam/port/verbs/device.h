/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Finding the RDMA device, port and GID to use. */
#ifndef NICAM_VERBS_DEVICE_H
#define NICAM_VERBS_DEVICE_H

#include "../report.h"
#include "../settings.h"
#include "ibverbs.h"

/* The size of a frame on this board, and of each pinned buffer. */
#define NICAM_VERBS_FRAME 8192

struct nicam_device {
	struct ibv_context *context;
	struct ibv_device_attr limits;
	struct ibv_port_attr port;
	struct ibv_gid_entry gid; /* With the port's number. */
};

/* Opens the best there is. settings may be NULL. */
int nicam_device_open(struct nicam_device *device, const struct nicam_settings *settings,
		      struct nicam_reason *reason);
void nicam_device_close(struct nicam_device *device);

bool nicam_device_is_software(const struct nicam_device *device);
bool nicam_device_is_up(const struct nicam_device *device);

static inline const char *nicam_device_name(const struct nicam_device *device)
{
	return device->context->device->name;
}

#endif
