/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A network information file: nodes, the links that cable them, and their virtual channels. */
#ifndef NIF_H
#define NIF_H

#include <stddef.h>

#include "libnicam/vchan/wiring.h"

#define NIF_BYTES_MAX (16 << 20)
#define NIF_NODES_MAX 4096
#define NIF_PROGRAM_MAX 4095 /* bytes in a program's name */
#define NIF_LINKS 4

#define NIF_NONE (-1)
#define NIF_HOST 0 /* in place of a node's number */

/* Both count from 1, and columns are characters. Line 0 is the file as a whole. */
struct nif_place {
	int line, column;
};

struct nif_error {
	struct nif_place place;
	char text[256];
};

struct nif_link {
	int node_there; /* NIF_NONE if the field is empty, or NIF_HOST */
	int rank_there; /* NIF_NONE unless the link leads to a node */
	int link_there;
	struct nif_place place;
};

struct nif_node {
	int number;
	char *program;
	struct nif_link links[NIF_LINKS];
	int first_end, end_count; /* its part of ends_by_rank */
	struct nif_place place;
};

/* One end of a channel. The other is ends[index ^ 1]. */
struct nif_end {
	int node, rank, handle;
	struct nif_place place;
};

struct nif {
	struct nif_node *nodes; /* by rising number, so that the index is the rank */
	int node_count;
	struct nif_end *ends; /* in the file's order */
	int *ends_by_rank; /* indices into ends */
	int end_count;
};

/*
 * Reads and checks @text, which needs no closing NUL. Does no I/O. Returns 0, or a negative errno
 * with the first fault in @error and nothing to free.
 */
int nif_read(struct nif *nif, const char *text, size_t length, struct nif_error *error);
void nif_free(struct nif *nif);

/* Fills in one wire for each of the rank's ends. */
void nif_wires(const struct nif *nif, int rank, struct nicam_wire *wires);

#endif
