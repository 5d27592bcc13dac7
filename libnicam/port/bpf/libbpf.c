// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <dlfcn.h>
#include <pthread.h>

#include "libbpf.h"

static struct nicam_libbpf calls;
static bool complete;

static void load(void)
{
	void *library = dlopen("libbpf.so.1", RTLD_NOW | RTLD_LOCAL);

	if (!library)
		return;
	complete = true;
#define RESOLVE(name)                       \
	calls.name = dlsym(library, #name); \
	complete = complete && calls.name;
	NICAM_LIBBPF_CALLS(RESOLVE)
#undef RESOLVE
}

const struct nicam_libbpf *nicam_libbpf(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return complete ? &calls : NULL;
}
