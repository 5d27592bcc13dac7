// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* nicam_info: which boards work here, the live ports, and what a job waits for. */
#include <limits.h>
#include <nicam.h>
#include <stdio.h>
#include <stdlib.h>

#include "ask.h"
#include "options.h"
#include "ports.h"

static const char help[] =
	"Usage: nicam_info [OPTIONS] [PID]\n"
	"Tries each board, and says which one NICAM_BOARD=auto takes across nodes.\n"
	"Then shows your open ports of nicam.ko, with their counters; root sees everybody's.\n"
	"Given a rank or a launcher, it says instead what each rank on this machine waits for.\n\n" COMMON_HELP;

static void print_json(const char *board, bool works, bool chosen, const char *reason)
{
	printf("{\"board\": \"%s\", \"works\": %s, \"auto\": %s, \"reason\": ", board,
	       works ? "true" : "false", chosen ? "true" : "false");
	options_print_string(reason);
	puts("}");
}

static void print_row(const char *board, bool works, bool chosen, const char *reason)
{
	if (!works)
		printf("%-8s no: %s\n", board, reason);
	else if (*reason)
		printf("%-8s yes, but auto passes over it: %s\n", board, reason);
	else
		printf("%-8s yes%s\n", board, chosen ? ", and auto takes it" : "");
}

int main(int argc, char **argv)
{
	static const struct option options[] = { COMMON_OPTIONS };
	bool json = false, found = false;
	const char *board, *operand;

	operand = options_with_operand(argc, argv, options, help, &json);
	if (operand) {
		ask_job((int)options_number("PID", operand, 1, INT_MAX), json);
		return EXIT_SUCCESS;
	}
	if (!json)
		printf("nicam %s\n%-8s works here\n", nicam_version(), "board");
	for (int i = 0; (board = nicam_board_name(i)); i++) {
		char reason[256];
		bool works = !nicam_board_check(board, reason, sizeof(reason));
		bool chosen = works && !*reason && !found;

		(json ? print_json : print_row)(board, works, chosen, reason);
		found |= chosen;
	}
	ports_print(json);
	return found ? EXIT_SUCCESS : EXIT_FAILURE;
}
