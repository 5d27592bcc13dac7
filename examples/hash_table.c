// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A hash table spread over all ranks. An insert or a lookup is one round trip,
 * however many slots it has to look at, and the key's owner takes no part.
 */
#include <nicam.h>
#include <stdio.h>
#include <stdlib.h>

#include "hash_table.h"

#define HANDLER 0
#define KEYS_PER_RANK 2000

static struct nicam_port *port;

/* nicam has already said what went wrong. */
static int need(int result)
{
	if (result < 0)
		exit(EXIT_FAILURE);
	return result;
}

/* Returns whether the key is in the table afterwards, and then leaves its value in *value. */
static int ask(enum table_op op, uint64_t key, uint64_t *value)
{
	struct table_request request = { op, key, *value };
	int owner = (int)(key % nicam_size(port));

	return need(
		nicam_call(port, owner, HANDLER, &request, sizeof(request), value, sizeof(*value)));
}

int main(void)
{
	uint64_t first, value, right = 0, keys;

	need(nicam_init(&port));
	need(nicam_nic_handler_set(port, HANDLER, &hash_table, NULL, NULL));
	keys = (uint64_t)nicam_size(port) * KEYS_PER_RANK;

	first = 1 + (uint64_t)nicam_rank(port) * KEYS_PER_RANK;
	for (uint64_t key = first; key < first + KEYS_PER_RANK; key++) {
		value = key * key;
		ask(TABLE_INSERT, key, &value);
	}
	need(nicam_barrier(nicam_world(port)));

	/* Each rank looks for the next one's keys, and for some that nobody has. */
	for (uint64_t i = 0; i < KEYS_PER_RANK; i++) {
		uint64_t key = 1 + (first - 1 + KEYS_PER_RANK + i) % keys;

		right += ask(TABLE_LOOKUP, key, &value) && value == key * key &&
			 !ask(TABLE_LOOKUP, keys + key, &value);
	}
	need(nicam_allreduce(nicam_world(port), &right, &right, 1, NICAM_UINT64, NICAM_SUM));
	if (nicam_rank(port) == 0)
		printf("hash_table: %lu of %lu keys right, handler in the %s\n", right, keys,
		       nicam_nic_handler_place(port, HANDLER) == NICAM_IN_KERNEL ? "kernel" :
										   "library");
	need(nicam_finalize(port));
	return right == keys ? EXIT_SUCCESS : EXIT_FAILURE;
}
