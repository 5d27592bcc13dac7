// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "flow.h"

struct sim_flow *sim_flow_between(struct sim_mix *mix, u32 from, u32 to)
{
	struct sim_flow **flow = &mix->flows[from * mix->nodes + to];

	if (!*flow) {
		*flow = sim_allocate(sizeof(**flow));
		(*flow)->mix = mix;
		(*flow)->from = from;
		(*flow)->to = to;
	}
	return *flow;
}

void sim_check_result(struct sim_fetch *fetch)
{
	struct sim_expectation *expectation = (struct sim_expectation *)fetch;

	sim_check(!memcmp(fetch->to, expectation->bytes, expectation->checked));
	sim_flow_owe(expectation->flow, -1);
	free(expectation);
}

struct sim_expectation *sim_expect(struct sim_flow *flow, const void *bytes, u32 length,
				   void (*check)(struct sim_fetch *))
{
	struct sim_expectation *expectation = sim_allocate(sizeof(*expectation) + 2 * length);

	memcpy(expectation->bytes, bytes, length);
	expectation->flow = flow;
	expectation->checked = length;
	expectation->fetch.to = expectation->bytes + length;
	expectation->fetch.finished = check;
	return expectation;
}

bool sim_await(struct sim_expectation *expectation, bool issued)
{
	if (issued)
		sim_flow_owe(expectation->flow, 1);
	else
		free(expectation);
	return issued;
}

u32 sim_flow_length(const struct sim_flow *flow)
{
	u32 most = sim_rank_payload(sim_flow_sender(flow));
	u32 lengths[] = { 4, 8, 1 + sim_below(64), 1 + sim_below(64), 1 + sim_below(most), most };

	return lengths[sim_below(sizeof(lengths) / sizeof(*lengths))];
}
