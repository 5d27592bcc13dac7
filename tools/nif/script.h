/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NIF_SCRIPT_H
#define NIF_SCRIPT_H

#include <stdio.h>

#include "nif.h"

/* Prints a shell script that sets up any one node. The file has passed nif_routes_check(). */
void nif_print_script(const struct nif *nif, FILE *out);

#endif
