/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * System messages carry operations on memory that only the target's library can
 * reach. They are packed like any frame, inside one operation that goes to a
 * ring. The library there runs the firmware on them, and sends the results back
 * in order on the reply lane. All under the port's lock.
 */
#ifndef NICAM_SYSTEM_MESSAGE_H
#define NICAM_SYSTEM_MESSAGE_H

#include "port.h"

/* Needs no lock. */
static inline bool nicam_system_is_needed(struct nicam_port *port, int neighbour,
					  const struct nicam_transfer *transfer)
{
	if (!nicam_transfer_is_rma(transfer))
		return false;
	if (neighbour == NICAM_REMOTE)
		return transfer->address & NICAM_ADDRESS_HOSTED;
	if (nicam_segment_of(transfer->address) < NICAM_SHARED_SEGMENTS)
		return (u32)neighbour >= port->node.count;
	return (u32)neighbour != port->node.index && !nicam_cross_takes(port, neighbour, transfer);
}

/* A slot's steps. Closing sends it to a neighbour; for another node, the caller posts it. */
void nicam_system_open(struct nicam_port *port, struct nicam_slot *slot);
void nicam_system_close(struct nicam_port *port, struct nicam_slot *slot);
void nicam_system_returned(struct nicam_port *port, struct nicam_slot *slot, int status);
void nicam_system_answer(struct nicam_port *port, const struct nicam_record *record);

/* Tries full rings again, tests that peers are alive, and fails what was sent to lost ones. */
void nicam_system_tend(struct nicam_port *port, u64 now);

/* At the target. */
void nicam_system_serve(struct nicam_port *port, const struct nicam_record *record);

#endif
