/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The command line that the measuring tools share. */
#ifndef NICAM_TOOLS_OPTIONS_H
#define NICAM_TOOLS_OPTIONS_H

#include <getopt.h>
#include <stdbool.h>

#define EXIT_USAGE 2

#define COMMON_OPTIONS                                                          \
	{ "json", no_argument, NULL, 'j' }, { "help", no_argument, NULL, 'h' }, \
		{ "version", no_argument, NULL, 'V' },                          \
	{                                                                       \
	}

#define COMMON_HELP                                                 \
	"  --json                   print one JSON object a line\n" \
	"  --help, --version\n"

/* Returns the tool's own next option, or -1. Deals with the common ones, and exits on bad usage. */
int options_next(int argc, char **argv, const struct option *options, const char *help, bool *json);

/* For a tool that has only the common options. Returns its one operand, or NULL. */
const char *options_with_operand(int argc, char **argv, const struct option *options,
				 const char *help, bool *json);

/* As --json wants it. */
void options_print_string(const char *text);

/*
 * A whole number within bounds, with an optional K, M or G for a power of 1024.
 * Exits if it is none.
 */
unsigned long options_number(const char *option, const char *text, unsigned long least,
			     unsigned long most);

#endif
