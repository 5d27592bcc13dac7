// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "suite.h"

#define WAIT_MILLISECONDS 20000

struct fi_info *info;
struct fid_fabric *fabric;
struct fid_domain *domain;
struct fid_av *av;
struct fid_cq *sends, *receives;
struct fid_ep *ep;
struct nicam_name *names;

static struct nicam_port *port;

struct fi_info *suite_hints(void)
{
	struct fi_info *hints = fi_allocinfo();

	CHECK(hints);
	hints->fabric_attr->prov_name = strdup("nicam");
	return hints;
}

void suite_sync(void)
{
	OK(nicam_sync(nicam_world(port)));
}

void suite_open(struct setup setup)
{
	struct fi_cq_attr queue = { .format = setup.format ?: FI_CQ_FORMAT_TAGGED,
				    .wait_obj = FI_WAIT_UNSPEC };
	struct fi_info *hints = suite_hints();
	size_t length = sizeof(*names);

	hints->caps = setup.caps ?: ALL_CAPS;
	hints->domain_attr->threading = setup.threading ?: FI_THREAD_DOMAIN;
	OK(fi_getinfo(VERSION, NULL, NULL, 0, hints, &info));
	fi_freeinfo(hints);
	OK(fi_fabric(info->fabric_attr, &fabric, NULL));
	OK(fi_domain(fabric, info, &domain, NULL));
	OK(fi_av_open(domain, &(struct fi_av_attr){ .count = size }, &av, NULL));
	OK(fi_cq_open(domain, &queue, &sends, NULL));
	OK(fi_cq_open(domain, &queue, &receives, NULL));
	OK(fi_endpoint(domain, info, &ep, NULL));
	OK(fi_ep_bind(ep, &av->fid, 0));
	OK(fi_ep_bind(ep, &sends->fid, FI_TRANSMIT | setup.binding));
	OK(fi_ep_bind(ep, &receives->fid, FI_RECV | setup.binding));
	OK(fi_enable(ep));

	names = suite_buffer(size * length);
	OK(fi_getname(&ep->fid, &names[rank], &length));
	OK(nicam_allgather(nicam_world(port), &names[rank], names, length));
	if (!setup.strangers)
		EQUAL(fi_av_insert(av, names, size, NULL, 0, NULL), size);
}

struct fi_cq_tagged_entry suite_entry(struct fid_cq *cq, fi_addr_t *source)
{
	struct fi_cq_tagged_entry entry = {};

	EQUAL(fi_cq_sreadfrom(cq, &entry, 1, source, NULL, WAIT_MILLISECONDS), 1);
	return entry;
}

struct fi_cq_err_entry suite_error(struct fid_cq *cq)
{
	struct fi_cq_err_entry error = {};

	EQUAL(fi_cq_sread(cq, &error, 1, NULL, WAIT_MILLISECONDS), -FI_EAVAIL);
	EQUAL(fi_cq_readerr(cq, &error, 0), 1);
	return error;
}

bool suite_is_empty(struct fid_cq *cq)
{
	struct fi_cq_tagged_entry entry;

	return fi_cq_sread(cq, &entry, 1, NULL, 2) == -FI_EAGAIN;
}

static void settle(void)
{
	suite_sync();
	if (!info)
		return;
	if (ep)
		OK(fi_close(&ep->fid));
	OK(fi_close(&sends->fid) ?: fi_close(&receives->fid) ?: fi_close(&av->fid));
	OK(fi_close(&domain->fid) ?: fi_close(&fabric->fid));
	fi_freeinfo(info);
	info = NULL;
}

int main(int argc, char **argv)
{
	suite_list_if_asked(argc, argv);
	OK(nicam_init(&port));
	suite_run(argc, argv, nicam_rank(port), nicam_size(port), settle);
	return !!nicam_finalize(port);
}
