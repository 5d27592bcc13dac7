// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "dot.h"
#include "route.h"

/* Graphviz expands backslashes and HTML's entities, even in a quoted label. */
static void print_text(const char *text, FILE *out)
{
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			fputc('\\', out);
		fputc(*text, out);
		if (*text == '&')
			fputs("amp;", out);
	}
}

static void begin_network(const struct nif *nif, const char *name, const char *title, FILE *out)
{
	fprintf(out, "\tsubgraph cluster_%s {\n\t\tlabel=\"%s\";\n", name, title);
	for (const struct nif_node *node = nif->nodes; node < nif->nodes + nif->node_count;
	     node++) {
		fprintf(out, "\t\t%s%d [label=\"%d\\n", name, node->number, node->number);
		print_text(node->program, out);
		fputs("\"];\n", out);
	}
}

static void print_edge(const char *name, int tail, int tail_label, int head, int head_label,
		       FILE *out)
{
	fprintf(out, "\t\t%s%d -- %s%d [taillabel=%d, headlabel=%d];\n", name, tail, name, head,
		tail_label, head_label);
}

static void print_links(const struct nif *nif, FILE *out)
{
	begin_network(nif, "physical", "Links", out);
	for (int rank = 0; rank < nif->node_count; rank++) {
		const struct nif_node *node = &nif->nodes[rank];

		for (int i = 0; i < NIF_LINKS; i++) {
			const struct nif_link *link = &node->links[i];

			if (link->node_there == NIF_HOST)
				fprintf(out, "\t\thost -- physical%d [headlabel=%d];\n",
					node->number, i);
			else if (nif_cable_starts_at(nif, rank, i))
				print_edge("physical", node->number, i, link->node_there,
					   link->link_there, out);
		}
	}
	fputs("\t}\n", out);
}

static void print_channels(const struct nif *nif, FILE *out)
{
	begin_network(nif, "virtual", "Virtual channels", out);
	for (int i = 0; i < nif->end_count; i += 2) {
		const struct nif_end *ends = &nif->ends[i];

		print_edge("virtual", ends[0].node, ends[0].handle, ends[1].node, ends[1].handle,
			   out);
	}
	fputs("\t}\n", out);
}

void nif_print_dot(const struct nif *nif, FILE *out)
{
	fputs("graph nif {\n\tnodesep=0.5;\n\tnode [shape=box];\n\tedge [fontsize=10];\n", out);
	print_links(nif, out);
	print_channels(nif, out);
	fputs("}\n", out);
}
