/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_TOOLS_NEED_H
#define NICAM_TOOLS_NEED_H

#include <stdlib.h>

/* Takes the result of a nicam call. If that is an error, the library has explained it already. */
static inline int need(int result)
{
	if (result < 0)
		exit(EXIT_FAILURE);
	return result;
}

#endif
