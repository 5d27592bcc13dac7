/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Frames from an input. Each field can be anything, and is most cheaply what the port expects. */
#ifndef FUZZ_FORGE_H
#define FUZZ_FORGE_H

#include "target.h"

struct sim_packet *forge_frame(struct nicam_port *port, struct sim_peer *from, struct input *input);
void forge_signal(struct nicam_port *port, struct nicam_signal *signal, struct input *input);

#endif
