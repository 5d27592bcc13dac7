// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "../port/port.h"
#include "roster.h"

#define FNV_BASIS 0xcbf29ce484222325ULL
#define FNV_PRIME 0x100000001b3ULL

/* What each rank tells the others. The identity, with its version, stays first. */
struct card {
	struct nicam_identity identity;
	u64 node; /* The same for ranks in one network namespace of one kernel. */
	u64 cpus; /* The same for ranks that may run on one set of CPUs. */
	u64 tag;
	u16 board;
	u16 has_better_board;
	u32 board_was_named;
};

static u64 hash(u64 value, const void *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		value = (value ^ ((const u8 *)bytes)[i]) * FNV_PRIME;
	return value;
}

static u64 hash_kernel(void)
{
	int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
	char boot[64] = "";

	if (fd >= 0 && read(fd, boot, sizeof(boot)) < 0)
		boot[0] = '\0';
	nicam_close(fd);
	return hash(FNV_BASIS, boot, sizeof(boot));
}

/* Machines cloned from one snapshot share a boot id, but not their addresses or host name. */
static u64 hash_node(struct nicam_port *port, u64 kernel)
{
	char host[HOST_NAME_MAX + 1] = "";
	socklen_t size = sizeof(u64);
	u64 namespace = 0;

	/* Before Linux 5.14 there is no cookie, and the addresses alone tell namespaces apart. */
	getsockopt(port->socket.fd, SOL_SOCKET, SO_NETNS_COOKIE, &namespace, &size);
	gethostname(host, sizeof(host) - 1);
	return hash(hash(hash(kernel, &namespace, sizeof(namespace)), host, strlen(host)),
		    port->identity.addresses, sizeof(port->identity.addresses));
}

static u16 board_number(const struct nicam_board *board)
{
	u16 number = 0;

	while (nicam_board_at(number) != board)
		number++;
	return number;
}

static void fill_card(struct nicam_port *port, struct card *card, const cpu_set_t *cpus)
{
	u64 kernel = hash_kernel();

	*card = (struct card){ .identity = port->identity,
			       .node = hash_node(port, kernel),
			       .cpus = hash(kernel, cpus, sizeof(*cpus)),
			       .tag = port->node.tag,
			       .board = board_number(port->board),
			       .has_better_board = !!port->better_board,
			       .board_was_named = !!port->settings.board };
}

static int by_node_then_rank(const void *a, const void *b, void *context)
{
	const struct card *cards = context;
	u32 left = *(const u32 *)a, right = *(const u32 *)b;

	if (cards[left].node != cards[right].node)
		return cards[left].node < cards[right].node ? -1 : 1;
	return left < right ? -1 : 1;
}

static int number_nodes(struct nicam_port *port, struct card *cards)
{
	struct nicam_entry *entries = port->entries;
	u32 *order = calloc(port->size + 1, sizeof(*order));

	if (!order)
		return nicam_report(port, -ENOMEM, "no memory for %u ranks", port->size);
	for (u32 rank = 0; rank < port->size; rank++)
		order[rank] = rank;
	qsort_r(order, port->size, sizeof(*order), by_node_then_rank, cards);

	/* First each rank notes its node's lowest rank, which then gives the node its number. */
	for (u32 i = 0; i < port->size; i++) {
		bool same = i && cards[order[i]].node == cards[order[i - 1]].node;

		entries[order[i]].node = same ? entries[order[i - 1]].node : order[i];
	}
	for (u32 rank = 0; rank < port->size; rank++) {
		u32 lowest = entries[rank].node;

		entries[rank].node = lowest == rank ? port->nodes++ : entries[lowest].node;
	}
	free(order);
	return 0;
}

/* A job of one node has no use for a kernel board, unless it is asked for. */
static const struct nicam_board *board_of(const struct nicam_port *port, const struct card *card)
{
	return port->networked || card->board_was_named ? nicam_board_at((int)card->board) :
							  &nicam_board_thread;
}

static int enter_ranks(struct nicam_port *port, struct card *cards, u32 extra_peers)
{
	u64 own_node = cards[port->rank].node;
	u32 neighbours = 0;
	int error = 0;

	for (u32 rank = 0; !error && rank < port->size; rank++) {
		error = nicam_peer_check(port, &cards[rank].identity, rank);
		neighbours += cards[rank].node == own_node;
	}
	error = error ?: nicam_port_size(port, port->size + extra_peers, neighbours);
	if (error)
		return error;

	port->networked = neighbours < port->peer_room;
	port->board = board_of(port, &cards[port->rank]);
	neighbours = 0;
	for (u32 rank = 0; rank < port->size; rank++) {
		const struct card *card = &cards[rank];

		nicam_peer_enter(port, &card->identity);
		if (card->node != own_node)
			continue;
		if (rank == port->rank)
			port->node.index = neighbours;
		port->entries[rank].neighbour = (int)neighbours;
		port->node.neighbours[neighbours++] = (struct nicam_neighbour){
			.rank = rank, .tag = card->tag, .board = board_of(port, card)
		};
	}
	return number_nodes(port, cards);
}

static int gather(void *job, const void *mine, void *all, size_t length)
{
	return ((struct nicam_job *)job)->ops->allgather(job, mine, all, length);
}

static int try_better_board(struct nicam_port *port, struct nicam_job *job, struct card *cards)
{
	struct nicam_bootstrap ranks = { job->rank, job->size, gather, job };
	bool one_node = true;
	int reaches;

	for (u32 rank = 0; rank < port->size; rank++) {
		if (!cards[rank].has_better_board)
			return 0;
		one_node &= cards[rank].node == cards[0].node;
	}
	reaches = one_node ? 0 : port->better_board->reaches(&port->settings, &ranks);
	for (u32 rank = 0; reaches > 0 && rank < port->size; rank++)
		cards[rank].board = board_number(port->better_board);
	return reaches < 0 ? reaches : 0;
}

int nicam_roster_fill(struct nicam_port *port, struct nicam_job *job, unsigned int extra_peers,
		      bool *crowded)
{
	struct card *cards = calloc(port->size, sizeof(*cards)), own;
	cpu_set_t cpus = {};
	int sharers = 0;
	int error;

	if (!cards)
		return nicam_report(port, -ENOMEM, "no memory for %u ranks", port->size);
	sched_getaffinity(0, sizeof(cpus), &cpus);
	fill_card(port, &own, &cpus);
	port->node.id = own.node;
	error = job->ops->allgather(job, &own, cards, sizeof(own));
	error = error ?: try_better_board(port, job, cards);
	error = error ?: enter_ranks(port, cards, extra_peers);
	for (u32 rank = 0; rank < port->size; rank++)
		sharers += cards[rank].cpus == own.cpus;
	*crowded = sharers > CPU_COUNT(&cpus);
	free(cards);
	return error;
}
