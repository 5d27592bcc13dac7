/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NIF_PARSE_H
#define NIF_PARSE_H

#include "nif.h"

/* Adds the text's nodes and ends to an empty @nif as they are written, without any ranks. */
int nif_parse(struct nif *nif, const char *text, size_t length, struct nif_error *error);

#endif
