// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Network information files. One that is accepted must agree with itself, and be printable. */
#include <errno.h>
#include <stdlib.h>

#include "input.h"
#include "tools/nif/dot.h"
#include "tools/nif/route.h"
#include "tools/nif/script.h"

static void check_links(const struct nif *nif, int rank)
{
	for (int index = 0; index < NIF_LINKS; index++) {
		const struct nif_link *link = &nif->nodes[rank].links[index], *back;

		if (link->node_there == NIF_NONE || link->node_there == NIF_HOST) {
			sim_check(link->rank_there == NIF_NONE);
			continue;
		}
		sim_check(nif->nodes[link->rank_there].number == link->node_there);
		back = &nif->nodes[link->rank_there].links[link->link_there];
		sim_check(back != link && back->rank_there == rank && back->link_there == index);
	}
}

static void check_wires(const struct nif *nif, int rank)
{
	int count = nif->nodes[rank].end_count;
	struct nicam_wire *wires = sim_allocate(count * sizeof(*wires));

	nif_wires(nif, rank, wires);
	for (int i = 0; i < count; i++) {
		sim_check(wires[i].handle >= NICAM_HANDLE_MIN &&
			  wires[i].handle <= NICAM_HANDLE_MAX);
		sim_check(nif->nodes[wires[i].rank_there].number == wires[i].node_there);
		for (int earlier = 0; earlier < i; earlier++)
			sim_check(wires[earlier].handle != wires[i].handle);
	}
	free(wires);
}

static void print(const struct nif *nif)
{
	struct nif_error error;
	size_t length;
	char *text;
	FILE *out = open_memstream(&text, &length);

	sim_check(out);
	nif_print_dot(nif, out);
	if (!nif_routes_check(nif, &error))
		nif_print_script(nif, out);
	fclose(out);
	sim_check(length && strlen(text) == length);
	free(text);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct nif_error error = {};
	struct nif nif;
	int result = nif_read(&nif, (const char *)data, size, &error);

	if (result) {
		sim_check(result == -EINVAL && error.text[0] && !strchr(error.text, '\n'));
		sim_check((size_t)error.place.line <= size + 1);
		sim_check((size_t)error.place.column <= size + 1);
		return 0;
	}
	for (int rank = 0; rank < nif.node_count; rank++) {
		sim_check(nif.nodes[rank].number > (rank ? nif.nodes[rank - 1].number : 0));
		sim_check(nif.nodes[rank].program[0]);
		check_links(&nif, rank);
		check_wires(&nif, rank);
	}
	print(&nif);
	nif_free(&nif);
	return 0;
}
