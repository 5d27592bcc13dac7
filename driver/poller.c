// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The polling thread of a network namespace, which takes its ports' commands unasked. */
#include <linux/kthread.h>
#include <linux/moduleparam.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <net/net_namespace.h>

#include "poller.h"
#include "port.h"

static unsigned int poll_us;
module_param(poll_us, uint, 0644);
MODULE_PARM_DESC(poll_us, "Microseconds that a polling thread spins when idle (default 0: none)");

/* It exists while it has ports, and they hold the namespace. */
struct nicam_poller {
	struct list_head link;
	struct net *net;
	struct task_struct *thread;
	wait_queue_head_t sleep;
	bool rung;

	struct mutex mutex; /* With pollers_mutex to change the list; either one to read it. */
	struct list_head ports;
};

static DEFINE_MUTEX(pollers_mutex);
static LIST_HEAD(pollers);

bool nicam_poller_is_offered(void)
{
	return READ_ONCE(poll_us);
}

/* Each port gets one share, so a busy one cannot starve the others. True if any had commands. */
static bool make_pass(struct nicam_poller *poller, bool last)
{
	struct nicam_port *port;
	bool busy = false;

	mutex_lock(&poller->mutex);
	list_for_each_entry(port, &poller->ports, poller_link) {
		if (READ_ONCE(port->user->need_wakeup) != last)
			WRITE_ONCE(port->user->need_wakeup, last);
		/* The rank stores its tail, then looks at the flag. */
		if (last)
			smp_mb(); /* So one sees the other's store. */
		if (nicam_queue_poll(port)) {
			busy = true;
			cond_resched();
		}
	}
	mutex_unlock(&poller->mutex);
	return busy;
}

static void spin_while_busy(struct nicam_poller *poller)
{
	u64 busy_at = ktime_get_ns();

	while (!kthread_should_stop() &&
	       ktime_get_ns() - busy_at < (u64)READ_ONCE(poll_us) * NSEC_PER_USEC) {
		if (make_pass(poller, false))
			busy_at = ktime_get_ns();
		cpu_relax();
		cond_resched();
	}
}

/* A doorbell takes its own commands, so a wake-up that comes too late loses nothing. */
static int run_thread(void *argument)
{
	struct nicam_poller *poller = argument;

	while (!kthread_should_stop()) {
		WRITE_ONCE(poller->rung, false);
		if (!make_pass(poller, true))
			wait_event_idle(poller->sleep,
					READ_ONCE(poller->rung) || kthread_should_stop());
		spin_while_busy(poller);
	}
	return 0;
}

static struct nicam_poller *find_or_make(struct net *net)
{
	struct nicam_poller *poller;
	struct task_struct *thread;

	lockdep_assert_held(&pollers_mutex);
	list_for_each_entry(poller, &pollers, link) {
		if (net_eq(poller->net, net))
			return poller;
	}
	poller = kzalloc(sizeof(*poller), GFP_KERNEL_ACCOUNT);
	if (!poller)
		return ERR_PTR(-ENOMEM);
	poller->net = net;
	init_waitqueue_head(&poller->sleep);
	mutex_init(&poller->mutex);
	INIT_LIST_HEAD(&poller->ports);
	thread = kthread_run(run_thread, poller, "nicam/%x", net->ns.inum);
	if (IS_ERR(thread)) {
		kfree(poller);
		return ERR_CAST(thread);
	}
	poller->thread = thread;
	list_add(&poller->link, &pollers);
	return poller;
}

int nicam_poller_join(struct nicam_port *port)
{
	struct nicam_poller *poller;

	if (!nicam_poller_is_offered())
		return 0;
	mutex_lock(&pollers_mutex);
	poller = find_or_make(port->net);
	if (!IS_ERR(poller)) {
		port->poller = poller;
		mutex_lock(&poller->mutex);
		list_add_tail(&port->poller_link, &poller->ports);
		mutex_unlock(&poller->mutex);
	}
	mutex_unlock(&pollers_mutex);
	return PTR_ERR_OR_ZERO(poller);
}

void nicam_poller_wake(struct nicam_port *port)
{
	if (!port->poller || !nicam_poller_is_offered())
		return;
	WRITE_ONCE(port->poller->rung, true);
	wake_up(&port->poller->sleep);
}

void nicam_poller_leave(struct nicam_port *port)
{
	struct nicam_poller *poller = port->poller;

	if (!poller)
		return;
	port->poller = NULL;
	mutex_lock(&pollers_mutex);
	mutex_lock(&poller->mutex);
	list_del(&port->poller_link);
	mutex_unlock(&poller->mutex);
	if (list_empty(&poller->ports)) {
		list_del(&poller->link);
		kthread_stop(poller->thread);
		mutex_destroy(&poller->mutex);
		kfree(poller);
	}
	mutex_unlock(&pollers_mutex);
}
