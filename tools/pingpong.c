// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* nicam_pingpong: the latency of one operation between the first rank and the last. */
#include <err.h>
#include <nicam.h>
#include <stdio.h>
#include <string.h>

#include "need.h"
#include "options.h"
#include "samples.h"

static const char help[] =
	"Usage: nicam_run -n 2 [--nodes 2] nicam_pingpong [OPTIONS]\n"
	"Times an operation between the first rank and the last, and checks its data.\n\n"
	"  --op am|put|get|atomic   what to time; all four by default\n"
	"  --size BYTES[,BYTES...]  8 by default; K, M and G are powers of 1024\n"
	"  --iterations COUNT       10000 by default, and fewer for large sizes\n"
	"  --busy-target            the target computes and never calls the library\n" COMMON_HELP
	"\nam and put bounce between the ranks, and give half the round trip. The others, and all\n"
	"with --busy-target, give the whole round trip.\n";

#define SIZES_MAX 64
#define SIZE_LIMIT (16UL << 30)
#define BYTES_PER_RUN (256UL << 20)

/* Gets start at different offsets, so that a stale answer shows. */
#define GET_SHIFTS 8

enum handler {
	ECHO,
	ECHO_IN_BACKGROUND
};

struct words {
	uint64_t arrived, counter, finished;
};

struct run {
	struct nicam_port *port;
	int partner;
	bool busy_target;
	size_t size, rounds;
	struct nicam_mem data, words;
	unsigned char *sent, *received;
};

struct op {
	const char *name;
	bool bounces;
	/* Returns the time that the operation took, and leaves what came back in run->received. */
	double (*time)(struct run *run, uint64_t round);
	void (*serve)(struct run *run);
};

static struct nicam_addr word_at(const struct run *run, size_t offset)
{
	return nicam_at(&run->words, offset);
}

/* No word is zero, and none stays the same from one seed to the next. */
static void fill(unsigned char *bytes, size_t size, uint64_t seed)
{
	for (size_t i = 0; i < size; i += sizeof(seed)) {
		uint64_t word = (seed + i / sizeof(seed) + 1) * 0x9e3779b97f4a7c15;

		memcpy(bytes + i, &word, size - i < sizeof(word) ? size - i : sizeof(word));
	}
}

static void echo(struct nicam_message *message, void *context)
{
	need(nicam_reply(message, message->data, message->length));
}

static double time_am(struct run *run, uint64_t round)
{
	double start;

	fill(run->sent, run->size, round);
	start = samples_now_us();
	need(nicam_call(run->port, run->partner, run->busy_target ? ECHO_IN_BACKGROUND : ECHO,
			run->sent, run->size, run->received, run->size));
	return samples_now_us() - start;
}

/* A word is its own flag. Anything else needs one after it. */
static void put_ball(struct run *run, const void *ball, uint64_t round)
{
	struct nicam_notice notice = { word_at(run, offsetof(struct words, arrived)),
				       NICAM_ATOMIC_SET, round + 1 };
	struct nicam_addr to = nicam_at(&run->data, 0);

	if (run->size == sizeof(uint64_t))
		need(nicam_put(run->port, run->partner, to, ball, run->size));
	else
		need(nicam_put_notify(run->port, run->partner, to, ball, run->size, &notice));
}

static void await_ball(struct run *run, uint64_t round, uint64_t previous_word)
{
	struct words *words = run->words.base;

	if (run->size == sizeof(uint64_t))
		need(nicam_wait_until(run->port, run->data.base, NICAM_NE, previous_word));
	else
		need(nicam_wait_until(run->port, &words->arrived, NICAM_EQ, round + 1));
}

static double time_put(struct run *run, uint64_t round)
{
	uint64_t previous_word = *(uint64_t *)run->data.base;
	double start, took;

	fill(run->sent, run->size, round);
	start = samples_now_us();
	put_ball(run, run->sent, round);
	if (run->busy_target)
		need(nicam_quiet(run->port));
	else
		await_ball(run, round, previous_word);
	took = samples_now_us() - start;
	need(nicam_get(run->port, run->busy_target ? run->partner : nicam_rank(run->port),
		       run->received, nicam_at(&run->data, 0), run->size));
	return took;
}

