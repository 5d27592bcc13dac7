// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <nicam/handler.h>

#include "handlers.h"

NICAM_NIC_HANDLER(ledger, struct ledger, message, state)
{
	const struct ledger_request *request = (const void *)message->data;
	uint64_t before = state->total++;

	state->out_of_order +=
		request->number != state->from[nicam_nic_index(message->source, LEDGER_SOURCES)]++;
	message->count = 2;
	if (request->op == LEDGER_PASS_UP)
		return NICAM_NIC_PASS_UP;
	return nicam_nic_reply(message, &before, sizeof(before));
}

NICAM_NIC_HANDLER(mirror, uint64_t, message, extra)
{
	for (int i = 0; i < NICAM_NIC_REPLY_MAX / 8; i++)
		message->reply[i] = message->data[i];
	message->reply_length = message->length + *extra;
	return NICAM_NIC_DONE;
}

NICAM_NIC_HANDLER(reckless, struct ledger, message, state)
{
	state->from[(uint16_t)message->data[0]] = 1;
	return NICAM_NIC_DONE;
}
