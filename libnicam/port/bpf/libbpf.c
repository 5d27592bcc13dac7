// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "../optional.h"
#include "../system.h"
#include "libbpf.h"

static struct nicam_libbpf calls;
static bool complete;

static void load(void)
{
	static const char *const names[] = { NICAM_LIBBPF_CALLS(NICAM_OPTIONAL_NAME) NULL };

	complete = nicam_optional_load("libbpf.so.1", names, &calls);
}

const struct nicam_libbpf *nicam_libbpf(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return complete ? &calls : NULL;
}

/* libbpf has one printer for the whole process. */
static pthread_mutex_t hush_lock = PTHREAD_MUTEX_INITIALIZER;
static libbpf_print_fn_t users_printer;
static sigset_t users_mask;

void nicam_libbpf_hush(void)
{
	pthread_mutex_lock(&hush_lock);
	users_printer = calls.libbpf_set_print(NULL);
	users_mask = nicam_signals_block();
}

void nicam_libbpf_unhush(void)
{
	nicam_signals_restore(&users_mask);
	calls.libbpf_set_print(users_printer);
	pthread_mutex_unlock(&hush_lock);
}
