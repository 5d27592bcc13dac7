/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Queues, each of the entries that have one key, in a hash table. Nothing here can fail. */
#ifndef NICAM_MSG_INDEX_H
#define NICAM_MSG_INDEX_H

#include <stddef.h>
#include <stdint.h>

struct nicam_key {
	uint64_t tag;
	int source;
};

struct nicam_keyed {
	struct nicam_keyed *chain; /* In a queue's oldest entry: the next queue of its bucket. */
	struct nicam_keyed *next, *previous; /* Round its queue. */
	struct nicam_key key;
};

/* It starts as zeros. */
struct nicam_index {
	struct nicam_keyed **buckets, *only_bucket;
	size_t mask, keys;
};

void nicam_index_append(struct nicam_index *index, struct nicam_keyed *entry);
void nicam_index_remove(struct nicam_index *index, struct nicam_keyed *entry);

/* The oldest entry with this key, or NULL. */
struct nicam_keyed *nicam_index_find(struct nicam_index *index, struct nicam_key key);

/* Calls visit() for each queue's oldest entry. It may change that queue's entries only. */
void nicam_index_visit(struct nicam_index *index,
		       void (*visit)(struct nicam_keyed *oldest, void *context), void *context);

/* Forgets all entries. */
void nicam_index_clear(struct nicam_index *index);

#endif
