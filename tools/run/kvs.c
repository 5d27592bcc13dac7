// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "kvs.h"

struct pair {
	const char *key;
	const char *value;
	STAILQ_ENTRY(pair) link;
	char text[];
};

static void *committed;
static STAILQ_HEAD(, pair) pending = STAILQ_HEAD_INITIALIZER(pending);

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct pair *)a)->key, ((const struct pair *)b)->key);
}

int kvs_put(const char *key, const char *value)
{
	size_t key_size = strlen(key) + 1, value_size = strlen(value) + 1;
	struct pair *pair = malloc(sizeof(*pair) + key_size + value_size);

	if (!pair)
		return -ENOMEM;
	pair->key = memcpy(pair->text, key, key_size);
	pair->value = memcpy(pair->text + key_size, value, value_size);
	STAILQ_INSERT_TAIL(&pending, pair, link);
	return 0;
}

int kvs_commit(void)
{
	struct pair *pair;

	while ((pair = STAILQ_FIRST(&pending))) {
		struct pair **slot = tsearch(pair, &committed, compare_keys);

		if (!slot)
			return -ENOMEM;
		STAILQ_REMOVE_HEAD(&pending, link);
		if (*slot != pair) {
			free(*slot);
			*slot = pair;
		}
	}
	return 0;
}

const char *kvs_get(const char *key)
{
	const struct pair wanted = { .key = key };
	struct pair **slot = tfind(&wanted, &committed, compare_keys);

	return slot ? (*slot)->value : NULL;
}
