/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The three readers of PMI-1's lines. Each includes its source, to start every input afresh. */
#ifndef FUZZ_PMI_H
#define FUZZ_PMI_H

#include "input.h"

/* Longer than any reader's buffer. */
#define FUZZ_TEXT_MAX 4096

/* With more, a socket could fill up while nobody is there to read it. */
#define FUZZ_WRITES_MAX 24

void fuzz_pmi_client(struct input *input);
void fuzz_pmi_relay(struct input *input);
void fuzz_pmi_server(struct input *input);

#endif
