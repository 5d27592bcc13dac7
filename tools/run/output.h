/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_OUTPUT_H
#define RUN_OUTPUT_H

#include <stdbool.h>

void output_start(int ranks);

/* Returns a pipe that leads from @rank to our descriptor @fd, 1 or 2, or a negative errno. */
int output_connect(int rank, int fd);

/* Puts a message of our own on standard error, between the ranks' lines. It never blocks. */
__attribute__((format(printf, 1, 2))) void output_report(const char *format, ...);

/*
 * Says that the ranks will write no more. Whenever the returned descriptor is readable, it is
 * worth asking output_is_finished() again.
 */
int output_finish(void);
bool output_is_finished(void);

/* Stops waiting for the reader, and tells the user if that is still possible. */
void output_abandon(void);

/* Whether a write failed for a reason other than the reader's leaving. */
bool output_was_lost(void);

#endif
