/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Processes and channels in the spelling of KRoC's CIF, in which an input takes a pointer. */
#ifndef NICAM_CIF_H
#define NICAM_CIF_H

#include <nicam/transputer.h>

static inline void ChanInInt(Channel *channel, int *value)
{
	ChanIn(channel, value, sizeof(*value));
}

static inline void ChanInChar(Channel *channel, char *value)
{
	ChanIn(channel, value, sizeof(*value));
}

#endif
