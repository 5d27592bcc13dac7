/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A port's NIC handlers: their state, and where they run. */
#ifndef NICAM_PORT_NIC_H
#define NICAM_PORT_NIC_H

#include <nicam.h>

#include "firmware/nic.h"

struct nicam_nic {
	const struct nicam_nic_handler *handler;
	void *state;
	int program; /* Its verified form, or -1. */
	bool in_kernel;
};

/* Gives the handler its state, and has it verified if the board can run it. */
int nicam_nic_load(struct nicam_port *port, struct nicam_nic *nic);
void nicam_nic_unload(struct nicam_nic *nic);

/* The port keeps it from now on. If the board will not take it, the library runs it. */
void nicam_nic_install(struct nicam_port *port, u32 index, const struct nicam_nic *nic,
		       u64 counter);

/* Handlers whose counters lie in this memory, which is about to go, raise them no more. */
void nicam_nic_forget_counters(struct nicam_port *port, u64 address, size_t size);

/* Runs it natively on a message that came through a ring. Needs no lock. */
void nicam_nic_run(struct nicam_port *port, u32 index, struct nicam_nic_message *message);

#endif
