// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Gives a parsed file's nodes their ranks, and checks that its statements agree. */
#include <stdbool.h>
#include <stdlib.h>

#include "fault.h"
#include "parse.h"
#include "route.h"

static int by_number(const void *a, const void *b)
{
	return ((const struct nif_node *)a)->number - ((const struct nif_node *)b)->number;
}

static int by_number_then_place(const void *a, const void *b)
{
	const struct nif_node *left = a, *right = b;
	int order = by_number(a, b) ?: left->place.line - right->place.line;

	return order ?: left->place.column - right->place.column;
}

static int rank_nodes(struct nif *nif, struct nif_error *error)
{
	if (!nif->node_count)
		return nif_fault(error, NIF_WHOLE_FILE,
				 "it has no node; write one as in '1, program, R0, 0;'");
	qsort(nif->nodes, nif->node_count, sizeof(*nif->nodes), by_number_then_place);
	for (const struct nif_node *node = nif->nodes + 1; node < nif->nodes + nif->node_count;
	     node++)
		if (node->number == node[-1].number)
			return nif_fault(
				error, node->place,
				"node %d is already defined at line %d, column %d; renumber one of them",
				node->number, node[-1].place.line, node[-1].place.column);
	return 0;
}

static int find_rank(const struct nif *nif, int number, struct nif_place place, int *rank,
		     struct nif_error *error)
{
	const struct nif_node key = { .number = number };
	const struct nif_node *node =
		bsearch(&key, nif->nodes, nif->node_count, sizeof(key), by_number);

	if (!node)
		return nif_fault(error, place,
				 "there is no node %d; define it, or correct the number", number);
	*rank = node - nif->nodes;
	return 0;
}

/* Which of the far node's links names this one, as @named: by its index, or as NIF_NONE. */
static int find_way_back(const struct nif *nif, const struct nif_node *node, int index, int named)
{
	const struct nif_link *link = &node->links[index];

	for (int i = 0; i < NIF_LINKS; i++) {
		const struct nif_link *back = &nif->nodes[link->rank_there].links[i];

		if (back != link && back->node_there == node->number && back->link_there == named &&
		    (link->link_there == NIF_NONE || link->link_there == i))
			return i;
	}
	return NIF_NONE;
}

static int refuse_link(const struct nif *nif, const struct nif_node *node, int index,
		       struct nif_error *error)
{
	const struct nif_link *link = &node->links[index], *back;
	const struct nif_node *there = &nif->nodes[link->rank_there];
	char found[32];

	if (link->link_there == NIF_NONE)
		return nif_fault(
			error, link->place,
			"link %d of node %d leads to node %d, which has no link back; add %d[%d] at line %d",
			index, node->number, there->number, node->number, index, there->place.line);
	back = &there->links[link->link_there];
	if (back == link)
		return nif_fault(error, link->place,
				 "link %d of node %d leads to itself; name the cable's other end",
				 index, node->number);
	if (back->node_there == NIF_NONE)
		snprintf(found, sizeof(found), "empty");
	else if (back->link_there == NIF_NONE)
		snprintf(found, sizeof(found), "%d", back->node_there);
	else
		snprintf(found, sizeof(found), "%d[%d]", back->node_there, back->link_there);
	return nif_fault(
		error, link->place,
		"link %d of node %d leads to %d[%d], but that link, at line %d, is %s and not %d[%d]; make the ends agree",
		index, node->number, there->number, link->link_there, back->place.line, found,
		node->number, index);
}

static int join_link(struct nif *nif, struct nif_node *node, int index, struct nif_error *error)
{
	struct nif_link *link = &node->links[index];
	int back;

	if (link->node_there == NIF_NONE || link->node_there == NIF_HOST)
		return 0;
	if (find_rank(nif, link->node_there, link->place, &link->rank_there, error))
		return -EINVAL;
	back = find_way_back(nif, node, index, index);
	if (back == NIF_NONE)
		back = find_way_back(nif, node, index, NIF_NONE);
	if (back == NIF_NONE)
		return refuse_link(nif, node, index, error);
	link->link_there = back;
	nif->nodes[link->rank_there].links[back].link_there = index;
	return 0;
}

