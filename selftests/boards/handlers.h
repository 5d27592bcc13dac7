/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The suite's NIC handlers. */
#ifndef NICAM_SUITE_HANDLERS_H
#define NICAM_SUITE_HANDLERS_H

#include <stdint.h>

#define LEDGER_SOURCES 64

enum ledger_op {
	LEDGER_ANSWER,
	LEDGER_PASS_UP
};

struct ledger_request {
	uint64_t op;
	uint64_t number; /* Each source counts its messages from 0. */
};

/* Updated without atomics. The reply is the total before this message. */
struct ledger {
	uint64_t total;
	uint64_t out_of_order;
	uint64_t from[LEDGER_SOURCES];
};

/* mirror replies with the data, and as many bytes more as the word in its state says. */
extern const struct nicam_nic_handler ledger, mirror, reckless;

#endif