static void serve_put(struct run *run)
{
	uint64_t word = 0;

	for (uint64_t round = 0; round < run->rounds; round++) {
		await_ball(run, round, word);
		word = *(uint64_t *)run->data.base;
		put_ball(run, run->data.base, round);
	}
}

static double time_get(struct run *run, uint64_t round)
{
	uint64_t shift = round % GET_SHIFTS;
	double start;

	fill(run->sent, run->size, shift);
	start = samples_now_us();
	need(nicam_get(run->port, run->partner, run->received,
		       nicam_at(&run->data, shift * sizeof(uint64_t)), run->size));
	return samples_now_us() - start;
}

static double time_atomic(struct run *run, uint64_t round)
{
	struct nicam_addr counter = word_at(run, offsetof(struct words, counter));
	double start;

	memcpy(run->sent, &round, run->size);
	start = samples_now_us();
	if (run->size == sizeof(uint32_t))
		need(nicam_atomic32(run->port, run->partner, counter, NICAM_ATOMIC_ADD, 1,
				    (uint32_t *)run->received));
	else
		need(nicam_atomic64(run->port, run->partner, counter, NICAM_ATOMIC_ADD, 1,
				    (uint64_t *)run->received));
	return samples_now_us() - start;
}

static const struct op ops[] = {
	{ "am", true, time_am, NULL },
	{ "put", true, time_put, serve_put },
	{ "get", false, time_get, NULL },
	{ "atomic", false, time_atomic, NULL },
	{},
};

static bool op_takes(const struct op *op, size_t size)
{
	if (op->time == time_atomic)
		return size == sizeof(uint32_t) || size == sizeof(uint64_t);
	return op->time != time_am || size <= NICAM_MESSAGE_MAX;
}

static struct summary measure(struct run *run, const struct op *op, size_t iterations)
{
	double share = op->bounces && !run->busy_target ? 0.5 : 1;
	struct samples samples;

	run->sent = malloc(run->size + 1);
	run->received = calloc(1, run->size + 1);
	if (!run->sent || !run->received)
		err(EXIT_FAILURE, "no memory for %zu bytes", run->size);
	samples_start(&samples, iterations);
	for (uint64_t round = 0; round < run->rounds; round++) {
		samples_add(&samples, share * op->time(run, round));
		if (memcmp(run->sent, run->received, run->size) != 0)
			errx(EXIT_FAILURE, "%s of %zu bytes gave wrong data in round %lu", op->name,
			     run->size, round);
	}
	free(run->sent);
	free(run->received);
	need(nicam_atomic64(run->port, run->partner, word_at(run, offsetof(struct words, finished)),
			    NICAM_ATOMIC_SET, 1, NULL));
	return samples_finish(&samples);
}

static void be_target(struct run *run, const struct op *op)
{
	struct words *words = run->words.base;

	if (run->busy_target) {
		while (!__atomic_load_n(&words->finished, __ATOMIC_ACQUIRE))
			samples_compute(100);
		return;
	}
	if (op->serve)
		op->serve(run);
	need(nicam_wait_until(run->port, &words->finished, NICAM_NE, 0));
}

static void print_row(const struct run *run, const struct op *op, size_t iterations,
		      const struct summary *summary, bool json)
{
	const char *measures = op->bounces && !run->busy_target ? "half round trip" : "round trip";

	if (!json) {
		printf("%-7s %11zu %11.2f %11.2f   %s\n", op->name, run->size, summary->median_us,
		       summary->p99_us, measures);
		return;
	}
	printf("{\"op\": \"%s\", \"board\": \"%s\", \"nodes\": %d, \"size\": %zu, \"busy_target\": %s, \"measures\": \"%s\", \"iterations\": %zu, ",
	       op->name, nicam_board(run->port), nicam_nodes(run->port), run->size,
	       run->busy_target ? "true" : "false", measures, iterations);
	samples_print_json(summary);
}

