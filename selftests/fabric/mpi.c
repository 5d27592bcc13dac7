// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Plain MPI, with a case for each thing that Open MPI asks of a provider. */
#include <mpi.h>
#include <pthread.h>

#include "../lib/case.h"

#define WORLD MPI_COMM_WORLD
#define MIB (1024 * 1024)
#define THREADS 3

static void settle(void)
{
	OK(MPI_Barrier(WORLD));
}

static int count_in(const MPI_Status *status)
{
	int count;

	OK(MPI_Get_count(status, MPI_BYTE, &count));
	return count;
}

static void send_int(int value, int to, int tag, MPI_Comm comm)
{
	OK(MPI_Send(&value, 1, MPI_INT, to, tag, comm));
}

static int receive_int(int from, int tag, MPI_Comm comm, MPI_Status *status)
{
	int value;

	OK(MPI_Recv(&value, 1, MPI_INT, from, tag, comm, status));
	return value;
}

static void pass_round(int length, int tag, char *sent, char *got)
{
	MPI_Status status;

	suite_fill(sent, length, rank + tag);
	OK(MPI_Sendrecv(sent, length, MPI_BYTE, next, tag, got, length + 1, MPI_BYTE, previous, tag,
			WORLD, &status));
	EQUAL(count_in(&status), length);
	CHECK(suite_matches(got, length, previous + tag));
}

CASE(messages_of_every_size_arrive_whole)
{
	const int lengths[] = { 0, 1, 256, 257, 1500, 32768, 32769, MIB + 3, 16 * MIB };
	char *sent = suite_buffer(16 * MIB), *got = suite_buffer(16 * MIB + 1);

	for (size_t i = 0; i < sizeof(lengths) / sizeof(*lengths); i++)
		pass_round(lengths[i], (int)i, sent, got);
}

CASE(wildcards_keep_each_senders_order_and_name_source_and_tag)
{
	int *seen = suite_buffer(size * sizeof(*seen));
	MPI_Status status;

	for (int i = 0; i < 2000; i++) {
		for (int to = 0; to < size; to++)
			send_int(rank, to, i, WORLD);
	}
	for (int i = 0; i < 2000 * size; i++) {
		int sender = receive_int(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);

		EQUAL(status.MPI_SOURCE, sender);
		EQUAL(status.MPI_TAG, seen[sender]++);
	}
}

CASE(a_synchronous_send_waits_for_its_receive)
{
	MPI_Request send;
	int done;

	OK(MPI_Issend(&rank, 1, MPI_INT, next, 1, WORLD, &send));
	OK(MPI_Probe(previous, 1, WORLD, MPI_STATUS_IGNORE));
	settle();
	OK(MPI_Test(&send, &done, MPI_STATUS_IGNORE));
	CHECK(!done);
	settle();
	EQUAL(receive_int(MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE), previous);
	OK(MPI_Wait(&send, MPI_STATUS_IGNORE));

	if (rank == 0)
		OK(MPI_Ssend(&size, 1, MPI_INT, size - 1, 2, WORLD));
	if (rank == size - 1)
		EQUAL(receive_int(0, 2, WORLD, MPI_STATUS_IGNORE), size);
}

CASE(a_probe_describes_and_a_matched_probe_sets_aside)
{
	char *sent = suite_buffer(MIB), *got = suite_buffer(MIB);
	MPI_Message message;
	MPI_Status status;
	MPI_Request send;
	int found;

	OK(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &status));
	CHECK(!found);
	settle();
	suite_fill(sent, MIB, rank);
	OK(MPI_Isend(sent, MIB, MPI_BYTE, next, 7, WORLD, &send));
	send_int(42, next, 7, WORLD);
	OK(MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status));
	CHECK(status.MPI_SOURCE == previous && status.MPI_TAG == 7 && count_in(&status) == MIB);
	OK(MPI_Mprobe(previous, 7, WORLD, &message, &status));
	EQUAL(receive_int(previous, 7, WORLD, MPI_STATUS_IGNORE), 42);
	OK(MPI_Mrecv(got, MIB, MPI_BYTE, &message, &status));
	CHECK(status.MPI_SOURCE == previous && suite_matches(got, MIB, previous));
	OK(MPI_Wait(&send, MPI_STATUS_IGNORE));
}

