/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The provider's cases. They run as a nicam job, whose port only passes names round and waits. */
#ifndef NICAM_FABRIC_SUITE_H
#define NICAM_FABRIC_SUITE_H

#include <nicam.h>
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_tagged.h>

#include "../lib/case.h"

#define VERSION FI_VERSION(1, 9)
#define ALL_CAPS (FI_MSG | FI_TAGGED | FI_DIRECTED_RECV | FI_SOURCE)

struct setup {
	uint64_t caps; /* ALL_CAPS, if it is 0. */
	enum fi_threading threading;
	enum fi_cq_format format; /* Tagged, if it is 0. */
	uint64_t binding;
	bool strangers; /* The address vector starts empty. Otherwise an address is a rank. */
};

/* From suite_open() until the case ends. */
extern struct fi_info *info;
extern struct fid_fabric *fabric;
extern struct fid_domain *domain;
extern struct fid_av *av;
extern struct fid_cq *sends, *receives;
extern struct fid_ep *ep;
extern struct nicam_name *names;

struct fi_info *suite_hints(void);
void suite_open(struct setup setup);
void suite_sync(void);

/* Each waits for the queue's next entry, which must be of its kind. source may be NULL. */
struct fi_cq_tagged_entry suite_entry(struct fid_cq *cq, fi_addr_t *source);
struct fi_cq_err_entry suite_error(struct fid_cq *cq);

bool suite_is_empty(struct fid_cq *cq);

#endif
