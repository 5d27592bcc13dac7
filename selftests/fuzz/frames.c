// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Any frames from a peer that has the key, for a rank that behaves. */
#include "target.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static target_step *const steps[] = {
		target_receive, target_receive, target_receive,	  target_receive,
		target_send,	target_wait,	target_read_ring, target_enter,
	};

	target_play(data, size, steps, sizeof(steps) / sizeof(*steps));
	return 0;
}
