// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Users' NIC handlers. Each is a socket filter that its owner has loaded, the
 * kind of program that any user may attach to a socket. It sees a datagram of
 * the owner's socket, and the owner's maps, and nothing of the driver's.
 */
#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/nospec.h>

#include "firmware/board.h"
#include "handler.h"
#include "port.h"

int nicam_handler_set(struct nicam_port *port, const struct nicam_ioc_handler *request)
{
	struct bpf_prog *program;
	u32 index;

	if (request->index >= NICAM_HANDLER_SLOTS)
		return -EINVAL;
	index = array_index_nospec(request->index, NICAM_HANDLER_SLOTS);
	program = bpf_prog_get_type(request->program, BPF_PROG_TYPE_SOCKET_FILTER);
	if (IS_ERR(program))
		return PTR_ERR(program);
	if (!cmpxchg(&port->handlers[index], NULL, program))
		return 0;
	bpf_prog_put(program);
	return -EEXIST;
}

void nicam_handler_free_all(struct nicam_port *port)
{
	for (u32 index = 0; index < NICAM_HANDLER_SLOTS; index++) {
		if (port->handlers[index])
			bpf_prog_put(port->handlers[index]);
	}
}

void nicam_handler_run(struct nicam_port *port, u32 index, struct sk_buff *skb)
{
	/* Pairs with nicam_handler_set(). */
	struct bpf_prog *program = smp_load_acquire(&port->handlers[index]);

	lockdep_assert_in_softirq();
	if (program)
		bpf_prog_run_save_cb(program, skb);
}

struct nicam_nic_message *nicam_board_nic_message(struct nicam_port *port, struct nicam_rx *rx)
{
	u64 address = (u64)NICAM_EXCHANGE_SEGMENT << NICAM_SEGMENT_SHIFT;

	return nicam_board_object(port, rx, address + smp_processor_id() * NICAM_NIC_EXCHANGE_BYTES,
				  NICAM_NIC_EXCHANGE_BYTES);
}
