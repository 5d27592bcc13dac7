// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Waiting for the first of several channels, or for a deadline. */
#include <stdlib.h>

#include "channel.h"

#define GUARDS_ON_STACK 16

static int find_ready(struct channel *const *channels, int count, int start)
{
	for (int step = 0; step < count; step++) {
		int index = step < count - start ? start + step : step - (count - start);

		if (channels[index] && nicam_load(&channels[index]->is_offered))
			return index;
	}
	return -1;
}

/* Returns whether a sender waits already. */
static bool enable(struct channel *channel, struct nicam_guard *guard, bool *outside)
{
	bool ready;

	nicam_spin_lock(&channel->lock);
	LIST_INSERT_HEAD(&channel->guards, guard, link);
	ready = channel->is_offered;
	*outside |= channel->is_outside;
	nicam_spin_unlock(&channel->lock);
	return ready;
}

static void disable(struct channel *channel, struct nicam_guard *guard)
{
	nicam_spin_lock(&channel->lock);
	LIST_REMOVE(guard, link);
	nicam_spin_unlock(&channel->lock);
}

static void await_any(struct channel *const *channels, int count, u64 deadline)
{
	struct nicam_guard few[GUARDS_ON_STACK];
	struct nicam_guard *guards =
		count <= GUARDS_ON_STACK ? few : calloc(count, sizeof(*guards));
	struct nicam_alarm alarm = { nicam_self(), 0 };
	struct nicam_timer timer = { &alarm, deadline, 0 };
	bool ready = false, outside = false;
	int enabled;

	if (!guards)
		nicam_fail("no memory for an ALT of %d channels", count);
	for (enabled = 0; enabled < count && !ready; enabled++) {
		guards[enabled].alarm = &alarm;
		ready = channels[enabled] && enable(channels[enabled], &guards[enabled], &outside);
	}
	if (deadline != NICAM_FOREVER)
		nicam_timer_set(&timer);
	/* If another cause has rung, this process is in a queue, and must come out of it. */
	if (!ready || !nicam_alarm_trip(&alarm)) {
		if (outside)
			nicam_block_outside();
		else
			nicam_block(count ? "a sender, in an ALT" : "ever");
	}
	if (deadline != NICAM_FOREVER)
		nicam_timer_cancel(&timer);
	while (enabled--) {
		if (channels[enabled])
			disable(channels[enabled], &guards[enabled]);
	}
	if (guards != few)
		free(guards);
}

int nicam_alt(struct nicam_channel *const *users, int count, int *turn, uint64_t deadline)
{
	struct channel *const *channels = (struct channel *const *)users;
	int start = turn && *turn > 0 && *turn < count ? *turn : 0, index;

	if (count < 0 || (count && !channels))
		nicam_fail("an ALT needs a list of channels, and cannot have %d", count);
	for (bool waited = false; (index = find_ready(channels, count, start)) < 0; waited = true) {
		if (deadline != NICAM_FOREVER &&
		    (deadline == NICAM_SKIP || nicam_now() >= deadline)) {
			if (waited)
				return -1;
			/* A loop that polls must let the sender run. */
			nicam_yield();
		} else {
			await_any(channels, count, deadline);
		}
	}
	if (turn)
		*turn = index + 1;
	return index;
}
