// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "../system.h"
#include "pair.h"

#define READS_MAX 16
#define HOP_LIMIT 64
#define PSN_MASK 0xffffff

/* 7 is the most, but Soft-RoCE takes it for "for ever", as every card does for RNR. */
#define RETRIES 6
#define RNR_FOR_EVER 7
#define RNR_TIMER_60_US 5

/* A try lasts 4.096 us times a power of two. Longer than 1 s, a lost packet would cost too much. */
#define TRY_UNIT 4096ULL
#define TRY_EXPONENT_MAX 18

/* No query tells how much fits inline: the device refuses too much, and may not say why. */
static struct ibv_qp *create(struct nicam_card *card)
{
	for (u32 bytes = card->inline_bytes;; bytes /= 2) {
		struct ibv_qp_init_attr wanted = {
			.send_cq = card->cq,
			.recv_cq = card->cq,
			.srq = card->srq,
			.cap = { .max_send_wr = card->link_receipts * card->run,
				 .max_send_sge = 1,
				 .max_inline_data = bytes },
			.qp_type = IBV_QPT_RC,
		};
		struct ibv_qp *qp;

		do {
			errno = 0;
			qp = nicam_ib.ibv_create_qp(card->pd, &wanted);
		} while (!qp && errno == ENOMEM && nicam_card_drop_ballast(card));
		if (qp)
			card->inline_bytes = nicam_min(bytes, wanted.cap.max_inline_data);
		if (qp || !bytes)
			return qp;
	}
}

static int modify(struct nicam_pair *pair, struct ibv_qp_attr *change, int fields)
{
	errno = nicam_ib.ibv_modify_qp(pair->qp, change, fields | IBV_QP_STATE);
	return errno;
}

int nicam_pair_open(struct nicam_card *card, struct nicam_pair *pair, struct nicam_reason *reason)
{
	const struct nicam_device *device = &card->device;
	struct ibv_qp_attr init = {
		.qp_state = IBV_QPS_INIT,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
		.port_num = device->gid.port_num,
	};

	pair->qp = create(card);
	if (!pair->qp || modify(pair, &init, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS))
		return nicam_card_explain(card, "a queue pair", reason);
	pair->ours = (struct nicam_pairing){
		.qp = pair->qp->qp_num,
		/* Packets for an earlier pair of the same number then fall outside the window. */
		.psn = nicam_now() & PSN_MASK,
		.gid = device->gid.gid,
		.directory = (uintptr_t)card->directory,
		.directory_rkey = card->directory_mr->rkey,
		.lid = device->port.lid,
		.mtu = device->port.active_mtu,
		.reads = nicam_min(device->limits.max_qp_rd_atom, READS_MAX),
	};
	return 0;
}

static struct ibv_ah_attr path_to(const struct nicam_device *device,
				  const struct nicam_pairing *theirs)
{
	return (struct ibv_ah_attr){
		.grh = { .dgid = theirs->gid,
			 .sgid_index = device->gid.gid_index,
			 .hop_limit = HOP_LIMIT },
		.dlid = theirs->lid,
		.is_global = device->port.link_layer == IBV_LINK_LAYER_ETHERNET ||
			     (device->port.flags & IBV_QPF_GRH_REQUIRED),
		.port_num = device->gid.port_num,
	};
}

static u8 try_exponent(u64 patience)
{
	u8 exponent = TRY_EXPONENT_MAX;

	while (exponent > 1 && (RETRIES + 1) * (TRY_UNIT << exponent) > patience)
		exponent--;
	return exponent;
}

int nicam_pair_connect(struct nicam_card *card, struct nicam_pair *pair, u64 patience,
		       struct nicam_reason *reason)
{
	struct ibv_qp_attr receive = {
		.qp_state = IBV_QPS_RTR,
		.path_mtu = nicam_min(pair->ours.mtu, pair->theirs.mtu),
		.rq_psn = pair->theirs.psn,
		.dest_qp_num = pair->theirs.qp,
		.ah_attr = path_to(&card->device, &pair->theirs),
		.max_dest_rd_atomic = pair->ours.reads,
		.min_rnr_timer = RNR_TIMER_60_US,
	};
	struct ibv_qp_attr send = {
		.qp_state = IBV_QPS_RTS,
		.sq_psn = pair->ours.psn,
		.max_rd_atomic =
			nicam_min(card->device.limits.max_qp_init_rd_atom, pair->theirs.reads),
		.timeout = try_exponent(patience),
		.retry_cnt = RETRIES,
		.rnr_retry = RNR_FOR_EVER,
	};

	if (modify(pair, &receive,
		   IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			   IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER) ||
	    modify(pair, &send,
		   IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			   IBV_QP_TIMEOUT))
		return nicam_card_explain(card, "a path to its GID", reason);
	return 0;
}

void nicam_pair_flush(struct nicam_pair *pair)
{
	struct ibv_qp_attr failed = { .qp_state = IBV_QPS_ERR };

	if (pair->qp)
		modify(pair, &failed, 0);
}

void nicam_pair_close(struct nicam_pair *pair)
{
	if (pair->qp)
		nicam_ib.ibv_destroy_qp(pair->qp);
	pair->qp = NULL;
}
