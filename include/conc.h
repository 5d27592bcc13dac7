/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Processes and channels with Logical Systems C's names, in which an input returns its value. */
#ifndef NICAM_CONC_H
#define NICAM_CONC_H

#include <nicam/transputer.h>

static inline int ChanInInt(Channel *channel)
{
	int value;

	ChanIn(channel, &value, sizeof(value));
	return value;
}

static inline char ChanInChar(Channel *channel)
{
	char value;

	ChanIn(channel, &value, sizeof(value));
	return value;
}

#endif