CASE(a_cancelled_receive_takes_no_message)
{
	int value = -1, cancelled;
	MPI_Request receive;
	MPI_Status status;

	OK(MPI_Irecv(&value, 1, MPI_INT, previous, 3, WORLD, &receive));
	OK(MPI_Cancel(&receive));
	OK(MPI_Wait(&receive, &status));
	OK(MPI_Test_cancelled(&status, &cancelled));
	CHECK(cancelled);
	settle();
	send_int(5, next, 3, WORLD);
	EQUAL(receive_int(previous, 3, WORLD, MPI_STATUS_IGNORE), 5);
	EQUAL(value, -1);
}

CASE(a_short_receive_is_truncated)
{
	char *sent = suite_buffer(MIB), *got = suite_buffer(MIB);

	suite_fill(sent, MIB, 1);
	for (int length = 16; length <= MIB; length *= 256) {
		MPI_Request send;
		int class;

		OK(MPI_Isend(sent, length, MPI_BYTE, next, 0, WORLD, &send));
		OK(MPI_Error_class(
			MPI_Recv(got, length / 2, MPI_BYTE, previous, 0, WORLD, MPI_STATUS_IGNORE),
			&class));
		EQUAL(class, MPI_ERR_TRUNCATE);
		CHECK(suite_is_zero(got + length / 2, length / 2));
		OK(MPI_Wait(&send, MPI_STATUS_IGNORE));
	}
}

CASE(communicators_keep_their_messages_apart)
{
	MPI_Comm copy, reversed;
	MPI_Status status;
	int sum;

	OK(MPI_Comm_dup(WORLD, &copy));
	OK(MPI_Comm_split(WORLD, 0, -rank, &reversed));
	send_int(1, next, 0, WORLD);
	send_int(2, next, 0, copy);
	send_int(3, size - 1 - next, 0, reversed);
	EQUAL(receive_int(MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &status), 3);
	EQUAL(status.MPI_SOURCE, size - 1 - previous);
	EQUAL(receive_int(MPI_ANY_SOURCE, MPI_ANY_TAG, copy, &status), 2);
	EQUAL(receive_int(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status), 1);
	OK(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, reversed));
	EQUAL(sum, size * (size - 1) / 2);
	OK(MPI_Comm_free(&copy) || MPI_Comm_free(&reversed));
}

CASE(a_window_takes_puts)
{
	int word = -1;
	MPI_Win window;

	OK(MPI_Win_create(&word, sizeof(word), 1, MPI_INFO_NULL, WORLD, &window));
	OK(MPI_Win_fence(0, window));
	OK(MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, window));
	OK(MPI_Win_fence(0, window));
	EQUAL(word, previous);
	OK(MPI_Win_free(&window));
}

static void *exchange(void *tag)
{
	char sent[130000], got[sizeof(sent) + 1];

	for (int i = 0; i < 100; i++)
		pass_round(i % 10 ? i : (int)sizeof(sent), *(int *)tag, sent, got);
	return NULL;
}

CASE(threads_exchange_at_once, ALONE)
{
	pthread_t threads[THREADS];
	int tags[THREADS];

	for (int i = 0; i < THREADS; i++) {
		tags[i] = i;
		OK(pthread_create(&threads[i], NULL, exchange, &tags[i]));
	}
	for (int i = 0; i < THREADS; i++)
		OK(pthread_join(threads[i], NULL));
}

int main(int argc, char **argv)
{
	int wanted = getenv("NICAM_TEST_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
	int provided, own, ranks;

	suite_list_if_asked(argc, argv);
	OK(MPI_Init_thread(NULL, NULL, wanted, &provided));
	EQUAL(provided, wanted);
	OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
	OK(MPI_Comm_rank(WORLD, &own) || MPI_Comm_size(WORLD, &ranks));
	suite_run(argc, argv, own, ranks, settle);
	return MPI_Finalize();
}
