/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the hash table's handler and its users share. */
#ifndef HASH_TABLE_H
#define HASH_TABLE_H

#include <stdint.h>

#define TABLE_SLOTS 65536
#define TABLE_PROBES 64

/* A key of 0 marks a free slot, and cannot be stored. */
struct table {
	struct table_slot {
		uint64_t key, value;
	} slots[TABLE_SLOTS];
};

enum table_op {
	TABLE_LOOKUP,
	TABLE_INSERT
};

/* The reply is the key's value. It is empty if the key is absent, or there is no room for it. */
struct table_request {
	uint64_t op, key, value;
};

static inline uint64_t table_hash(uint64_t key)
{
	return key * 0x9e3779b97f4a7c15 >> 32;
}

extern const struct nicam_nic_handler hash_table;

#endif
