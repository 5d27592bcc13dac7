/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NIF_SCAN_H
#define NIF_SCAN_H

#include "nif.h"

/* A token is one of these, or one of the characters , ; [ ] */
enum {
	NIF_END,
	NIF_WORD,
	NIF_QUOTED,
};

struct nif_token {
	int kind;
	const char *text; /* without its quotes, and free of control characters */
	int length;
	struct nif_place place;
};

struct nif_scanner {
	const char *next, *end;
	struct nif_place place;
};

/* Takes the next token, past any space and comments. */
int nif_scan(struct nif_scanner *scanner, struct nif_token *token, struct nif_error *error);

#endif
