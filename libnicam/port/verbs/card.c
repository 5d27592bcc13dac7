// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "../system.h"
#include "card.h"

#define LINK_RECEIPTS 16
#define COMPLETIONS 4096

/* What a queue pair pins on mlx5. */
#define PAIR_BYTES ((u64)132 * 1024)

static size_t buffer_bytes(const struct nicam_card *card)
{
	return (size_t)(card->receives + card->receipts) * NICAM_VERBS_FRAME;
}

int nicam_card_explain(const struct nicam_card *card, const char *what, struct nicam_reason *reason)
{
	const char *name = nicam_device_name(&card->device);
	int error = errno ?: EIO;
	struct rlimit limit;

	if ((error == ENOMEM || error == EPERM) && !getrlimit(RLIMIT_MEMLOCK, &limit) &&
	    limit.rlim_cur != RLIM_INFINITY)
		return nicam_explain(
			reason, -ENOMEM,
			"%s cannot pin %s within the memlock limit of %llu KiB; raise ulimit -l",
			name, what, (u64)limit.rlim_cur / 1024);
	return nicam_explain(reason, -error, "%s cannot make %s: %s", name, what, strerror(error));
}

/* Without relaxed ordering, so that writes reach memory in the order of their arrival. */
struct ibv_mr *nicam_card_pin(struct nicam_card *card, void *base, size_t size, bool for_peers)
{
	u32 access = for_peers ? IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ : 0;

	return nicam_ib.ibv_reg_mr_iova2(card->pd, base, size, (uintptr_t)base,
					 access | IBV_ACCESS_LOCAL_WRITE);
}

int nicam_card_post_receives(struct nicam_card *card, const u32 *numbers, u32 count)
{
	struct ibv_recv_wr requests[NICAM_RECEIVES_MAX], *refused;
	struct ibv_sge places[NICAM_RECEIVES_MAX];

	for (u32 i = 0; i < count; i++) {
		places[i] = (struct ibv_sge){ (uintptr_t)nicam_card_buffer(card, numbers[i]),
					      NICAM_VERBS_FRAME, card->buffers_mr->lkey };
		requests[i] =
			(struct ibv_recv_wr){ numbers[i], i + 1 < count ? &requests[i + 1] : NULL,
					      &places[i], 1 };
	}
	return count ? -abs(ibv_post_srq_recv(card->srq, requests, &refused)) : 0;
}

/*
 * A queue pair that fails completes every request, signalled or not. The
 * completion queue holds them all, with an eighth to spare for those that are
 * still unread when their receipts are used again.
 */
static u32 size_queues(struct nicam_card *card)
{
	const struct ibv_device_attr *limits = &card->device.limits;
	u32 completions = nicam_min(limits->max_cqe, COMPLETIONS);

	card->receives =
		nicam_min(nicam_min(limits->max_srq_wr, completions / 8), NICAM_RECEIVES_MAX);
	card->run = nicam_min(nicam_min(limits->max_qp_wr / 4, completions / 64), NICAM_RUN_MAX);
	card->link_receipts = nicam_min(limits->max_qp_wr / card->run, LINK_RECEIPTS);
	card->receipts = nicam_min(completions * 3 / 4 / card->run, NICAM_RECEIPTS_MAX);
	card->inline_bytes = NICAM_INLINE_MAX;
	return completions;
}

static int make_queues(struct nicam_card *card, struct nicam_reason *reason)
{
	struct ibv_context *context = card->device.context;
	int completions = (int)size_queues(card);
	struct ibv_srq_init_attr shared = { .attr = { .max_wr = card->receives, .max_sge = 1 } };

	card->pd = nicam_ib.ibv_alloc_pd(context);
	card->channel = card->pd ? nicam_ib.ibv_create_comp_channel(context) : NULL;
	if (card->channel && !fcntl(card->channel->fd, F_SETFL, O_NONBLOCK))
		card->cq = nicam_ib.ibv_create_cq(context, completions, NULL, card->channel, 0);
	card->srq = card->cq ? nicam_ib.ibv_create_srq(card->pd, &shared) : NULL;
	return card->srq ? 0 : nicam_card_explain(card, "the port's queues", reason);
}

static int make_buffers(struct nicam_card *card, u32 peers, struct nicam_reason *reason)
{
	u32 numbers[NICAM_RECEIVES_MAX];

	card->directory_bytes = sizeof(*card->directory) + peers * sizeof(*card->directory->naps);
	card->directory = nicam_map(-1, 0, card->directory_bytes);
	card->buffers = nicam_map(-1, 0, buffer_bytes(card));
	if (!card->directory || !card->buffers)
		return nicam_explain(reason, -ENOMEM, "%s", strerror(ENOMEM));
	card->buffers_mr = nicam_card_pin(card, card->buffers, buffer_bytes(card), false);
	if (card->buffers_mr)
		card->directory_mr =
			nicam_card_pin(card, card->directory, card->directory_bytes, true);
	if (!card->directory_mr)
		return nicam_card_explain(card, "3 MiB of buffers", reason);

	for (u32 i = 0; i < card->receives; i++)
		numbers[i] = i;
	errno = -nicam_card_post_receives(card, numbers, card->receives);
	return errno ? nicam_card_explain(card, "receive requests", reason) : 0;
}

bool nicam_card_drop_ballast(struct nicam_card *card)
{
	if (!card->ballast_count)
		return false;
	nicam_ib.ibv_dereg_mr(card->ballast[--card->ballast_count]);
	return true;
}

/* The kernel charges each pin in full. Getting past the limit shows that it does not bind us. */
static int take_ballast(struct nicam_card *card, u32 pairs, struct nicam_reason *reason)
{
	u64 piece = buffer_bytes(card), wanted = pairs * PAIR_BYTES;
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return 0;
	card->ballast = calloc(wanted / piece + 1, sizeof(struct ibv_mr *));
	if (!card->ballast)
		return nicam_explain(reason, -ENOMEM, "%s", strerror(ENOMEM));
	for (u64 taken = 0; taken < wanted && taken <= limit.rlim_cur; taken += piece) {
		card->ballast[card->ballast_count] = nicam_card_pin(
			card, card->buffers, nicam_min(piece, wanted - taken), false);
		if (!card->ballast[card->ballast_count])
			return nicam_card_explain(card, "132 KiB for each peer", reason);
		card->ballast_count++;
	}
	return 0;
}

int nicam_card_open(struct nicam_card *card, const struct nicam_settings *settings, u32 peers,
		    u32 pairs, struct nicam_reason *reason)
{
	int error = nicam_device_open(&card->device, settings, reason);

	error = error ?: make_queues(card, reason);
	error = error ?: make_buffers(card, peers, reason);
	return error ?: take_ballast(card, pairs, reason);
}

void nicam_card_close(struct nicam_card *card)
{
	while (nicam_card_drop_ballast(card))
		;
	free(card->ballast);
	if (card->srq)
		nicam_ib.ibv_destroy_srq(card->srq);
	if (card->cq)
		nicam_ib.ibv_destroy_cq(card->cq);
	if (card->channel)
		nicam_ib.ibv_destroy_comp_channel(card->channel);
	if (card->directory_mr)
		nicam_ib.ibv_dereg_mr(card->directory_mr);
	if (card->buffers_mr)
		nicam_ib.ibv_dereg_mr(card->buffers_mr);
	if (card->pd)
		nicam_ib.ibv_dealloc_pd(card->pd);
	nicam_device_close(&card->device);
	nicam_unmap(card->buffers, buffer_bytes(card));
	nicam_unmap(card->directory, card->directory_bytes);
}
