// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The transmit half's surroundings: commands in, completions out, and the timer. */
#include <linux/nospec.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "compat.h"
#include "firmware/receive.h"
#include "peer.h"
#include "port.h"
#include "trace.h"

#define COMMAND_FLAGS                                                                           \
	(NICAM_COMMAND_SEND | NICAM_COMMAND_FETCH | NICAM_COMMAND_HURRY | NICAM_COMMAND_ALONE | \
	 NICAM_FLAG_HINTS)

/*
 * Commands taken in one hold of the lock. On veth and loopback nothing is
 * delivered until softirqs are on again, and this many frames of the usual
 * size fit the default send buffer.
 */
#define COMMANDS_PER_HOLD 128U

u64 nicam_board_now(struct nicam_port *port)
{
	return ktime_get_ns();
}

/* Every hold of the lock that may have given the transmit half work ends here. */
static void run_and_unlock(struct nicam_port *port) __releases(&port->queue.lock)
{
	struct nicam_queue *queue = &port->queue;
	bool completed;

	lockdep_assert_held(&queue->lock);
	nicam_tx_run(&queue->tx, ktime_get_ns());
	/* A timer that is early finds nothing to do, which is cheaper than moving it. */
	if (queue->tx.deadline < queue->timer_due) {
		queue->timer_due = queue->tx.deadline;
		hrtimer_start(&queue->timer, ns_to_ktime(queue->timer_due), HRTIMER_MODE_ABS_SOFT);
	}
	completed = queue->completed;
	queue->completed = false;
	spin_unlock(&queue->lock);

	if (!completed)
		return;
	/* The rank arms, then looks at completion_tail. One of us sees the other's store. */
	smp_mb();
	if (nicam_disarm(&port->user->mapped, NICAM_EVENT_SENT))
		nicam_port_wake(port);
}

void nicam_queue_run(struct nicam_port *port)
{
	lockdep_assert_in_softirq();
	spin_lock(&port->queue.lock);
	run_and_unlock(port);
}

static enum hrtimer_restart timer_expired(struct hrtimer *timer)
{
	struct nicam_port *port = container_of(timer, struct nicam_port, queue.timer);

	spin_lock(&port->queue.lock);
	port->queue.timer_due = NICAM_NEVER;
	run_and_unlock(port);
	return HRTIMER_NORESTART;
}

void nicam_queue_feedback(struct nicam_port *port, u32 index, const struct nicam_header *header,
			  u32 length)
{
	struct nicam_driver_peer *peer = nicam_peer_find(port, index);

	lockdep_assert_in_softirq();
	spin_lock(&port->queue.lock);
	nicam_tx_feedback(&port->queue.tx, &peer->tx, header, length, ktime_get_ns());
	spin_unlock(&port->queue.lock);
}

void nicam_board_complete(struct nicam_port *port, u32 slot, int status, const void *reply,
			  u32 length)
{
	struct nicam_queue *queue = &port->queue;
	u32 entry = queue->completion_tail++ % NICAM_QUEUE_ENTRIES;

	lockdep_assert_held(&queue->lock);
	trace_nicam_complete(port->id, slot, status, length);
	/* A reply is no longer than its peer's frames, and those fit a slot. */
	if (length)
		memcpy(queue->tx.slots + slot * queue->tx.slot_size, reply, length);
	port->user->completions[entry] = (struct nicam_completion){
		.slot = slot,
		.length = length,
		.status = status,
	};
	/* Pairs with the rank's acquiring load. */
	smp_store_release(&port->user->completion_tail, queue->completion_tail);
	queue->completed = true;
}

