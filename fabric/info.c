// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the provider offers, and which requests it declines. Nothing here opens a port. */
#include "provider.h"

#define KINDS (FI_MSG | FI_TAGGED)
#define DIRECTIONS (FI_SEND | FI_RECV)
#define REACH (FI_LOCAL_COMM | FI_REMOTE_COMM)
#define SEND_CAPS (KINDS | FI_SEND)
#define RECEIVE_CAPS (KINDS | FI_RECV | FI_DIRECTED_RECV | FI_SOURCE)
#define CAPS (SEND_CAPS | RECEIVE_CAPS | REACH)

/* The top bit marks a protocol as a provider's own. */
#define PROTOCOL 0x80006e69U
#define PROTOCOL_VERSION 1

/* Queues grow as they must, so these are only advice. */
#define QUEUE_SIZE 16384
#define OBJECTS 1024

/* A program that asks for one of these must get it back. libfabric 2 warns of their names. */
#define MR_BASIC 1
#define MR_SCALABLE 2

static bool within(uint64_t wanted, uint64_t offered)
{
	return !(wanted & ~offered);
}

static bool is_ours(const char *name)
{
	return !name || !strcmp(name, PROVIDER_NAME);
}

static bool can_send(const struct fi_tx_attr *tx)
{
	return !tx || (within(tx->caps, CAPS) && within(tx->op_flags, SEND_DEFAULTS) &&
		       within(tx->msg_order, FI_ORDER_SAS) && !tx->comp_order &&
		       tx->inject_size <= INJECT_MAX && tx->iov_limit <= 1 && !tx->rma_iov_limit);
}

static bool can_receive(const struct fi_rx_attr *rx)
{
	return !rx ||
	       (within(rx->caps, CAPS) && within(rx->op_flags, RECEIVE_DEFAULTS) &&
		within(rx->msg_order, FI_ORDER_SAS) && !rx->comp_order && rx->iov_limit <= 1);
}

static bool can_be_endpoint(const struct fi_ep_attr *ep)
{
	return !ep ||
	       ((ep->type == FI_EP_UNSPEC || ep->type == FI_EP_RDM) &&
		(ep->protocol == FI_PROTO_UNSPEC || ep->protocol == PROTOCOL) &&
		ep->protocol_version <= PROTOCOL_VERSION && ep->max_msg_size <= MESSAGE_MAX &&
		!ep->max_order_raw_size && !ep->max_order_war_size && !ep->max_order_waw_size &&
		within(ep->mem_tag_format, TAG_USERS) && ep->tx_ctx_cnt <= 1 &&
		ep->rx_ctx_cnt <= 1 && !ep->auth_key_size);
}

static bool can_be_domain(const struct fi_domain_attr *domain)
{
	return !domain || (is_ours(domain->name) && within(domain->caps, REACH) &&
			   domain->cq_data_size <= sizeof(uint32_t) && domain->ep_cnt <= OBJECTS &&
			   domain->max_ep_tx_ctx <= 1 && domain->max_ep_rx_ctx <= 1 &&
			   !domain->max_ep_stx_ctx && !domain->max_ep_srx_ctx &&
			   !domain->cntr_cnt && !domain->auth_key_size);
}

/* A port chooses its own name, and no host name or service leads to one. */
static bool can_address(const struct fi_info *info)
{
	return info->addr_format == FI_FORMAT_UNSPEC && !info->src_addr && !info->handle &&
	       (!info->dest_addr || info->dest_addrlen == NICAM_NAME_BYTES);
}

bool nicam_fi_satisfies(const struct fi_info *info)
{
	return within(info->caps, CAPS) && can_address(info) && can_send(info->tx_attr) &&
	       can_receive(info->rx_attr) && can_be_endpoint(info->ep_attr) &&
	       can_be_domain(info->domain_attr) &&
	       (!info->fabric_attr || is_ours(info->fabric_attr->name));
}

/* FI_DIRECTED_RECV changes what a receive means, so it is not added to a list that lacks it. */
uint64_t nicam_fi_caps(uint64_t wanted)
{
	if (!wanted)
		return CAPS;
	return wanted | REACH | (wanted & KINDS ? 0 : KINDS) |
	       (wanted & DIRECTIONS ? 0 : DIRECTIONS);
}

