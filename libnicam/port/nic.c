// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <sched.h>

#include "hosted.h"

int nicam_nic_load(struct nicam_port *port, struct nicam_nic *nic)
{
	int error;

	nic->program = -1;
	error = port->board->nic_load ? port->board->nic_load(port, nic) : 0;
	if (error || nic->state)
		return error;
	nic->state = nicam_map(-1, 0, nic->handler->state_size);
	if (nic->state)
		return 0;
	return nicam_report(port, -ENOMEM, "no memory for the %zu bytes of NIC handler %s",
			    nic->handler->state_size, nic->handler->name);
}

void nicam_nic_unload(struct nicam_nic *nic)
{
	if (!nic->handler)
		return;
	nicam_unmap(nic->state, nic->handler->state_size);
	nicam_close(nic->program);
}

void nicam_nic_install(struct nicam_port *port, u32 index, const struct nicam_nic *nic, u64 counter)
{
	struct nicam_nic_control *control = &port->mapped->nic[index];
	struct nicam_nic *kept = &port->nics[index];
	/* Not every kernel board reaches registered memory, and none what is hosted. */
	bool reaches_counter =
		counter == NICAM_NOWHERE || counter < nicam_address(NICAM_SHARED_SEGMENTS, 0);

	nicam_lock(port);
	*kept = *nic;
	kept->in_kernel = nic->program >= 0 && reaches_counter &&
			  !port->board->nic_install(port, index, nic->program);
	control->counter = counter;
	nicam_release(&control->runs_here, kept->in_kernel || port->board->in_library);
	nicam_unlock(port);
}

void nicam_nic_forget_counters(struct nicam_port *port, u64 address, size_t size)
{
	for (u32 index = 0; index < NICAM_HANDLER_SLOTS; index++) {
		if (port->nics[index].handler && port->mapped->nic[index].counter - address < size)
			nicam_store(&port->mapped->nic[index].counter, NICAM_NOWHERE);
	}
}

static void run_natively(const struct nicam_nic *nic, struct nicam_nic_message *message)
{
	message->outcome = 1 + !!nic->handler->run(message, nic->state);
}

void nicam_nic_run(struct nicam_port *port, u32 index, struct nicam_nic_message *message)
{
	struct nicam_nic_control *control = &port->mapped->nic[index];

	while (!nicam_nic_claim(control))
		sched_yield();
	run_natively(&port->nics[index], message);
	nicam_nic_raise_counter(port, NULL, control, message);
	nicam_nic_unclaim(control);
}

struct nicam_nic_message *nicam_board_nic_message(struct nicam_port *port, struct nicam_rx *rx)
{
	return &port->hosted->nic_message;
}

void nicam_board_nic_run(struct nicam_port *port, struct nicam_rx *rx)
{
	run_natively(&port->nics[rx->handler], &port->hosted->nic_message);
}
