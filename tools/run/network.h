/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_NETWORK_H
#define RUN_NETWORK_H

#include <stdbool.h>

#include "tools/nif/nif.h"

/*
 * Reads a network information file, for the rest of the process's life. If @routed, its links
 * must be able to carry all frames. Returns NULL after saying what is wrong.
 */
const struct nif *network_load(const char *path, bool routed);

#endif