static void run_one(struct run *run, const struct op *op, size_t iterations, bool json)
{
	int rank = nicam_rank(run->port);

	if (!iterations) {
		iterations = BYTES_PER_RUN / (run->size + 1);
		iterations = iterations > 10000 ? 10000 : iterations < 10 ? 10 : iterations;
	}
	run->rounds = samples_rounds(iterations);
	need(nicam_alloc(run->port, run->size + GET_SHIFTS * sizeof(uint64_t), &run->data));
	need(nicam_alloc(run->port, sizeof(struct words), &run->words));
	if (op->time == time_get)
		fill(run->data.base, run->data.size, 0);
	need(nicam_barrier(nicam_world(run->port)));

	if (!rank) {
		struct summary summary = measure(run, op, iterations);

		print_row(run, op, iterations, &summary, json);
	} else if (rank == nicam_size(run->port) - 1) {
		be_target(run, op);
	}
	need(nicam_free(run->port, &run->words));
	need(nicam_free(run->port, &run->data));
}

struct plan {
	const struct op *op; /* NULL for all. */
	size_t sizes[SIZES_MAX];
	size_t size_count;
	size_t iterations;
	bool busy_target, json;
};

static const struct op *parse_op(const char *name)
{
	for (const struct op *op = ops; op->name; op++) {
		if (!strcasecmp(name, op->name))
			return op;
	}
	errx(EXIT_USAGE, "--op takes am, put, get or atomic, not \"%s\"", name);
}

static void parse_sizes(struct plan *plan, char *list)
{
	for (char *size; (size = strsep(&list, ","));) {
		if (plan->size_count == SIZES_MAX)
			errx(EXIT_USAGE, "--size takes at most %d sizes", SIZES_MAX);
		plan->sizes[plan->size_count++] = options_number("--size", size, 0, SIZE_LIMIT);
	}
}

static void parse(struct plan *plan, int argc, char **argv)
{
	static const struct option options[] = {
		{ "op", required_argument, NULL, 'o' },
		{ "size", required_argument, NULL, 's' },
		{ "iterations", required_argument, NULL, 'i' },
		{ "busy-target", no_argument, NULL, 'b' },
		COMMON_OPTIONS,
	};

	for (int option; (option = options_next(argc, argv, options, help, &plan->json)) >= 0;) {
		if (option == 'o')
			plan->op = parse_op(optarg);
		else if (option == 's')
			parse_sizes(plan, optarg);
		else if (option == 'i')
			plan->iterations = options_number("--iterations", optarg, 1, 100000000);
		else
			plan->busy_target = true;
	}
	if (!plan->size_count)
		plan->sizes[plan->size_count++] = sizeof(uint64_t);
	for (size_t i = 0; plan->op && i < plan->size_count; i++) {
		if (!op_takes(plan->op, plan->sizes[i]))
			errx(EXIT_USAGE, "--op atomic takes 4 or 8 bytes and am up to %zu, not %zu",
			     NICAM_MESSAGE_MAX, plan->sizes[i]);
	}
}

static void print_heading(const struct run *run)
{
	printf("nicam_pingpong: rank 0 to rank %d %s, board %s%s\n", run->partner,
	       nicam_node_of(run->port, run->partner) ? "across nodes" : "in shared memory",
	       nicam_board(run->port), run->busy_target ? ", target computing" : "");
	printf("%-7s %11s %11s %11s\n", "op", "bytes", "median us", "p99 us");
}

int main(int argc, char **argv)
{
	struct plan plan = {};
	struct run run = {};

	parse(&plan, argc, argv);
	need(nicam_init(&run.port));
	if (nicam_size(run.port) < 2) {
		nicam_finalize(run.port);
		errx(EXIT_USAGE, "needs two ranks; try: nicam_run -n 2 --nodes 2 nicam_pingpong");
	}
	need(nicam_handler_set(run.port, ECHO, echo, NULL, 0));
	if (plan.busy_target)
		need(nicam_handler_set(run.port, ECHO_IN_BACKGROUND, echo, NULL, NICAM_BACKGROUND));
	run.busy_target = plan.busy_target;
	run.partner = nicam_rank(run.port) ? 0 : nicam_size(run.port) - 1;
	setlinebuf(stdout);
	if (!nicam_rank(run.port) && !plan.json)
		print_heading(&run);

	for (const struct op *op = ops; op->name; op++) {
		for (size_t i = 0; i < plan.size_count; i++) {
			run.size = plan.sizes[i];
			if (plan.op ? op == plan.op : op_takes(op, run.size))
				run_one(&run, op, plan.iterations, plan.json);
		}
	}
	return need(nicam_finalize(run.port));
}
