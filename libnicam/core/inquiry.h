/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Answering nicam_info, which may ask from any namespace. Through /proc it finds
 * a memory file whose name describes the port, empties it, and writes a byte to
 * a pipe. The progress thread fills the file with lines, and a zero after them.
 */
#ifndef NICAM_INQUIRY_H
#define NICAM_INQUIRY_H

#include "../port/port.h"

/* The rank, or -1 without a job; the pipe's descriptor. The board follows. */
#define NICAM_INQUIRY_NAME "nicam-inquiry %d %d "

struct nicam_core;

struct nicam_desk {
	int file, pipe[2];
	struct nicam_witness *witnesses; /* Only added to, and published by a release. */
};

int nicam_desk_open(struct nicam_core *core);
void nicam_desk_answer(struct nicam_core *core);
void nicam_desk_close(struct nicam_core *core);

#endif
