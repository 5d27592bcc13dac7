// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>

#include "index.h"

#define FIRST_BUCKETS 64

static struct nicam_keyed **bucket_of(struct nicam_index *index, struct nicam_key key)
{
	uint64_t mixed = (key.tag ^ key.tag >> 32) + (uint64_t)key.source * 0x9e3779b1;

	if (!index->buckets)
		return &index->only_bucket;
	return &index->buckets[(mixed * 0x9e3779b97f4a7c15 >> 32) & index->mask];
}

/* The link to the key's queue, or the end of its bucket. */
static struct nicam_keyed **link_of(struct nicam_index *index, struct nicam_key key)
{
	struct nicam_keyed **link = bucket_of(index, key);

	while (*link && ((*link)->key.tag != key.tag || (*link)->key.source != key.source))
		link = &(*link)->chain;
	return link;
}

void nicam_index_visit(struct nicam_index *index,
		       void (*visit)(struct nicam_keyed *oldest, void *context), void *context)
{
	struct nicam_keyed **buckets = index->buckets ?: &index->only_bucket, *oldest, *next;

	for (size_t i = 0; i <= index->mask && index->keys; i++) {
		for (oldest = buckets[i]; oldest; oldest = next) {
			next = oldest->chain;
			visit(oldest, context);
		}
	}
}

static void move_queue(struct nicam_keyed *oldest, void *larger)
{
	struct nicam_keyed **bucket = bucket_of(larger, oldest->key);

	oldest->chain = *bucket;
	*bucket = oldest;
}

/* Without memory the chains only get longer. */
static void grow(struct nicam_index *index)
{
	size_t count = index->buckets ? 4 * (index->mask + 1) : FIRST_BUCKETS;
	struct nicam_index larger = { .buckets = calloc(count, sizeof(void *)),
				      .mask = count - 1,
				      .keys = index->keys };

	if (!larger.buckets)
		return;
	nicam_index_visit(index, move_queue, &larger);
	free(index->buckets);
	*index = larger;
}

void nicam_index_append(struct nicam_index *index, struct nicam_keyed *entry)
{
	struct nicam_keyed **link = link_of(index, entry->key), *oldest = *link;

	entry->chain = NULL;
	entry->next = oldest ?: entry;
	entry->previous = oldest ? oldest->previous : entry;
	entry->previous->next = entry;
	entry->next->previous = entry;
	if (oldest)
		return;
	*link = entry;
	if (++index->keys > index->mask + 1)
		grow(index);
}

void nicam_index_remove(struct nicam_index *index, struct nicam_keyed *entry)
{
	struct nicam_keyed **link = link_of(index, entry->key);

	if (entry->next == entry) {
		*link = entry->chain;
		index->keys--;
		return;
	}
	entry->previous->next = entry->next;
	entry->next->previous = entry->previous;
	if (*link != entry)
		return;
	entry->next->chain = entry->chain;
	*link = entry->next;
}

struct nicam_keyed *nicam_index_find(struct nicam_index *index, struct nicam_key key)
{
	return index->keys ? *link_of(index, key) : NULL;
}

void nicam_index_clear(struct nicam_index *index)
{
	free(index->buckets);
	*index = (struct nicam_index){};
}
