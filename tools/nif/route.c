// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Shortest paths over a file's links. Of several, the one whose cables weigh least wins. Weights
 * look random, so that no two paths tie and traffic spreads over the cables. With one winner for
 * each pair, whoever looks for it, a reply that retraces a frame's way follows the routes too.
 */
#include "fault.h"
#include "route.h"

#define WEIGHT_BITS 52 /* The sum over NIF_NODES_MAX cables fits 64. */

static uint64_t weight_of(const struct nif *nif, int rank, int index)
{
	const struct nif_link *link = &nif->nodes[rank].links[index];
	uint64_t value = nif_cable_starts_at(nif, rank, index) ?
				 rank * NIF_LINKS + index :
				 link->rank_there * NIF_LINKS + link->link_there;

	for (int round = 0; round < 3; round++) {
		value = (value + 1) * 0x9e3779b97f4a7c15ULL;
		value ^= value >> 29;
	}
	return value >> (64 - WEIGHT_BITS);
}

static void search(const struct nif *nif, int source, struct nif_route *routes)
{
	uint64_t weights[NIF_NODES_MAX];
	int queue[NIF_NODES_MAX], queued = 0;

	for (int rank = 0; rank < nif->node_count; rank++)
		routes[rank] = (struct nif_route){ NIF_NONE, NIF_NONE };
	routes[source].hops = 0;
	weights[source] = 0;
	queue[queued++] = source;
	for (int next = 0; next < queued; next++) {
		int rank = queue[next], hops = routes[rank].hops + 1;

		for (int index = 0; index < NIF_LINKS; index++) {
			int there = nif->nodes[rank].links[index].rank_there;
			uint64_t weight;

			if (there == NIF_NONE)
				continue;
			weight = weights[rank] + weight_of(nif, rank, index);
			if (routes[there].hops == NIF_NONE)
				queue[queued++] = there;
			else if (routes[there].hops < hops || weights[there] <= weight)
				continue;
			routes[there].link = rank == source ? index : routes[rank].link;
			routes[there].hops = hops;
			weights[there] = weight;
		}
	}
}

int nif_routes_from(const struct nif *nif, int source, struct nif_route *routes,
		    struct nif_error *error)
{
	search(nif, source, routes);
	for (int rank = 0; rank < nif->node_count; rank++)
		if (routes[rank].hops == NIF_NONE)
			return nif_fault(
				error, nif->nodes[rank].place,
				"node %d is unreachable from node %d; add a link that joins them",
				nif->nodes[rank].number, nif->nodes[source].number);
	return 0;
}

int nif_routes_check(const struct nif *nif, struct nif_error *error)
{
	struct nif_route routes[NIF_NODES_MAX];

	for (int source = 0; source < nif->node_count; source++) {
		if (nif_routes_from(nif, source, routes, error))
			return -EINVAL;
		for (int rank = 0; rank < nif->node_count; rank++)
			if (routes[rank].hops > NIF_HOPS_MAX)
				return nif_fault(
					error, nif->nodes[rank].place,
					"node %d is %d links from node %d, and a frame can cross %d; add a shorter way",
					nif->nodes[rank].number, routes[rank].hops,
					nif->nodes[source].number, NIF_HOPS_MAX);
	}
	return 0;
}
