// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The program's own memory as a segment. */
#include <sys/mman.h>

#include "core.h"

/* Before Linux 5.14 this advice is unknown, even for no bytes, and we cannot tell. */
static bool page_is_writable(char *page)
{
	return !madvise(page, 1, MADV_POPULATE_WRITE) || madvise(page, 0, MADV_POPULATE_WRITE);
}

/* To try every page would take all the memory of an array that is mostly unused. */
static bool is_writable(char *base, size_t size)
{
	size_t page = getpagesize(), before = (uintptr_t)base % page;
	char *first = base - before;

	return size < nicam_address(1, 0) / 2 && !msync(first, before + size, MS_ASYNC) &&
	       page_is_writable(first) &&
	       page_is_writable(first + (before + size - 1) / page * page);
}

int nicam_register(struct nicam_port *port, void *base, size_t size, struct nicam_mem *mem)
{
	const struct nicam_segment *segment;
	int id = nicam_check_buffer(port, base, size);

	*mem = (struct nicam_mem){ .address = NICAM_NOWHERE };
	if (id)
		return id;
	if (!size) {
		*mem = (struct nicam_mem){ base, 0, nicam_address(NICAM_EXCHANGE_SEGMENT, 0) };
		return 0;
	}
	if (!is_writable(base, size))
		return nicam_report(port, -EFAULT,
				    "the %zu bytes at %p are not all writable memory", size, base);
	id = nicam_segment_register(port, base, size);
	if (id < 0)
		return id;
	segment = &port->segments[id];
	if (segment->hosted || port->node.count > 1)
		nicam_mail_listen(nicam_core_of(port));
	*mem = (struct nicam_mem){ base, size, nicam_address(id, segment->start) };
	if (segment->hosted)
		mem->address |= NICAM_ADDRESS_HOSTED;
	return 0;
}

static bool is_registered(const struct nicam_port *port, const struct nicam_mem *mem)
{
	u32 id = nicam_segment_of(mem->address);

	if (!mem->size)
		return id == NICAM_EXCHANGE_SEGMENT;
	return id >= NICAM_SHARED_SEGMENTS && id < NICAM_SEGMENTS &&
	       port->segments[id].base == mem->base && port->segments[id].size == mem->size;
}

int nicam_unregister(struct nicam_port *port, struct nicam_mem *mem)
{
	if (!is_registered(port, mem))
		return nicam_report(port, -EINVAL, "that memory is not registered");
	nicam_lock(port);
	nicam_whens_cancel(nicam_core_of(port), mem->base, mem->size);
	nicam_leave(nicam_core_of(port));
	nicam_nic_forget_counters(port, mem->address, mem->size);
	nicam_segment_drop(port, nicam_segment_of(mem->address));
	*mem = (struct nicam_mem){ .address = NICAM_NOWHERE };
	return 0;
}

int nicam_read_neighbour(struct nicam_port *port, int rank, const struct nicam_piece *pieces,
			 int count)
{
	int error = nicam_check_rank(port, rank), neighbour;

	if (error)
		return error;
	if ((u32)count > NICAM_PIECES_MAX || (count && !pieces))
		return nicam_report(port, -EINVAL, "nicam_read_neighbour() takes 0 to %d pieces",
				    NICAM_PIECES_MAX);
	neighbour = nicam_acquire(&port->entries[rank].neighbour);
	if (neighbour == NICAM_REMOTE || !nicam_cross_is_allowed(port, neighbour))
		return -EOPNOTSUPP;
	return !count || nicam_cross_read(port, neighbour, pieces, count) ? 0 : -EOPNOTSUPP;
}
