/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The congestion window. It is Reno's, so that a link is shared fairly with TCP. */
#ifndef NICAM_CONGESTION_H
#define NICAM_CONGESTION_H

#include "transmit.h"

#define NICAM_CONGESTION_FIRST 16
#define NICAM_CONGESTION_MIN 2

static inline void nicam_congestion_init(struct nicam_congestion *congestion)
{
	congestion->window = NICAM_CONGESTION_FIRST;
	congestion->threshold = NICAM_WINDOW;
	congestion->cut_serial = NICAM_FIRST_NUMBER;
}

/* A frame has completed, whose last transmission had this serial. */
static inline void nicam_congestion_grow(struct nicam_congestion *congestion, u32 serial)
{
	if (congestion->fixed || nicam_before(serial, congestion->cut_serial))
		return;
	/* Keeps the mark near enough to compare across the wrap. */
	congestion->cut_serial = serial;
	if (!congestion->limited || congestion->window >= NICAM_WINDOW)
		return;
	if (congestion->window < congestion->threshold ||
	    ++congestion->credit >= congestion->window) {
		congestion->window++;
		congestion->credit = 0;
	}
}

/* One cut pays for every loss among the transmissions before next_serial. */
static inline void nicam_congestion_cut(struct nicam_congestion *congestion, u32 lost_serial,
					u32 next_serial)
{
	if (congestion->fixed || nicam_before(lost_serial, congestion->cut_serial))
		return;
	congestion->cut_serial = next_serial;
	congestion->window /= 2;
	if (congestion->window < NICAM_CONGESTION_MIN)
		congestion->window = NICAM_CONGESTION_MIN;
	congestion->threshold = congestion->window;
	congestion->credit = 0;
}

#endif
