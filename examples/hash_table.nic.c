// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One rank's part of a hash table, served where the frames arrive. Build it with nicam_cc. */
#include <nicam/handler.h>

#include "hash_table.h"

/* It sees one message at a time, so it needs no lock and no atomics. */
NICAM_NIC_HANDLER(hash_table, struct table, message, table)
{
	const struct table_request *request = (const void *)message->data;
	uint64_t key = request->key, home = table_hash(key);

	for (int probe = 0; key && probe < TABLE_PROBES; probe++) {
		struct table_slot *slot = &table->slots[nicam_nic_index(home + probe, TABLE_SLOTS)];

		if (slot->key && slot->key != key)
			continue;
		if (request->op == TABLE_INSERT)
			*slot = (struct table_slot){ key, request->value };
		if (!slot->key)
			break;
		return nicam_nic_reply(message, &slot->value, sizeof(slot->value));
	}
	return NICAM_NIC_DONE;
}
