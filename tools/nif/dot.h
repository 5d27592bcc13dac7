/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NIF_DOT_H
#define NIF_DOT_H

#include <stdio.h>

#include "nif.h"

/* Prints one Graphviz graph, with the links in one box and the channels in another. */
void nif_print_dot(const struct nif *nif, FILE *out);

#endif
