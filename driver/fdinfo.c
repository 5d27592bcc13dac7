// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A port in /proc/PID/fdinfo, which only those who may inspect the process can read. */
#include <linux/seq_file.h>
#include <net/inet_sock.h>

#include "fdinfo.h"
#include "peer.h"
#include "port.h"

static void show(struct seq_file *out, const char *name, u64 value)
{
	seq_printf(out, "nicam-%s:\t%llu\n", name, value);
}

#define SHOW_STAT(name)                                                     \
	{                                                                   \
		show(out, #name, READ_ONCE(port->user->mapped.stats.name)); \
	}

void nicam_fdinfo_show(struct seq_file *out, struct file *file)
{
	struct nicam_port *port = file->private_data;
	u32 peers = 0, segments = 0;

	if (!nicam_port_is_started(port))
		return;
	for (u32 index = 0; index < port->peer_count; index++)
		peers += !!nicam_peer_find(port, index);
	for (u32 id = 0; id < NICAM_SEGMENTS; id++)
		segments += !!rcu_access_pointer(port->segments[id]);

	show(out, "id", port->id);
	show(out, "namespace", port->net->ns.inum);
	show(out, "udp_port", ntohs(READ_ONCE(inet_sk(port->socket->sk)->inet_sport)));
	show(out, "polled", !!port->poller);
	show(out, "peers", peers);
	show(out, "segments", segments);
	show(out, "pinned_bytes", atomic_long_read(&port->pinned_pages) << PAGE_SHIFT);
	show(out, "kernel_bytes", READ_ONCE(port->charge.bytes));
	NICAM_STATS(SHOW_STAT)
}
