// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory that peers may read and write: pinned, charged, and mapped into the kernel. */
#include <linux/capability.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "firmware/board.h"
#include "port.h"
#include "segment.h"

/* The list of pages is one kvmalloc(). */
#define PAGES_MAX (INT_MAX / sizeof(struct page *))
/* Pinned or unpinned between chances to reschedule. */
#define PAGES_PER_STEP 4096UL

/* Fixed while it is in a port's table. */
struct nicam_segment {
	void *base;
	u64 size;
	struct page **pages;
	struct mm_struct *mm; /* Whose limit is charged; another process may close the port. */
};

static void uncharge(struct mm_struct *mm, unsigned long count)
{
	atomic64_sub(count, &mm->pinned_vm);
}

static int charge(struct mm_struct *mm, unsigned long count)
{
	u64 total = atomic64_add_return(count, &mm->pinned_vm);

	if (total <= rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT || capable(CAP_IPC_LOCK))
		return 0;
	uncharge(mm, count);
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

static int segment_init(struct nicam_segment *segment, unsigned long address, u64 size)
{
	unsigned long count = size >> PAGE_SHIFT;
	int err;

	err = count > PAGES_MAX ? -ENOMEM : charge(current->mm, count);
	if (err)
		return err;
	segment->pages =
		kvmalloc_array(count, sizeof(*segment->pages), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!segment->pages) {
		err = -ENOMEM;
		goto err_uncharge;
	}
	err = pin(segment->pages, count, address);
	if (err)
		goto err_list;
	segment->base = vmap(segment->pages, count, VM_MAP, PAGE_KERNEL);
	if (!segment->base) {
		err = -ENOMEM;
		goto err_unpin;
	}
	segment->size = size;
	segment->mm = current->mm;
	mmgrab(segment->mm);
	return 0;

err_unpin:
	unpin(segment->pages, count, false);
err_list:
	kvfree(segment->pages);
err_uncharge:
	uncharge(current->mm, count);
	return err;
}

static void segment_free(struct nicam_segment *segment)
{
	unsigned long count = segment->size >> PAGE_SHIFT;

	vunmap(segment->base);
	unpin(segment->pages, count, true);
	kvfree(segment->pages);
	uncharge(segment->mm, count);
	mmdrop(segment->mm);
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
	    !PAGE_ALIGNED(request->address | request->size) ||
	    request->address + request->size < request->address)
		return -EINVAL;

	segment = kzalloc(sizeof(*segment), GFP_KERNEL_ACCOUNT);
	if (!segment)
		return -ENOMEM;
	/* Outside the mutex: gigabytes take seconds, and peers must not wait for them. */
	err = segment_init(segment, request->address, request->size);
	if (err) {
		kfree(segment);
		return err;
	}

	mutex_lock(&port->mutex);
	err = publish(port, request->id, segment);
	mutex_unlock(&port->mutex);
	if (err)
		segment_free(segment);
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

	synchronize_rcu();
	segment_free(segment);
	return 0;
}

void nicam_segment_free_all(struct nicam_port *port)
{
	for (u32 id = 0; id < NICAM_SEGMENTS; id++) {
		struct nicam_segment *segment = rcu_dereference_protected(port->segments[id], true);

		if (segment)
			segment_free(segment);
	}
}

/* Both numbers come from the wire. The result lasts until the run leaves its RCU section. */
static void *resolve(struct nicam_port *port, u64 address, u32 length)
{
	u64 offset = address & (BIT_ULL(NICAM_SEGMENT_SHIFT) - 1);
	u32 id = address >> NICAM_SEGMENT_SHIFT;
	struct nicam_segment __rcu **entry;
	struct nicam_segment *segment;

	if (id >= NICAM_SEGMENTS)
		return NULL;
	entry = entry_of(port, id);
	segment = rcu_dereference(*entry);
	if (!segment || offset + length > segment->size)
		return NULL;
	return segment->base +
	       (offset & array_index_mask_nospec(offset + length, segment->size + 1));
}

void *nicam_board_object(struct nicam_port *port, struct nicam_rx *rx, u64 address, u32 size)
{
	return resolve(port, address, size);
}

bool nicam_board_write(struct nicam_port *port, struct nicam_rx *rx, u64 address, const void *from,
		       u32 length)
{
	void *to = resolve(port, address, length);

	if (!to)
		return false;
	memcpy(to, from, length);
	return true;
}

bool nicam_board_read(struct nicam_port *port, struct nicam_rx *rx, u64 address, void *to,
		      u32 length)
{
	const void *from = resolve(port, address, length);

	if (!from)
		return false;
	memcpy(to, from, length);
	return true;
}
