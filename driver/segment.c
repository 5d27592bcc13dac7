// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory that peers may read and write: pinned, charged, and mapped into the kernel. */
#include <linux/capability.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "firmware/board.h"
#include "port.h"
#include "run.h"
#include "segment.h"

/* The list of pages is one kvmalloc(). */
#define PAGES_MAX (INT_MAX / sizeof(struct page *))
/* Pinned or unpinned between chances to reschedule. */
#define PAGES_PER_STEP 4096UL

/* Fixed while it is in a port's table. */
struct nicam_segment {
	void *base; /* Where offset 0 would be. */
	u64 start, end; /* The offsets that peers may use. */
	unsigned long count;
	struct page **pages;
};

/* The list of pages, and the page tables of their mapping. */
static size_t cost(unsigned long count)
{
	return sizeof(struct nicam_segment) + count * (sizeof(struct page *) + sizeof(pte_t));
}

static void uncharge(struct nicam_port *port, unsigned long count)
{
	atomic_long_sub(count, &port->pinned_pages);
	atomic64_sub(count, &port->mm->pinned_vm);
	nicam_charge_drop(&port->charge, cost(count));
}

static int charge(struct nicam_port *port, unsigned long count)
{
	int err = count > PAGES_MAX ? -ENOMEM : nicam_charge_add(&port->charge, cost(count));
	u64 total;

	if (err)
		return err;
	atomic_long_add(count, &port->pinned_pages);
	total = atomic64_add_return(count, &port->mm->pinned_vm);
	if (total <= rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT || capable(CAP_IPC_LOCK))
		return 0;
	uncharge(port, count);
	return -ENOMEM;
}

static void unpin(struct page **pages, unsigned long count, bool dirty)
{
	for (unsigned long done = 0; done < count; done += PAGES_PER_STEP) {
		unpin_user_pages_dirty_lock(pages + done, min(count - done, PAGES_PER_STEP), dirty);
		cond_resched();
	}
}

static int pin(struct page **pages, unsigned long count, unsigned long address)
{
	unsigned long done = 0;

	while (done < count) {
		int step = min(count - done, PAGES_PER_STEP);

		step = pin_user_pages_fast(address + done * PAGE_SIZE, step,
					   FOLL_WRITE | FOLL_LONGTERM, pages + done);
		if (step <= 0) {
			unpin(pages, done, false);
			return step ?: -EFAULT;
		}
		done += step;
		cond_resched();
	}
	return 0;
}

static int segment_init(struct nicam_port *port, struct nicam_segment *segment,
			unsigned long address, u64 size)
{
	unsigned long count = PFN_DOWN(address + size - 1) - PFN_DOWN(address) + 1;
	void *mapping;
	int err;

	err = charge(port, count);
	if (err)
		return err;
	segment->pages =
		kvmalloc_array(count, sizeof(*segment->pages), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!segment->pages) {
		err = -ENOMEM;
		goto err_uncharge;
	}
	err = pin(segment->pages, count, address & PAGE_MASK);
	if (err)
		goto err_list;
	mapping = vmap(segment->pages, count, VM_MAP, PAGE_KERNEL);
	if (!mapping) {
		err = -ENOMEM;
		goto err_unpin;
	}
	segment->start = address % NICAM_SEGMENT_ALIGN;
	segment->end = segment->start + size;
	segment->base = mapping + offset_in_page(address) - segment->start;
	segment->count = count;
	return 0;

err_unpin:
	unpin(segment->pages, count, false);
err_list:
	kvfree(segment->pages);
err_uncharge:
	uncharge(port, count);
	return err;
}

static void segment_free(struct nicam_port *port, struct nicam_segment *segment)
{
	vunmap(segment->base - offset_in_page(segment->base));
	unpin(segment->pages, segment->count, true);
	kvfree(segment->pages);
	uncharge(port, segment->count);
	kfree(segment);
}

static struct nicam_segment __rcu **entry_of(struct nicam_port *port, u32 id)
{
	return &port->segments[array_index_nospec(id, NICAM_SEGMENTS)];
}

static int publish(struct nicam_port *port, u32 id, struct nicam_segment *segment)
{
	struct nicam_segment __rcu **entry = entry_of(port, id);

	lockdep_assert_held(&port->mutex);
	if (rcu_access_pointer(*entry))
		return -EEXIST;
	rcu_assign_pointer(*entry, segment);
	return 0;
}

int nicam_segment_add(struct nicam_port *port, const struct nicam_ioc_segment *request)
{
	struct nicam_segment *segment;
	int err;

	if (request->id >= NICAM_SEGMENTS || request->reserved || !request->size ||
	    request->address + request->size < request->address)
		return -EINVAL;
	/* Else a row of children could each leave their limit's worth of pins behind. */
	if (current->mm != port->mm)
		return -EPERM;

	segment = kzalloc(sizeof(*segment), GFP_KERNEL_ACCOUNT);
	if (!segment)
		return -ENOMEM;
	/* Outside the mutex: gigabytes take seconds, and peers must not wait for them. */
	err = segment_init(port, segment, request->address, request->size);
	if (err) {
		kfree(segment);
		return err;
	}

	mutex_lock(&port->mutex);
	err = publish(port, request->id, segment);
	mutex_unlock(&port->mutex);
	if (err)
		segment_free(port, segment);
	return err;
}

int nicam_segment_drop(struct nicam_port *port, u32 id)
{
	struct nicam_segment __rcu **entry;
	struct nicam_segment *segment;

	if (id >= NICAM_SEGMENTS)
		return -EINVAL;
	entry = entry_of(port, id);

	mutex_lock(&port->mutex);
	segment = rcu_replace_pointer(*entry, NULL, lockdep_is_held(&port->mutex));
	mutex_unlock(&port->mutex);
	if (!segment)
		return -ENOENT;

	nicam_run_barrier();
	segment_free(port, segment);
	return 0;
}

void nicam_segment_free_all(struct nicam_port *port)
{
	for (u32 id = 0; id < NICAM_SEGMENTS; id++) {
		struct nicam_segment *segment = rcu_dereference_protected(port->segments[id], true);

		if (segment)
			segment_free(port, segment);
	}
}

/* Both numbers come from the wire. The result lasts until the run ends. */
void *nicam_segment_find(struct nicam_port *port, u64 address, u32 length)
{
	u64 offset = address & (BIT_ULL(NICAM_SEGMENT_SHIFT) - 1);
	u32 id = address >> NICAM_SEGMENT_SHIFT;
	struct nicam_segment __rcu **entry;
	struct nicam_segment *segment;

	if (id >= NICAM_SEGMENTS)
		return NULL;
	entry = entry_of(port, id);
	segment = rcu_dereference(*entry);
	if (!segment || offset < segment->start || offset + length > segment->end)
		return NULL;
	return segment->base +
	       (offset & array_index_mask_nospec(offset + length, segment->end + 1));
}

void *nicam_board_object(struct nicam_port *port, struct nicam_rx *rx, u64 address, u32 size)
{
	return nicam_segment_find(port, address, size);
}

bool nicam_board_read(struct nicam_port *port, struct nicam_rx *rx, u64 address, void *to,
		      u32 length)
{
	const void *from = nicam_segment_find(port, address, length);

	if (!from)
		return false;
	memcpy(to, from, length);
	return true;
}