static int join_links(struct nif *nif, struct nif_error *error)
{
	for (int rank = 0; rank < nif->node_count; rank++)
		for (int index = 0; index < NIF_LINKS; index++)
			if (join_link(nif, &nif->nodes[rank], index, error))
				return -EINVAL;
	return 0;
}

static bool names_a_link(const struct nif *nif)
{
	for (int rank = 0; rank < nif->node_count; rank++)
		for (int index = 0; index < NIF_LINKS; index++)
			if (nif->nodes[rank].links[index].node_there != NIF_NONE)
				return true;
	return false;
}

/* A file that names no link at all describes nodes on a switch. */
static int check_reach(const struct nif *nif, struct nif_error *error)
{
	struct nif_route routes[NIF_NODES_MAX];

	return names_a_link(nif) ? nif_routes_from(nif, 0, routes, error) : 0;
}

static int group_ends(struct nif *nif, struct nif_error *error)
{
	int total = 0;

	for (struct nif_end *end = nif->ends; end < nif->ends + nif->end_count; end++) {
		if (find_rank(nif, end->node, end->place, &end->rank, error))
			return -EINVAL;
		nif->nodes[end->rank].end_count++;
	}
	nif->ends_by_rank = calloc(nif->end_count, sizeof(*nif->ends_by_rank));
	if (!nif->ends_by_rank)
		return nif_no_memory(error);
	for (int rank = 0; rank < nif->node_count; rank++)
		nif->nodes[rank].first_end = total += nif->nodes[rank].end_count;
	for (int i = nif->end_count; i-- > 0;)
		nif->ends_by_rank[--nif->nodes[nif->ends[i].rank].first_end] = i;
	return 0;
}

static int check_handles(const struct nif *nif, struct nif_error *error)
{
	/* The end that last used each handle. One table serves all nodes, as they come in turn. */
	const struct nif_end **users = calloc(NICAM_HANDLE_MAX + 1, sizeof(struct nif_end *));
	int result = users ? 0 : nif_no_memory(error);

	for (int i = 0; !result && i < nif->end_count; i++) {
		const struct nif_end *end = &nif->ends[nif->ends_by_rank[i]];
		const struct nif_end *earlier = users[end->handle];

		if (earlier && earlier->rank == end->rank)
			result = nif_fault(
				error, end->place,
				"handle %d of node %d is already wired at line %d, column %d; choose another",
				end->handle, end->node, earlier->place.line, earlier->place.column);
		users[end->handle] = end;
	}
	free(users);
	return result;
}

int nif_read(struct nif *nif, const char *text, size_t length, struct nif_error *error)
{
	int result;

	*nif = (struct nif){};
	if (length > NIF_BYTES_MAX)
		return nif_fault(error, NIF_WHOLE_FILE,
				 "a file may have %d MiB, and this one has more",
				 NIF_BYTES_MAX >> 20);
	result = nif_parse(nif, text, length, error) ?: rank_nodes(nif, error);
	result = result ?: join_links(nif, error) ?: check_reach(nif, error);
	if (!result && nif->end_count)
		result = group_ends(nif, error) ?: check_handles(nif, error);
	if (result)
		nif_free(nif);
	return result;
}

void nif_free(struct nif *nif)
{
	for (int rank = 0; rank < nif->node_count; rank++)
		free(nif->nodes[rank].program);
	free(nif->nodes);
	free(nif->ends);
	free(nif->ends_by_rank);
	*nif = (struct nif){};
}

void nif_wires(const struct nif *nif, int rank, struct nicam_wire *wires)
{
	const struct nif_node *node = &nif->nodes[rank];

	for (int i = 0; i < node->end_count; i++) {
		int index = nif->ends_by_rank[node->first_end + i];
		const struct nif_end *there = &nif->ends[index ^ 1];

		wires[i] = (struct nicam_wire){ .handle = nif->ends[index].handle,
						.node_there = there->node,
						.rank_there = there->rank,
						.handle_there = there->handle };
	}
}