static void describe_sides(struct fi_info *info, const struct fi_info *hints)
{
	struct fi_tx_attr tx = hints->tx_attr ? *hints->tx_attr : (struct fi_tx_attr){};
	struct fi_rx_attr rx = hints->rx_attr ? *hints->rx_attr : (struct fi_rx_attr){};

	*info->tx_attr = (struct fi_tx_attr){
		.caps = info->caps & SEND_CAPS,
		.op_flags =
			tx.op_flags | (tx.op_flags & COMPLETION_LEVELS ? 0 : FI_INJECT_COMPLETE),
		.msg_order = FI_ORDER_SAS,
		.inject_size = INJECT_MAX,
		.size = tx.size ?: QUEUE_SIZE,
		.iov_limit = 1,
	};
	*info->rx_attr = (struct fi_rx_attr){
		.caps = info->caps & RECEIVE_CAPS,
		.op_flags = rx.op_flags,
		.msg_order = FI_ORDER_SAS,
		.total_buffered_recv = NICAM_MSG_KEPT_MAX,
		.size = rx.size ?: QUEUE_SIZE,
		.iov_limit = 1,
	};
}

static void describe_endpoint(struct fi_ep_attr *ep, const struct fi_ep_attr *hints)
{
	*ep = (struct fi_ep_attr){
		.type = FI_EP_RDM,
		.protocol = PROTOCOL,
		.protocol_version = PROTOCOL_VERSION,
		.max_msg_size = MESSAGE_MAX,
		/* Alternating bits say that each is a field, so that any mask will do. */
		.mem_tag_format =
			(hints ? hints->mem_tag_format : 0) ?: 0xaaaaaaaaaaaaaaaa & TAG_USERS,
		.tx_ctx_cnt = 1,
		.rx_ctx_cnt = 1,
	};
}

static void describe_domain(struct fi_domain_attr *domain, const struct fi_domain_attr *hints)
{
	struct fi_domain_attr wanted = hints ? *hints : (struct fi_domain_attr){};
	bool old_mode = wanted.mr_mode == MR_BASIC || wanted.mr_mode == MR_SCALABLE;

	*domain = (struct fi_domain_attr){
		.name = strdup(PROVIDER_NAME),
		.threading = wanted.threading ?: FI_THREAD_SAFE,
		.control_progress = wanted.control_progress ?: FI_PROGRESS_AUTO,
		.data_progress = wanted.data_progress ?: FI_PROGRESS_AUTO,
		.resource_mgmt = FI_RM_ENABLED,
		.av_type = wanted.av_type ?: FI_AV_TABLE,
		.mr_mode = old_mode ? wanted.mr_mode : 0,
		.cq_data_size = sizeof(uint32_t),
		.cq_cnt = wanted.cq_cnt ?: 2 * OBJECTS,
		.ep_cnt = OBJECTS,
		.tx_ctx_cnt = OBJECTS,
		.rx_ctx_cnt = OBJECTS,
		.max_ep_tx_ctx = 1,
		.max_ep_rx_ctx = 1,
		.mr_iov_limit = wanted.mr_iov_limit ?: 1,
		.mr_cnt = SIZE_MAX,
		.caps = REACH,
	};
}

int nicam_fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
		     const struct fi_info *hints, struct fi_info **result)
{
	static const struct fi_info anything;
	struct fi_info *info;

	hints = hints ?: &anything;
	/* Before 1.5, several attributes meant something else. */
	if (version < FI_VERSION(1, 5) || node || service || !nicam_fi_satisfies(hints))
		return -FI_ENODATA;
	info = fi_allocinfo();
	if (!info)
		return -FI_ENOMEM;
	info->caps = nicam_fi_caps(hints->caps);
	describe_sides(info, hints);
	describe_endpoint(info->ep_attr, hints->ep_attr);
	describe_domain(info->domain_attr, hints->domain_attr);
	info->fabric_attr->name = strdup(PROVIDER_NAME);
	if (hints->dest_addr && (info->dest_addr = malloc(NICAM_NAME_BYTES))) {
		info->dest_addrlen = NICAM_NAME_BYTES;
		memcpy(info->dest_addr, hints->dest_addr, NICAM_NAME_BYTES);
	}
	if (!info->domain_attr->name || !info->fabric_attr->name ||
	    (hints->dest_addr && !info->dest_addr)) {
		fi_freeinfo(info);
		return -FI_ENOMEM;
	}
	*result = info;
	return 0;
}
