// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "provider.h"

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
		.fid = { { FI_CLASS_DOMAIN, context, &fid_ops },
			 &domain_ops,
			 &nicam_fi_region_ops },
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
