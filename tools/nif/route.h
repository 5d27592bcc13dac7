/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NIF_ROUTE_H
#define NIF_ROUTE_H

#include <stdbool.h>

#include "nif.h"

/* Frames leave with a time to live of 64. */
#define NIF_HOPS_MAX 64

/* A node has one address, on all its links: this prefix, then its rank + 1 in 16 bits. */
#define NIF_NETWORK 0x0a4d0000
#define NIF_LINK_NAME_FORMAT "link%d"

static inline uint32_t nif_address(int rank)
{
	return NIF_NETWORK + rank + 1;
}

/* Each cable has two ends. This picks one of them. */
static inline bool nif_cable_starts_at(const struct nif *nif, int rank, int index)
{
	const struct nif_link *link = &nif->nodes[rank].links[index];

	return link->rank_there > rank || (link->rank_there == rank && link->link_there > index);
}

struct nif_route {
	int link; /* the first; NIF_NONE from a node to itself */
	int hops;
};

/*
 * Finds a shortest path from @source to every rank, or names a node that has none. The nodes on
 * a path choose the same one, and the way back is its reverse.
 */
int nif_routes_from(const struct nif *nif, int source, struct nif_route *routes,
		    struct nif_error *error);

/* Whether frames can get from every node to every other over the links alone. */
int nif_routes_check(const struct nif *nif, struct nif_error *error);

#endif
