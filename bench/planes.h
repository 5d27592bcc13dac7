/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What both sides of the rows of planes share. BYTES is the side of a square of doubles. */
#ifndef NICAM_BENCH_PLANES_H
#define NICAM_BENCH_PLANES_H

#include "peer.h"

static inline uint16_t random_below(size_t side)
{
	return (peer_next_key() >> 32) * side >> 32;
}

#endif
