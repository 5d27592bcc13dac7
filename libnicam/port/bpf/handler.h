/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Loading a NIC handler's BPF form, for the bpf and module boards. */
#ifndef NICAM_BPF_HANDLER_H
#define NICAM_BPF_HANDLER_H

#include "../port.h"

/* Whether this process may load the programs that handlers are. */
bool nicam_bpf_handler_allowed(void);

/* Sets nic->program and nic->state. exchange is the map through which messages pass. */
int nicam_bpf_handler_load(struct nicam_port *port, struct nicam_nic *nic, int type, int exchange);

#endif
