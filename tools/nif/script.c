// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The commands that route real machines. Root runs them, so only numbers come from the file. */
#include "route.h"
#include "script.h"

#define ADDRESS_FORMAT "%u.%u"
#define ADDRESS(rank) nif_address(rank) >> 8 & 0xff, nif_address(rank) & 0xff

static const char preamble[] =
	"#!/bin/sh\n"
	"# Run this as root on each machine, with the number of its node:\n"
	"#\n"
	"#   LINK0=enp1s0 LINK1=enp2s0 sh THIS_FILE NODE\n"
	"#\n"
	"# LINK0 to LINK3 name the interfaces that the node's cables are in.\n"
	"# NET is the first half of every address, and must be the same everywhere.\n"
	"set -eu\n"
	"NET=${NET:-%u.%u}\n"
	"\n"
	"cable() {\n"
	"\tip link set dev \"$1\" up\n"
	"\tip address replace \"$self/32\" dev \"$1\"\n"
	"\techo 1 >\"/proc/sys/net/ipv4/conf/$1/forwarding\"\n"
	"\techo 2 >\"/proc/sys/net/ipv4/conf/$1/rp_filter\"\n"
	"}\n"
	"\n"
	"# route DESTINATION NEIGHBOUR INTERFACE\n"
	"route() {\n"
	"\tip route replace \"$NET.$1/32\" via \"$NET.$2\" dev \"$3\" onlink src \"$self\"\n"
	"}\n"
	"\n"
	"case ${1-} in\n";

static const char ending[] = "*)\n"
			     "\techo \"$0: give the number of one of the file's nodes\" >&2\n"
			     "\texit 2\n"
			     "\t;;\n"
			     "esac\n";

static void print_node(const struct nif *nif, int source, FILE *out)
{
	const struct nif_node *node = &nif->nodes[source];
	struct nif_route routes[NIF_NODES_MAX];
	struct nif_error unused;

	fprintf(out, "%d)\n\tself=$NET." ADDRESS_FORMAT "\n", node->number, ADDRESS(source));
	for (int i = 0; i < NIF_LINKS; i++)
		if (node->links[i].rank_there != NIF_NONE)
			fprintf(out,
				"\tcable \"${LINK%d:=" NIF_LINK_NAME_FORMAT "}\" # to %d[%d]\n", i,
				i, node->links[i].node_there, node->links[i].link_there);
	nif_routes_from(nif, source, routes, &unused);
	for (int rank = 0; rank < nif->node_count; rank++)
		if (rank != source)
			fprintf(out,
				"\troute " ADDRESS_FORMAT " " ADDRESS_FORMAT
				" \"$LINK%d\" # node %d, at distance %d\n",
				ADDRESS(rank), ADDRESS(node->links[routes[rank].link].rank_there),
				routes[rank].link, nif->nodes[rank].number, routes[rank].hops);
	fputs("\t;;\n", out);
}

void nif_print_script(const struct nif *nif, FILE *out)
{
	fprintf(out, preamble, NIF_NETWORK >> 24, NIF_NETWORK >> 16 & 0xff);
	for (int rank = 0; rank < nif->node_count; rank++)
		print_node(nif, rank, out);
	fputs(ending, out);
}
