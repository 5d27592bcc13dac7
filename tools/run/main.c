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
#include "keeper.h"
#include "network.h"
#include "nodes.h"
#include "outer.h"
#include "plan.h"
#include "ranks.h"
#include "tools/nif/dot.h"
#include "tools/nif/script.h"

#define RANKS_MAX 1000000

static const char help[] =
	"Usage: nicam_run -n RANKS [--nodes N] [--bind share|none] PROGRAM [ARGS...]\n"
	"       nicam_run --nif FILE [--nodes N|--wired] [--bind ...] [PROGRAM [ARGS...]]\n"
	"       nicam_run --nif FILE --routes|--dot\n"
	"Start RANKS copies of PROGRAM on this machine, as one job, or the nodes of a\n"
	"network information file. Across machines, have mpiexec, mpirun or srun start\n"
	"'nicam_run --nif FILE' once for each node.\n"
	"\n"
	"  -n, --ranks RANKS  how many ranks to start\n"
	"      --nodes N      spread them over N network namespaces joined by a bridge\n"
	"      --nif FILE     start the file's nodes and wire their virtual channels;\n"
	"                     PROGRAM, if given, runs in place of those that it names\n"
	"      --wired        give each node a namespace, joined by the file's links alone\n"
	"      --routes       print a script that routes real machines over those links\n"
	"      --dot          print the links and the channels as a graph for Graphviz\n"
	"      --bind share   give each rank its own share of the CPUs, if there are\n"
	"                     enough of them (the default)\n"
	"      --bind none    let every rank run on any CPU\n"
	"  -h, --help         print this help\n"
	"      --version      print the version\n"
	"\n"
	"Rank 0 reads standard input; with --nif, every node may. The first rank to fail\n"
	"ends the job and gives it its exit status.\n";

/* What --routes or --dot prints, in place of running a job. */
static void (*print)(const struct nif *nif, FILE *out);

static void choose_print(typeof(print) chosen)
{
	if (print && print != chosen)
		errx(EXIT_USAGE, "--routes and --dot both print to standard output; choose one");
	print = chosen;
}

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
	case 'f':
		plan->nif_path = optarg;
		break;
	case 'w':
		plan->wired = true;
		break;
	case 'r':
		choose_print(nif_print_script);
		break;
	case 'd':
		choose_print(nif_print_dot);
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
		{ "nif", required_argument, NULL, 'f' },
		{ "wired", no_argument, NULL, 'w' },
		{ "routes", no_argument, NULL, 'r' },
		{ "dot", no_argument, NULL, 'd' },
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
	plan.argv = argv + optind;
	return plan;
}

static void check_plain(const struct plan *plan)
{
	if (plan->wired || print)
		errx(EXIT_USAGE, "--wired, --routes and --dot need a file; name it with --nif");
	if (!plan->ranks)
		errx(EXIT_USAGE, "say how many ranks to start with -n; see nicam_run --help");
	if (!plan->argv[0])
		errx(EXIT_USAGE, "name a program to run; see nicam_run --help");
	if (plan->nodes > plan->ranks)
		errx(EXIT_USAGE,
		     "--nodes %d leaves a node without a rank; raise -n %d or lower --nodes",
		     plan->nodes, plan->ranks);
}

static void place_nodes(struct plan *plan)
{
	int count = plan->nif->node_count;

	if (plan->ranks && plan->ranks != count)
		errx(EXIT_USAGE, "%s has %d nodes; give -n %d, or leave it out", plan->nif_path,
		     count, count);
	if (plan->nodes > count)
		errx(EXIT_USAGE, "%s has %d nodes; give --nodes %d or fewer", plan->nif_path, count,
		     count);
	if (plan->wired && plan->namespaces)
		errx(EXIT_USAGE, "--wired and --nodes each build a network; choose one");
	if (plan->wired && count > NODES_MAX)
		errx(EXIT_USAGE, "--wired builds up to %d nodes, and %s has %d", NODES_MAX,
		     plan->nif_path, count);
	plan->ranks = count;
	if (plan->wired) {
		plan->nodes = count;
		plan->namespaces = true;
	}
}

/* Returns only if the job is ours to launch. */
static void follow_nif(struct plan *plan)
{
	bool is_rank = !print && outer_is_present();

	if (is_rank && (plan->wired || plan->namespaces))
		errx(EXIT_USAGE,
		     "another launcher has placed the nodes; leave out --wired and --nodes, or that launcher");
	plan->nif = network_load(plan->nif_path, plan->wired || print == nif_print_script);
	if (!plan->nif && is_rank)
		outer_abort(EXIT_USAGE);
	if (!plan->nif)
		exit(EXIT_USAGE);
	if (print) {
		print(plan->nif, stdout);
		if (fflush(stdout) || ferror(stdout))
			err(EXIT_FAILURE, "cannot write to standard output");
		exit(EXIT_SUCCESS);
	}
	place_nodes(plan);
	if (is_rank)
		keeper_run_outer_rank(plan);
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
	if (plan.nif_path)
		follow_nif(&plan);
	else
		check_plain(&plan);
	ranks_prepare(&plan);
	guard_fork(&signals);
	return job_run(&plan, &signals);
}
