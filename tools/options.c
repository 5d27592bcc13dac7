// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <nicam.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"

static int next(int argc, char **argv, const struct option *options, const char *help, bool *json,
		int operands)
{
	for (;;) {
		int option = getopt_long(argc, argv, "h", options, NULL);

		switch (option) {
		case 'j':
			*json = true;
			break;
		case 'h':
			fputs(help, stdout);
			exit(EXIT_SUCCESS);
		case 'V':
			printf("%s %s\n", program_invocation_short_name, nicam_version());
			exit(EXIT_SUCCESS);
		case '?':
			errx(EXIT_USAGE, "see --help");
		default:
			if (option < 0 && optind + operands < argc)
				errx(EXIT_USAGE, "unexpected argument \"%s\"; see --help",
				     argv[optind + operands]);
			return option;
		}
	}
}

int options_next(int argc, char **argv, const struct option *options, const char *help, bool *json)
{
	return next(argc, argv, options, help, json, 0);
}

const char *options_with_operand(int argc, char **argv, const struct option *options,
				 const char *help, bool *json)
{
	next(argc, argv, options, help, json, 1);
	return argv[optind];
}

void options_print_string(const char *text)
{
	putchar('"');
	for (; *text; text++) {
		if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
			printf("\\u%04x", *text);
		else
			putchar(*text);
	}
	putchar('"');
}

unsigned long options_number(const char *option, const char *text, unsigned long least,
			     unsigned long most)
{
	static const char units[] = "KMG";
	char *end;
	unsigned long value = strtoul(text, &end, 10);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	int shift = unit ? 10 * (int)(unit - units + 1) : 0;

	if (unit && (!strcasecmp(++end, "iB") || !strcasecmp(end, "B")))
		end += strlen(end);
	if (!isdigit((unsigned char)text[strspn(text, " ")]) || *end || value > most >> shift ||
	    value << shift < least)
		errx(EXIT_USAGE, "%s takes a whole number from %lu to %lu, not \"%s\"", option,
		     least, most, text);
	return value << shift;
}
