// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * steps RANKS NODES STEP...: a rank that takes the steps that its arguments name, and prints "done"
 * if all went well. After each step, it uses every library that is running.
 */
#include <err.h>
#include <errno.h>
#include <nicam.h>
#include <shmem.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define FAILURE_STATUS 42

#define CHECK(condition)                                                  \
	do {                                                              \
		if (!(condition))                                         \
			errx(1, "line %d: not %s", __LINE__, #condition); \
	} while (0)

static int ranks, nodes, rank;
static struct nicam_port *ports[2];
static int port_count;
static bool shmem_runs;

static void use_port(struct nicam_port *port)
{
	int sum = rank = nicam_rank(port);

	CHECK(nicam_size(port) == ranks && nicam_nodes(port) == nodes);
	CHECK(!nicam_allreduce(nicam_world(port), &sum, &sum, 1, NICAM_INT32, NICAM_SUM));
	CHECK(sum == ranks * (ranks - 1) / 2);
}

static void use_shmem(void)
{
	static int from;

	rank = shmem_my_pe();
	CHECK(shmem_n_pes() == ranks);
	from = -1;
	shmem_barrier_all();
	shmem_int_p(&from, rank, (rank + 1) % ranks);
	shmem_barrier_all();
	CHECK(from == (rank + ranks - 1) % ranks);
}

#ifdef WITH_MPI
static bool mpi_runs;

static void use_mpi(void)
{
	int mpi_rank, count = 1;

	if (!mpi_runs)
		return;
	MPI_Comm_rank(MPI_COMM_WORLD, &mpi_rank);
	MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	CHECK(count == ranks);
	CHECK(mpi_rank == rank || !(port_count || shmem_runs));
}

static void step_mpi_init(void)
{
	mpi_runs = MPI_Init(NULL, NULL) == MPI_SUCCESS;
	CHECK(mpi_runs);
}

static void step_mpi_finalize(void)
{
	mpi_runs = false;
	CHECK(MPI_Finalize() == MPI_SUCCESS);
}

#define MPI_STEPS(X) X(mpi_init) X(mpi_finalize)
#else
static void use_mpi(void)
{
}

#define MPI_STEPS(X)
#endif

static void step_init(void)
{
	CHECK(port_count < 2 && !nicam_init(&ports[port_count++]));
}

static void step_finalize(void)
{
	CHECK(port_count && !nicam_finalize(ports[--port_count]));
}

static void step_shmem_init(void)
{
	shmem_init();
	shmem_runs = true;
}

static void step_shmem_finalize(void)
{
	shmem_finalize();
	shmem_runs = false;
}

static void ignore_signal(int number)
{
}

static void step_tick(void)
{
	const struct itimerval millisecond = { { 0, 1000 }, { 0, 1000 } };

	CHECK(!sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore_signal }, NULL));
	CHECK(!setitimer(ITIMER_REAL, &millisecond, NULL));
}

static void step_fork(void)
{
	pid_t child = fork();
	int status;

	if (!child)
		exit(0);
	CHECK(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && !status);
}

/* Only the launcher can end the others. */
static void be_last(void)
{
	while (rank != ranks - 1)
		pause();
}

static void step_abort(void)
{
	be_last();
	nicam_abort(ports[0], FAILURE_STATUS);
}

static void step_global_exit(void)
{
	be_last();
	shmem_global_exit(0);
}

static void step_die(void)
{
	be_last();
	raise(SIGKILL);
}

static void step_desert(void)
{
	be_last();
	exit(0);
}

static void step_fail(void)
{
	if (rank == ranks - 1)
		exit(FAILURE_STATUS);
}

#define STEPS(X)          \
	X(init)           \
	X(finalize)       \
	X(shmem_init)     \
	X(shmem_finalize) \
	X(tick)           \
	X(fork)           \
	X(abort)          \
	X(global_exit)    \
	X(die)            \
	X(desert)         \
	X(fail)           \
	MPI_STEPS(X)

static void take_step(const char *name)
{
#define ENTRY(step) { #step, step_##step },
	static const struct {
		const char *name;
		void (*take)(void);
	} steps[] = { STEPS(ENTRY) };

	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
		if (!strcmp(name, steps[i].name)) {
			steps[i].take();
			return;
		}
	}
	errx(2, "there is no step %s", name);
}

int main(int argc, char **argv)
{
	CHECK(argc > 3);
	ranks = atoi(argv[1]);
	nodes = atoi(argv[2]);
	for (int step = 3; step < argc; step++) {
		take_step(argv[step]);
		for (int i = 0; i < port_count; i++)
			use_port(ports[i]);
		if (shmem_runs)
			use_shmem();
		use_mpi();
	}
	/* MPICH unbuffers the stream, and puts() would then write the line in two parts. */
	dprintf(STDOUT_FILENO, "done\n");
	return 0;
}
