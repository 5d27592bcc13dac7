/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The NICAM_* environment variables. */
#ifndef NICAM_SETTINGS_H
#define NICAM_SETTINGS_H

#include <nicam_board.h>

struct nicam_board;
struct nicam_port;

struct nicam_settings {
	const struct nicam_board *board; /* NULL for auto. */
	char interfaces[256]; /* Names between commas; empty for all. */
	u16 first_port, last_port; /* 0 for any. */
	u64 timeout; /* Nanoseconds. */
};

int nicam_settings_read(struct nicam_port *port);
bool nicam_settings_allow(const struct nicam_settings *settings, const char *interface);

#endif
