// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* nicam_run starts a job on this machine. This file reads the command line. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "guard.h"
#include "job.h"
#include "nodes.h"
#include "plan.h"
#include "ranks.h"

#define EXIT_USAGE 2
#define RANKS_MAX 1000000

static const char help[] =
	"Usage: nicam_run -n RANKS [--nodes N] [--bind share|none] PROGRAM [ARGS...]\n"
	"Start RANKS copies of PROGRAM on this machine, as one job.\n"
	"\n"
	"  -n, --ranks RANKS  how many ranks to start\n"
	"      --nodes N      spread them over N network namespaces joined by a bridge\n"
	"      --bind share   give each rank its own share of the CPUs, if there are\n"
	"                     enough of them (the default)\n"
	"      --bind none    let every rank run on any CPU\n"
	"  -h, --help         print this help\n"
	"      --version      print the version\n"
	"\n"
	"Rank 0 reads standard input. The first rank to fail ends the job and gives it\n"
	"its exit status.\n";

static int parse_count(const char *option, const char *text, int max)
{
	char *end;
	long count = strtol(text, &end, 10);

	if (*end || count < 1 || count > max)
		errx(EXIT_USAGE, "%s takes a number from 1 to %d, not '%s'", option, max, text);
	return count;
}

static void parse_option(struct plan *plan, int option, const char *word)
{
	switch (option) {
	case 'n':
		plan->ranks = parse_count("-n", optarg, RANKS_MAX);
		break;
	case 'N':
		plan->nodes = parse_count("--nodes", optarg, NODES_MAX);
		plan->namespaces = true;
		break;
	case 'b':
		plan->bind = !strcmp(optarg, "share");
		if (!plan->bind && strcmp(optarg, "none"))
			errx(EXIT_USAGE, "--bind takes 'share' or 'none', not '%s'", optarg);
		break;
	case 'h':
		fputs(help, stdout);
		exit(EXIT_SUCCESS);
	case 'V':
		puts("nicam_run " NICAM_VERSION);
		exit(EXIT_SUCCESS);
	case ':':
		errx(EXIT_USAGE, "%s needs a value; see nicam_run --help", word);
	default:
		errx(EXIT_USAGE, "unknown option '%s'; see nicam_run --help", word);
	}
}

static struct plan parse_arguments(int argc, char **argv)
{
	static const struct option options[] = {
		{ "ranks", required_argument, NULL, 'n' },
		{ "nodes", required_argument, NULL, 'N' },
		{ "bind", required_argument, NULL, 'b' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{},
	};
	struct plan plan = { .nodes = 1, .bind = true };

	for (;;) {
		const char *word = argv[optind];
		int option = getopt_long(argc, argv, "+:n:h", options, NULL);

		if (option < 0)
			break;
		parse_option(&plan, option, word);
	}
	if (!plan.ranks)
		errx(EXIT_USAGE, "say how many ranks to start with -n; see nicam_run --help");
	if (optind == argc)
		errx(EXIT_USAGE, "name a program to run; see nicam_run --help");
	if (plan.nodes > plan.ranks)
		errx(EXIT_USAGE,
		     "--nodes %d leaves a node without a rank; raise -n %d or lower --nodes",
		     plan.nodes, plan.ranks);
	plan.argv = argv + optind;
	return plan;
}

/* A closed standard descriptor would be taken by the first pipe or socket. */
static void fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			err(EXIT_FAILURE, "cannot open /dev/null");
}

int main(int argc, char **argv)
{
	struct plan plan;
	sigset_t signals;

	/* Messages carry this name, also when we are called through a link. */
	program_invocation_short_name = (char *)"nicam_run";
	plan = parse_arguments(argc, argv);
	fill_standard_descriptors();
	ranks_prepare(&plan);
	guard_fork(&signals);
	return job_run(&plan, &signals);
}
