// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What libfabric loads, and the fabric. */
#include "provider.h"

ssize_t nicam_fi_unsupported(void)
{
	return -FI_ENOSYS;
}

static int close_fabric(struct fid *fid)
{
	struct fabric *fabric = container_of(fid, struct fabric, fid.fid);

	if (is_held(&fabric->users))
		return -FI_EBUSY;
	free(fabric);
	return 0;
}

static struct fi_ops fid_ops = CLOSE_ONLY(close_fabric);

static struct fi_ops_fabric fabric_ops = {
	.size = sizeof(fabric_ops),
	.domain = nicam_fi_domain_open,
	.passive_ep = UNSUPPORTED,
	.eq_open = nicam_fi_eq_open,
	.wait_open = UNSUPPORTED,
	.trywait = UNSUPPORTED,
};

static int open_fabric(struct fi_fabric_attr *attr, struct fid_fabric **opened, void *context)
{
	struct fabric *fabric;

	if (strcmp(attr->name, PROVIDER_NAME))
		return -FI_ENODATA;
	fabric = calloc(1, sizeof(*fabric));
	if (!fabric)
		return -FI_ENOMEM;
	fabric->fid.fid = (struct fid){ FI_CLASS_FABRIC, context, &fid_ops };
	fabric->fid.ops = &fabric_ops;
	*opened = &fabric->fid;
	return 0;
}

/*
 * libfabric passes over a provider that is older than the program asks for. Open MPI 5 asks
 * for 1.18, which changed none of the structures that we fill in.
 */
#define OLDEST_CLAIM FI_VERSION(1, 18)

struct fi_provider nicam_fi_provider = {
	.fi_version = HEADERS_VERSION > OLDEST_CLAIM ? HEADERS_VERSION : OLDEST_CLAIM,
	.name = PROVIDER_NAME,
	.getinfo = nicam_fi_getinfo,
	.fabric = open_fabric,
};

FI_EXT_INI;

FI_EXT_INI
{
	char *dot;
	uint32_t major = strtoul(nicam_version(), &dot, 10);

	nicam_fi_provider.version = FI_VERSION(major, strtoul(dot + 1, NULL, 10));
	fi_param_define(&nicam_fi_provider, "peers", FI_PARAM_SIZE_T,
			"Peers that an endpoint has room for, beyond its address vector's count "
			"(default: %d)",
			SPARE_PEERS);
	return &nicam_fi_provider;
}