static int post(struct nicam_port *port, const struct nicam_command *mapped)
{
	struct nicam_command command = {
		.peer = READ_ONCE(mapped->peer),
		.slot = READ_ONCE(mapped->slot),
		.length = READ_ONCE(mapped->length),
		.lane = READ_ONCE(mapped->lane),
		.flags = READ_ONCE(mapped->flags),
	};
	struct nicam_driver_peer *peer = nicam_peer_find(port, command.peer);
	struct nicam_tx *tx = &port->queue.tx;

	if (!peer || command.lane >= NICAM_LANES || (command.flags & ~COMMAND_FLAGS) ||
	    ((command.flags & NICAM_COMMAND_SEND) && command.slot >= tx->slot_count))
		return -EINVAL;
	/* The firmware checks these too, but knows nothing of speculation. */
	command.lane = array_index_nospec(command.lane, NICAM_LANES);
	command.slot = array_index_nospec(command.slot, tx->slot_count);
	trace_nicam_command(port->id, &command);
	return nicam_tx_post(tx, &peer->tx, &command);
}

/* Returns true if commands remain. Sets *err if it skips any. */
static bool take_commands(struct nicam_port *port, int *err)
{
	struct nicam_driver_port *user = port->user;
	struct nicam_queue *queue = &port->queue;
	/* Pairs with the rank's releasing store, which follows its commands and slots. */
	u32 tail = smp_load_acquire(&user->command_tail);

	lockdep_assert_held(&queue->lock);
	if (tail - queue->command_head > NICAM_QUEUE_ENTRIES) {
		WRITE_ONCE(queue->command_head, tail);
		*err = -EINVAL;
	}
	for (u32 i = 0; i < COMMANDS_PER_HOLD && queue->command_head != tail; i++) {
		if (post(port, &user->commands[queue->command_head % NICAM_QUEUE_ENTRIES]))
			*err = -EINVAL;
		WRITE_ONCE(queue->command_head, queue->command_head + 1);
	}
	/* The rank may reuse the entries once it sees this. */
	smp_store_release(&user->command_head, queue->command_head);
	return queue->command_head != tail;
}

static bool take_and_run(struct nicam_port *port, int *err)
{
	bool more;

	local_bh_disable();
	spin_lock(&port->queue.lock);
	more = take_commands(port, err);
	run_and_unlock(port);
	local_bh_enable();
	return more;
}

/* One lap covers all that was queued before the call, whatever other threads add meanwhile. */
int nicam_queue_doorbell(struct nicam_port *port)
{
	int err = 0;

	nicam_count(&port->user->mapped, doorbells, 1);
	for (u32 taken = 0; taken < NICAM_QUEUE_ENTRIES; taken += COMMANDS_PER_HOLD) {
		if (!take_and_run(port, &err))
			break;
		cond_resched();
	}
	return err;
}

bool nicam_queue_poll(struct nicam_port *port)
{
	int ignored;

	if (READ_ONCE(port->user->command_tail) == READ_ONCE(port->queue.command_head))
		return false;
	take_and_run(port, &ignored);
	return true;
}

int nicam_queue_init(struct nicam_port *port, const struct nicam_ioc_start *request)
{
	struct nicam_queue *queue = &port->queue;
	struct nicam_tx_frame *frames;

	frames = kvcalloc(request->slots, sizeof(*frames), GFP_KERNEL_ACCOUNT);
	if (!frames)
		return -ENOMEM;
	queue->tx = (struct nicam_tx){
		.ctx = port,
		.mapped = &port->user->mapped,
		.frames = frames,
		.slots = port->user->slots,
		.slot_count = request->slots,
		.slot_size = request->frame_size,
		.timeout = (u64)request->timeout_ms * NSEC_PER_MSEC,
		.deadline = NICAM_NEVER,
	};
	spin_lock_init(&queue->lock);
	hrtimer_setup(&queue->timer, timer_expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	queue->timer_due = NICAM_NEVER;

	queue->command_head = NICAM_QUEUE_START;
	queue->completion_tail = NICAM_QUEUE_START;
	port->user->command_tail = NICAM_QUEUE_START;
	port->user->command_head = NICAM_QUEUE_START;
	port->user->completion_tail = NICAM_QUEUE_START;
	port->user->need_wakeup = 1;
	return 0;
}

/* The caller has shut out doorbells and feedback, either of which would start the timer again. */
void nicam_queue_destroy(struct nicam_port *port)
{
	hrtimer_cancel(&port->queue.timer);
	kvfree(port->queue.tx.frames);
}
