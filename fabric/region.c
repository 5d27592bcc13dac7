// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory regions. Transfers need none, but a program may make them anyway. */
#include "provider.h"

struct region {
	struct fid_mr fid;
	struct domain *domain;
};

static int close_region(struct fid *fid)
{
	struct region *region = container_of(fid, struct region, fid.fid);

	release(&region->domain->users);
	free(region);
	return 0;
}

static struct fi_ops region_fid_ops = CLOSE_ONLY(close_region);

static int register_vector(struct fid *fid, const struct iovec *vector, size_t count,
			   uint64_t access, uint64_t offset, uint64_t key, uint64_t flags,
			   struct fid_mr **opened, void *context)
{
	struct region *region;

	if (flags)
		return -FI_EBADFLAGS;
	if (access & (FI_REMOTE_READ | FI_REMOTE_WRITE))
		return -FI_EOPNOTSUPP;
	region = calloc(1, sizeof(*region));
	if (!region)
		return -FI_ENOMEM;
	region->fid = (struct fid_mr){ { FI_CLASS_MR, context, &region_fid_ops }, NULL, key };
	region->domain = container_of(fid, struct domain, fid.fid);
	hold(&region->domain->users);
	*opened = &region->fid;
	return 0;
}

static int register_buffer(struct fid *fid, const void *buffer, size_t length, uint64_t access,
			   uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **opened,
			   void *context)
{
	return register_vector(fid, &(struct iovec){ (void *)buffer, length }, 1, access, offset,
			       key, flags, opened, context);
}

static int register_by_attr(struct fid *fid, const struct fi_mr_attr *attr, uint64_t flags,
			    struct fid_mr **opened)
{
	return register_vector(fid, attr->mr_iov, attr->iov_count, attr->access, attr->offset,
			       attr->requested_key, flags, opened, attr->context);
}

struct fi_ops_mr nicam_fi_region_ops = {
	.size = sizeof(nicam_fi_region_ops),
	.reg = register_buffer,
	.regv = register_vector,
	.regattr = register_by_attr,
};
