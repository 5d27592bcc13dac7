// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>

#include "match.h"

static bool is_of(const struct nicam_pattern *pattern, const struct nicam_match *match)
{
	return pattern->ignore == match->ignore &&
	       pattern->any_source == (match->source == NICAM_ANY_SOURCE);
}

static void make_of(struct nicam_pattern *pattern, const struct nicam_match *match)
{
	pattern->ignore = match->ignore;
	pattern->any_source = match->source == NICAM_ANY_SOURCE;
}

static struct nicam_key seen_through(const struct nicam_pattern *pattern, struct nicam_key key)
{
	return (struct nicam_key){ key.tag & ~pattern->ignore,
				   pattern->any_source ? NICAM_ANY_SOURCE : key.source };
}

static struct nicam_key key_of(const struct nicam_match *match)
{
	return (struct nicam_key){ match->tag & ~match->ignore, match->source };
}

void nicam_matcher_init(struct nicam_matcher *matcher)
{
	TAILQ_INIT(&matcher->kept);
}

void nicam_matcher_stop(struct nicam_matcher *matcher)
{
	struct nicam_pattern *pattern;

	while ((pattern = matcher->patterns)) {
		matcher->patterns = pattern->next;
		nicam_index_clear(&pattern->index);
		free(pattern);
	}
	for (int view = 0; view < NICAM_VIEWS; view++)
		nicam_index_clear(&matcher->views[view].index);
}

static struct nicam_pattern *pattern_for(struct nicam_matcher *matcher,
					 const struct nicam_match *match)
{
	struct nicam_pattern *pattern, *unused = NULL;

	for (pattern = matcher->patterns; pattern; pattern = pattern->next) {
		if (is_of(pattern, match))
			return pattern;
		if (!pattern->index.keys)
			unused = pattern;
	}
	pattern = unused ?: calloc(1, sizeof(*pattern));
	if (!pattern)
		return NULL;
	if (!unused) {
		pattern->next = matcher->patterns;
		matcher->patterns = pattern;
	}
	make_of(pattern, match);
	return pattern;
}

bool nicam_match_post(struct nicam_matcher *matcher, struct nicam_posted *posted,
		      const struct nicam_match *match)
{
	posted->pattern = pattern_for(matcher, match);
	if (!posted->pattern)
		return false;
	posted->order = matcher->posts++;
	posted->entry.key = key_of(match);
	nicam_index_append(&posted->pattern->index, &posted->entry);
	return true;
}

void nicam_match_unpost(struct nicam_posted *posted)
{
	nicam_index_remove(&posted->pattern->index, &posted->entry);
}

struct nicam_posted *nicam_match_posted(struct nicam_matcher *matcher, struct nicam_key message)
{
	struct nicam_posted *oldest = NULL;

	for (struct nicam_pattern *pattern = matcher->patterns; pattern; pattern = pattern->next) {
		struct nicam_keyed *entry =
			nicam_index_find(&pattern->index, seen_through(pattern, message));
		struct nicam_posted *posted =
			entry ? container_of(entry, struct nicam_posted, entry) : NULL;

		if (posted && (!oldest || posted->order < oldest->order))
			oldest = posted;
	}
	return oldest;
}

static unsigned int view_count(const struct nicam_matcher *matcher)
{
	return matcher->views_made < NICAM_VIEWS ? matcher->views_made : NICAM_VIEWS;
}

static void show(struct nicam_matcher *matcher, unsigned int view, struct nicam_kept *kept)
{
	kept->entries[view].key = seen_through(&matcher->views[view], kept->key);
	nicam_index_append(&matcher->views[view].index, &kept->entries[view]);
}

void nicam_match_keep(struct nicam_matcher *matcher, struct nicam_kept *kept)
{
	TAILQ_INSERT_TAIL(&matcher->kept, kept, link);
	for (unsigned int view = 0; view < view_count(matcher); view++)
		show(matcher, view, kept);
}

void nicam_match_unkeep(struct nicam_matcher *matcher, struct nicam_kept *kept)
{
	TAILQ_REMOVE(&matcher->kept, kept, link);
	for (unsigned int view = 0; view < view_count(matcher); view++)
		nicam_index_remove(&matcher->views[view].index, &kept->entries[view]);
}

static unsigned int view_for(struct nicam_matcher *matcher, const struct nicam_match *match)
{
	struct nicam_kept *kept;
	unsigned int view;

	for (view = 0; view < view_count(matcher); view++) {
		if (is_of(&matcher->views[view], match))
			return view;
	}
	view = matcher->views_made++ % NICAM_VIEWS;
	nicam_index_clear(&matcher->views[view].index);
	make_of(&matcher->views[view], match);
	TAILQ_FOREACH(kept, &matcher->kept, link)
		show(matcher, view, kept);
	return view;
}

struct nicam_kept *nicam_match_kept(struct nicam_matcher *matcher, const struct nicam_match *match)
{
	struct nicam_kept *first = TAILQ_FIRST(&matcher->kept);
	struct nicam_keyed *entry;
	unsigned int view;

	/* Programs that receive in order of arrival need no view at all. */
	if (!first || (!((first->key.tag ^ match->tag) & ~match->ignore) &&
		       (match->source == NICAM_ANY_SOURCE || match->source == first->key.source)))
		return first;
	view = view_for(matcher, match);
	entry = nicam_index_find(&matcher->views[view].index, key_of(match));
	return entry ? container_of(entry - view, struct nicam_kept, entries) : NULL;
}
