/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Receives that wait for a message, and messages that wait for a receive.
 *
 * A pattern is what a receive ignores: the source or not, and some bits of the tag.
 * Programs use few. With an index for each, a match costs one lookup a pattern,
 * however much is waiting. All under the mailbox's lock.
 */
#ifndef NICAM_MSG_MATCH_H
#define NICAM_MSG_MATCH_H

#include <nicam/msg.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "index.h"

#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

struct nicam_pattern {
	struct nicam_pattern *next; /* Among the receives'. */
	bool any_source;
	uint64_t ignore;
	struct nicam_index index;
};

struct nicam_posted {
	struct nicam_keyed entry;
	struct nicam_pattern *pattern;
	uint64_t order;
};

/* Messages are indexed by the latest so many patterns that were looked for. */
#define NICAM_VIEWS 6

struct nicam_kept {
	struct nicam_keyed entries[NICAM_VIEWS];
	TAILQ_ENTRY(nicam_kept) link;
	struct nicam_key key;
};

struct nicam_matcher {
	struct nicam_pattern *patterns;
	uint64_t posts;
	TAILQ_HEAD(nicam_kept_list, nicam_kept) kept; /* In order of arrival. */
	struct nicam_pattern views[NICAM_VIEWS];
	unsigned int views_made;
};

void nicam_matcher_init(struct nicam_matcher *matcher);
void nicam_matcher_stop(struct nicam_matcher *matcher);

/* False if there is no memory. */
bool nicam_match_post(struct nicam_matcher *matcher, struct nicam_posted *posted,
		      const struct nicam_match *match);
void nicam_match_unpost(struct nicam_posted *posted);
/* The oldest receive that takes such a message, or NULL. */
struct nicam_posted *nicam_match_posted(struct nicam_matcher *matcher, struct nicam_key message);

void nicam_match_keep(struct nicam_matcher *matcher, struct nicam_kept *kept);
void nicam_match_unkeep(struct nicam_matcher *matcher, struct nicam_kept *kept);
/* The oldest message that such a receive takes, or NULL. */
struct nicam_kept *nicam_match_kept(struct nicam_matcher *matcher, const struct nicam_match *match);

#endif
