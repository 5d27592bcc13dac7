// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* --wired: a veth pair for each link, and routes by which each node's kernel relays frames. */
#include <stdio.h>
#include <unistd.h>

#include "cables.h"
#include "nodes.h"
#include "rtnl.h"
#include "tools/nif/route.h"

/* Clear of tunnel modules' devices. */
#define FIRST_INDEX 100

/* No two are equal: the kernel may take a second to notice carrier on a pair whose indices are. */
static int index_of(int rank, int link)
{
	return FIRST_INDEX + rank * NIF_LINKS + link;
}

static in_addr_t address_of(int rank)
{
	return htonl(nif_address(rank));
}

struct interface {
	struct rtnl_link link;
	char name[16];
	uint8_t mac[RTNL_MAC_SIZE];
};

static const struct rtnl_link *describe(struct interface *interface, int rank, int link)
{
	snprintf(interface->name, sizeof(interface->name), NIF_LINK_NAME_FORMAT, link);
	nodes_mac(address_of(rank), link, interface->mac);
	interface->link =
		(struct rtnl_link){ index_of(rank, link), interface->name, interface->mac };
	return &interface->link;
}

static void lay_cables(const struct nif *nif, int rank, int rtnl)
{
	for (int i = 0; i < NIF_LINKS; i++) {
		const struct nif_link *link = &nif->nodes[rank].links[i];
		struct interface here, there;

		if (nif_cable_starts_at(nif, rank, i))
			nodes_must(
				rtnl_add_veth(rtnl, describe(&here, rank, i), 0,
					      describe(&there, link->rank_there, link->link_there),
					      nodes_netns(link->rank_there)),
				"make a veth pair");
	}
}

static void configure_links(const struct nif *nif, int rank, int rtnl)
{
	for (int i = 0; i < NIF_LINKS; i++) {
		const struct nif_link *link = &nif->nodes[rank].links[i];
		int index = index_of(rank, i);
		struct interface there;

		if (link->rank_there == NIF_NONE)
			continue;
		describe(&there, link->rank_there, link->link_there);
		nodes_must(rtnl_set_up(rtnl, index), "bring up a link");
		nodes_must(rtnl_add_address(rtnl, index, address_of(rank), 32),
			   "give a link an address");
		nodes_must(rtnl_set_forwarding(rtnl, index), "let a link forward");
		nodes_must(rtnl_add_neighbour(rtnl, index, address_of(link->rank_there), there.mac),
			   "add a neighbour");
	}
}

static void add_routes(const struct nif *nif, int source, int rtnl)
{
	const struct nif_link *links = nif->nodes[source].links;
	struct nif_route routes[NIF_NODES_MAX];
	struct nif_error unused;

	nif_routes_from(nif, source, routes, &unused);
	for (int rank = 0; rank < nif->node_count; rank++)
		if (rank != source)
			nodes_must(rtnl_add_route(rtnl, index_of(source, routes[rank].link),
						  address_of(rank),
						  address_of(links[routes[rank].link].rank_there)),
				   "add a route");
}

static void await_links(const struct nif *nif, int rank, int rtnl)
{
	for (int i = 0; i < NIF_LINKS; i++)
		if (nif->nodes[rank].links[i].rank_there != NIF_NONE)
			nodes_must(rtnl_await_running(rtnl, index_of(rank, i)),
				   "get a carrier on a link");
}

void cables_create(const struct plan *plan)
{
	const struct nif *nif = plan->nif;
	int rtnl[NODES_MAX], count = nif->node_count;

	close(nodes_begin("--wired"));
	for (int rank = 0; rank < count; rank++)
		rtnl[rank] = nodes_add(rank, plan_host_number(plan, rank));
	/* A cable starts at its lower rank, so a node has all links once it has laid its own. */
	for (int rank = 0; rank < count; rank++) {
		lay_cables(nif, rank, rtnl[rank]);
		configure_links(nif, rank, rtnl[rank]);
		add_routes(nif, rank, rtnl[rank]);
	}
	for (int rank = 0; rank < count; rank++) {
		await_links(nif, rank, rtnl[rank]);
		close(rtnl[rank]);
	}
	nodes_end();
}
