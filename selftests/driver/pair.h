/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The fixture of two ports that know each other. */
#ifndef NICAM_SELFTESTS_PAIR_H
#define NICAM_SELFTESTS_PAIR_H

#include <kselftest_harness.h>

#include "raw_port.h"

#define PEER 1

FIXTURE(pair)
{
	struct raw_port a, b;
};

FIXTURE_SETUP(pair)
{
	port_open(&self->a, AF_INET6);
	port_open(&self->b, AF_INET6);
	port_start(&self->a);
	port_start(&self->b);
	introduce(&self->a, &self->b, PEER, LOOPBACK6);
}

FIXTURE_TEARDOWN(pair)
{
}

#endif
