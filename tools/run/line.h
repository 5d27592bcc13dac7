/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_LINE_H
#define RUN_LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define LINE_MEMORY 16384

/*
 * A line whose end has not arrived. What outgrows memory goes to a nameless temporary file:
 * making the other ranks wait for the end instead would deadlock a rank that waits for them.
 * All zeroes is an empty line.
 */
struct line {
	off_t spilled; /* the line's start is this many bytes in @file, which is open if not 0 */
	int file;
	size_t length;
	char rest[LINE_MEMORY];
};

static inline bool line_is_empty(const struct line *line)
{
	return !line->spilled && !line->length;
}

/* Returns 0, or a negative errno and leaves the line as it was. */
int line_append(struct line *line, const char *text, size_t length);

/* Hands the line to @consume in pieces, and empties it. */
void line_drain(struct line *line, void (*consume)(void *context, const char *text, size_t length),
		void *context);

#endif
