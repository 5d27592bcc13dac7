// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The domain, and its memory regions: transfers need none, but a program may make them anyway. */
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

static struct fi_ops_mr region_ops = {
	.size = sizeof(region_ops),
	.reg = register_buffer,
	.regv = register_vector,
	.regattr = register_by_attr,
};

static int close_domain(struct fid *fid)
{
	struct domain *domain = container_of(fid, struct domain, fid.fid);

	if (is_held(&domain->users))
		return -FI_EBUSY;
	release(&domain->fabric->users);
	pthread_rwlock_destroy(&domain->roster_lock);
	pthread_mutex_destroy(&domain->lock);
	free(domain);
	return 0;
}

static struct fi_ops fid_ops = CLOSE_ONLY(close_domain);

static struct fi_ops_domain domain_ops = {
	.size = sizeof(domain_ops),
	.av_open = nicam_fi_av_open,
	.cq_open = nicam_fi_cq_open,
	.endpoint = nicam_fi_endpoint_open,
	.scalable_ep = UNSUPPORTED,
	.cntr_open = UNSUPPORTED,
	.poll_open = UNSUPPORTED,
	.stx_ctx = UNSUPPORTED,
	.srx_ctx = UNSUPPORTED,
	.query_atomic = UNSUPPORTED,
	.query_collective = UNSUPPORTED,
};

int nicam_fi_domain_open(struct fid_fabric *fabric, struct fi_info *info,
			 struct fid_domain **opened, void *context)
{
	struct domain *domain;

	if (!info || !nicam_fi_satisfies(info))
		return -FI_EINVAL;
	domain = malloc(sizeof(*domain));
	if (!domain)
		return -FI_ENOMEM;
	*domain = (struct domain){
		.fid = { { FI_CLASS_DOMAIN, context, &fid_ops }, &domain_ops, &region_ops },
		.fabric = container_of(fabric, struct fabric, fid),
		.threaded = !info->domain_attr || info->domain_attr->threading != FI_THREAD_DOMAIN,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		/* Threads that poll would otherwise keep a writer out for ever. */
		.roster_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
	};
	hold(&domain->fabric->users);
	*opened = &domain->fid;
	return 0;
}
