// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A port's life, and the memory that it shares with its rank. */
#include <linux/mm.h>
#include <linux/poll.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <net/net_namespace.h>

#include "compat.h"
#include "firmware/board.h"
#include "handler.h"
#include "peer.h"
#include "poller.h"
#include "port.h"
#include "segment.h"
#include "socket.h"
#include "trace.h"

static atomic64_t last_id;

struct nicam_port *nicam_port_create(struct net *net)
{
	struct nicam_port *port = kvzalloc(sizeof(*port), GFP_KERNEL_ACCOUNT);
	int err;

	if (!port)
		return ERR_PTR(-ENOMEM);
	err = nicam_charge_open(&port->charge, sizeof(*port));
	if (err) {
		kvfree(port);
		return ERR_PTR(err);
	}
	port->net = get_net(net);
	port->id = atomic64_inc_return(&last_id);
	spin_lock_init(&port->answers.lock);
	init_waitqueue_head(&port->sleepers);
	mutex_init(&port->mutex);
	return port;
}

static bool start_is_valid(const struct nicam_ioc_start *request)
{
	return request->peers && request->peers <= NICAM_PEERS_MAX &&
	       nicam_frame_size_is_valid(request->frame_size, NICAM_FRAME_MAX) && request->slots &&
	       request->slots <= NICAM_SLOTS_MAX &&
	       request->slots * request->frame_size <= NICAM_SLOT_BYTES_MAX && request->timeout_ms;
}

static size_t user_size(const struct nicam_port *port, const struct nicam_ioc_start *request)
{
	return PAGE_ALIGN(struct_size(port->user, slots, request->slots * request->frame_size));
}

/* All that a started port can hold, but for its peers and segments. */
static size_t start_cost(const struct nicam_port *port, const struct nicam_ioc_start *request)
{
	return user_size(port, request) + sizeof(*port->state) +
	       request->peers * sizeof(*port->peers) +
	       request->slots * sizeof(struct nicam_tx_frame) + NICAM_BATCH_BYTES;
}

static int alloc_memory(struct nicam_port *port, const struct nicam_ioc_start *request)
{
	port->user_size = user_size(port, request);
	/* vmalloc_user() would not charge the caller's cgroup. */
	port->user = __vmalloc(port->user_size, GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	if (!port->user)
		return -ENOMEM;

	port->state = kvzalloc(sizeof(*port->state), GFP_KERNEL_ACCOUNT);
	if (!port->state)
		goto err_user;
	port->state->key = request->key;
	port->state->frame_size = request->frame_size;

	port->peers = kvcalloc(request->peers, sizeof(*port->peers), GFP_KERNEL_ACCOUNT);
	if (!port->peers)
		goto err_state;
	port->peer_count = request->peers;
	return 0;

err_state:
	kvfree(port->state);
err_user:
	vfree(port->user);
	return -ENOMEM;
}

static void free_memory(struct nicam_port *port)
{
	kvfree(port->peers);
	kvfree(port->state);
	vfree(port->user);
}

int nicam_port_start(struct nicam_port *port, const struct nicam_ioc_start *request)
{
	int err;

	if (!start_is_valid(request))
		return -EINVAL;

	mutex_lock(&port->mutex);
	err = port->started ? -EBUSY : nicam_charge_add(&port->charge, start_cost(port, request));
	if (err)
		goto err_unlock;
	err = alloc_memory(port, request);
	if (err)
		goto err_charge;
	err = nicam_queue_init(port, request);
	if (err)
		goto err_memory;
	err = nicam_poller_join(port);
	if (err)
		goto err_queue;
	/* Last, because frames arrive from here on. */
	err = nicam_socket_adopt(port, request->socket);
	if (err)
		goto err_poller;

	port->mm = current->mm;
	mmgrab(port->mm);
	/* Pairs with nicam_port_is_started(). */
	smp_store_release(&port->started, true);
	mutex_unlock(&port->mutex);
	return 0;

err_poller:
	nicam_poller_leave(port);
err_queue:
	nicam_queue_destroy(port);
err_memory:
	free_memory(port);
err_charge:
	nicam_charge_drop(&port->charge, start_cost(port, request));
err_unlock:
	mutex_unlock(&port->mutex);
	return err;
}

int nicam_port_map(struct nicam_port *port, struct vm_area_struct *vma)
{
	size_t size = vma->vm_end - vma->vm_start;

	if (vma->vm_pgoff || size > port->user_size || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;

	vm_flags_set(vma, VM_DONTEXPAND);
	for (size_t offset = 0; offset < size; offset += PAGE_SIZE) {
		struct page *page = vmalloc_to_page((void *)port->user + offset);
		int err = vm_insert_page(vma, vma->vm_start + offset, page);

		if (err)
			return err;
	}
	return 0;
}

void nicam_port_wake(struct nicam_port *port)
{
	trace_nicam_wake(port->id);
	/* A rank that sees the flag also sees what it was woken for. */
	smp_store_release(&port->user->woken, 1);
	wake_up_interruptible_poll(&port->sleepers, EPOLLIN | EPOLLRDNORM);
}

/*
 * Four things reach a port. System calls and mappings hold the file, so they
 * are gone already. The polling thread holds its list's mutex, which leaving
 * takes. The receive hook finds the port under RCU, and detaching waits for it.
 * After that only the timer can start the timer, and cancelling waits for that.
 * Frames still on their way out are copies, which refer to the socket and to
 * nothing of this module's.
 */
void nicam_port_destroy(struct nicam_port *port)
{
	if (port->started) {
		nicam_poller_leave(port);
		nicam_socket_detach(port);
		nicam_queue_destroy(port);
		nicam_answers_discard(port);
		nicam_handler_free_all(port);
		nicam_segment_free_all(port);
		nicam_peer_free_all(port);
		nicam_socket_put(port);
		mmdrop(port->mm);
		free_memory(port);
	}
	nicam_charge_close(&port->charge);
	mutex_destroy(&port->mutex);
	put_net(port->net);
	kvfree(port);
}

struct nicam_state *nicam_board_state(struct nicam_port *port, struct nicam_rx *rx)
{
	return port->state;
}

struct nicam_mapped *nicam_board_mapped(struct nicam_port *port, struct nicam_rx *rx)
{
	return &port->user->mapped;
}

void nicam_board_copy_in(void *area, u32 size, u32 offset, const void *from, u32 length)
{
	if (!WARN_ON_ONCE((u64)offset + length > size))
		memcpy(area + offset, from, length);
}

void nicam_board_copy_out(void *area, u32 size, u32 offset, void *to, u32 length)
{
	if (!WARN_ON_ONCE((u64)offset + length > size))
		memcpy(to, area + offset, length);
}
