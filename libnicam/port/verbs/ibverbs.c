// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <pthread.h>

#include "../optional.h"
#include "ibverbs.h"

struct nicam_ibverbs nicam_ib;
static bool complete;

static void load(void)
{
	static const char *const names[] = { NICAM_IBVERBS_CALLS(NICAM_OPTIONAL_NAME) NULL };

	complete = nicam_optional_load("libibverbs.so.1", names, &nicam_ib);
}

bool nicam_ibverbs_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return complete;
}
