// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A rank for run_test.sh, for what a shell cannot do or does too slowly.
 *
 *   rank allgather  puts the longest value, and gets everyone's in one burst of requests
 *   rank ring       sends one datagram to the next node, which must arrive before ARP would retry
 */
#include <arpa/inet.h>
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VALUE_LENGTH 1023
#define RING_PORT 4000
#define RING_DEADLINE_MS 900

static int pmi_fd, rank, size;
static char kvsname[256];
static FILE *replies;

static int number_from(const char *variable)
{
	const char *text = getenv(variable);

	if (!text)
		errx(1, "%s is not set; start this with nicam_run", variable);
	return atoi(text);
}

/* Returns the rest of the next reply. */
static const char *expect(const char *start)
{
	static char line[2048];

	if (!fgets(line, sizeof(line), replies) || strncmp(line, start, strlen(start)))
		errx(1, "rank %d expected '%s' but got '%s'", rank, start, line);
	line[strcspn(line, "\n")] = '\0';
	return line + strlen(start);
}

static void barrier(void)
{
	dprintf(pmi_fd, "cmd=barrier_in\n");
	expect("cmd=barrier_out");
}

static const char *value_of(int owner)
{
	static char value[VALUE_LENGTH + 1];

	snprintf(value, sizeof(value), "%0*d", VALUE_LENGTH, owner);
	return value;
}

static void allgather(void)
{
	FILE *requests = fdopen(dup(pmi_fd), "w");

	if (!requests)
		err(1, "fdopen");
	dprintf(pmi_fd, "cmd=put kvsname=%s key=k%d value=%s\n", kvsname, rank, value_of(rank));
	expect("cmd=put_result rc=0");
	barrier();
	for (int owner = 0; owner < size; owner++)
		fprintf(requests, "cmd=get kvsname=%s key=k%d\n", kvsname, owner);
	fclose(requests);
	for (int owner = 0; owner < size; owner++)
		if (strcmp(expect("cmd=get_result rc=0 msg=success value="), value_of(owner)))
			errx(1, "rank %d got a wrong value for rank %d", rank, owner);
}

static void ring(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(RING_PORT) };
	struct pollfd udp = { .fd = socket(AF_INET, SOCK_DGRAM, 0), .events = POLLIN };
	int sender;

	if (bind(udp.fd, (void *)&address, sizeof(address)))
		err(1, "rank %d has no node to itself", rank);
	barrier();
	address.sin_addr.s_addr = htonl(0x0a000001 + (rank + 1) % size);
	if (sendto(udp.fd, &rank, sizeof(rank), 0, (void *)&address, sizeof(address)) < 0)
		err(1, "rank %d cannot send", rank);
	if (poll(&udp, 1, RING_DEADLINE_MS) != 1 || read(udp.fd, &sender, sizeof(sender)) < 0 ||
	    (sender + 1) % size != rank)
		errx(1, "rank %d heard nothing from the node before it", rank);
}

int main(int argc, char **argv)
{
	if (argc != 2 || (strcmp(argv[1], "allgather") && strcmp(argv[1], "ring")))
		errx(2, "usage: rank allgather|ring");
	pmi_fd = number_from("PMI_FD");
	rank = number_from("PMI_RANK");
	size = number_from("PMI_SIZE");
	replies = fdopen(pmi_fd, "r");
	if (!replies)
		err(1, "PMI_FD");
	dprintf(pmi_fd, "cmd=init pmi_version=1 pmi_subversion=1\ncmd=get_my_kvsname\n");
	expect("cmd=response_to_init");
	snprintf(kvsname, sizeof(kvsname), "%s", expect("cmd=my_kvsname kvsname="));
	if (!strcmp(argv[1], "ring"))
		ring();
	else
		allgather();
	dprintf(pmi_fd, "cmd=finalize\n");
	expect("cmd=finalize_ack");
	return 0;
}
