// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a port can tell about itself and its peers. */
#include "core.h"

const char *nicam_version(void)
{
	return NICAM_VERSION;
}

int nicam_rank(const struct nicam_port *port)
{
	return (int)port->rank;
}

int nicam_size(const struct nicam_port *port)
{
	return (int)port->size;
}

int nicam_peers(const struct nicam_port *port)
{
	return (int)nicam_acquire(&port->peer_count);
}

int nicam_nodes(const struct nicam_port *port)
{
	return (int)port->nodes;
}

int nicam_node_of(const struct nicam_port *port, int rank)
{
	if ((u32)rank < port->size)
		return (int)port->entries[rank].node;
	return nicam_report(port, -EINVAL, "there is no rank %d; the highest is %u", rank,
			    port->size - 1);
}

const char *nicam_board(const struct nicam_port *port)
{
	return port->board->name;
}

const char *nicam_board_name(int index)
{
	return nicam_board_at(index) ? nicam_board_at(index)->name : NULL;
}

const char *nicam_stat(const struct nicam_port *port, int index, uint64_t *value)
{
#define NAME(name) #name,
	static const char *const names[] = { NICAM_STATS(NAME) };
#undef NAME

	if (index < 0)
		return NULL;
	if ((size_t)index >= ARRAY_SIZE(names))
		return port->board->stat ?
			       port->board->stat(port, index - ARRAY_SIZE(names), value) :
			       NULL;
	*value = nicam_load((const u64 *)&port->mapped->stats + index);
	return names[index];
}
