/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The port that is fuzzed, on the simulator's board. Its peers exist only as the
 * frames that an input forges, and what it sends them is checked and dropped.
 */
#ifndef FUZZ_TARGET_H
#define FUZZ_TARGET_H

#include "firmware/trigger.h"
#include "input.h"
#include "selftests/sim/board.h"

#define TARGET_NODES 3
#define TARGET_SLOTS 320 /* More than a window. */
#define TARGET_DATA_BYTES (65536 + 4096) /* One window for strided words, and a part of one. */
#define TARGET_SCHEDULE_ID 0x5c4ed01e

static inline struct nicam_schedule *target_schedule(struct nicam_port *port)
{
	return (struct nicam_schedule *)port->segments[SIM_SEGMENT_SCHEDULE].bytes;
}

/* A command for a peer must be taken if it is sound, and only then. */
void target_post(struct nicam_port *port, const struct nicam_command *command);

/* The steps that an input chooses from. */
typedef void target_step(struct nicam_port *port, struct input *input);
target_step target_receive, target_send, target_wait, target_read_ring, target_enter;

/* Makes steps on a fresh port. In the end, each slot must have come back exactly once. */
void target_play(const u8 *data, size_t size, target_step *const *steps, size_t step_count);

#endif
