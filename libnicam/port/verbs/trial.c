// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each rank writes no bytes to the next one, in a ring. */
#include <stdlib.h>

#include "../system.h"
#include "pair.h"
#include "trial.h"

#define PATIENCE (2 * NICAM_SECOND)

enum side {
	NEXT,
	PREVIOUS,
	SIDES
};

struct trial {
	const struct nicam_bootstrap *job;
	struct nicam_card card;
	struct nicam_pair pairs[SIDES];
	struct nicam_reason reason;
	bool works;
	struct nicam_pairing all[][SIDES];
};

/* A rank for which something has failed sends zeros. */
static int compare_notes(struct trial *trial)
{
	const struct nicam_bootstrap *job = trial->job;
	struct nicam_pairing ours[SIDES] = {};
	int error;

	for (int side = 0; trial->works && side < SIDES; side++)
		ours[side] = trial->pairs[side].ours;
	error = job->allgather(job->context, ours, trial->all, sizeof(ours));
	for (int rank = 0; rank < job->size; rank++)
		trial->works &= !error && trial->all[rank][NEXT].qp;
	return error;
}

static void open_pairs(struct trial *trial, const struct nicam_settings *settings)
{
	trial->works = !nicam_card_open(&trial->card, settings, trial->job->size, trial->job->size,
					&trial->reason);
	for (int side = 0; trial->works && side < SIDES; side++)
		trial->works = !nicam_pair_open(&trial->card, &trial->pairs[side], &trial->reason);
}

static void connect_pairs(struct trial *trial)
{
	int rank = trial->job->rank, size = trial->job->size;

	trial->pairs[NEXT].theirs = trial->all[(rank + 1) % size][PREVIOUS];
	trial->pairs[PREVIOUS].theirs = trial->all[(rank + size - 1) % size][NEXT];
	for (int side = 0; trial->works && side < SIDES; side++)
		trial->works = !nicam_pair_connect(&trial->card, &trial->pairs[side], PATIENCE,
						   &trial->reason);
}

static void write_nothing(struct trial *trial)
{
	struct ibv_send_wr request = { .opcode = IBV_WR_RDMA_WRITE,
				       .send_flags = IBV_SEND_SIGNALED },
			   *refused;
	struct timespec pause = nicam_timespec(100 * NICAM_MICROSECOND);
	struct ibv_wc completion = { .status = IBV_WC_GENERAL_ERR };
	u64 deadline = nicam_now() + 2 * PATIENCE;

	if (!ibv_post_send(trial->pairs[NEXT].qp, &request, &refused)) {
		while (!ibv_poll_cq(trial->card.cq, 1, &completion) && nicam_now() < deadline)
			nanosleep(&pause, NULL);
	}
	trial->works = completion.status == IBV_WC_SUCCESS;
}

int nicam_verbs_try(const struct nicam_settings *settings, const struct nicam_bootstrap *job)
{
	static void (*const steps[])(struct trial *) = { connect_pairs, write_nothing };
	struct trial *trial = calloc(1, sizeof(*trial) + job->size * sizeof(*trial->all));
	int result;

	if (!trial)
		return nicam_report(NULL, -ENOMEM, "no memory for %d ranks", job->size);
	trial->job = job;
	open_pairs(trial, settings);
	result = compare_notes(trial);
	for (size_t i = 0; i < ARRAY_SIZE(steps) && trial->works; i++) {
		steps[i](trial);
		result = compare_notes(trial);
	}
	result = result ?: trial->works;
	for (int side = 0; side < SIDES; side++)
		nicam_pair_close(&trial->pairs[side]);
	nicam_card_close(&trial->card);
	free(trial);
	return result;
}
