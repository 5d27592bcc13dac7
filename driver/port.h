/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_DRIVER_PORT_H
#define NICAM_DRIVER_PORT_H

#include <linux/mutex.h>
#include <linux/wait.h>
#include <uapi/nicam_driver.h>

#include "account.h"
#include "answer.h"
#include "queue.h"

struct bpf_prog;
struct nicam_poller;
struct vm_area_struct;

/* One open file. It has no count of references: see nicam_port_destroy(). */
struct nicam_port {
	struct net *net; /* The opener's. */
	u64 id; /* For tracing and fdinfo. */
	struct nicam_charge charge;
	wait_queue_head_t sleepers;
	struct mutex mutex; /* Serialises starting, and changes to peers and segments. */
	bool started;

	/* Fixed once started. */
	struct socket *socket;
	struct mm_struct *mm; /* Whose memory is pinned. Another process may close the port. */
	struct nicam_state *state;
	struct nicam_driver_port *user; /* Mapped, so nothing in it can be trusted. */
	size_t user_size;
	struct nicam_driver_peer **peers; /* An entry is set once. */
	u32 peer_count;
	struct nicam_poller *poller; /* NULL if it has none. */

	struct list_head poller_link; /* Under the poller's mutex. */
	atomic_long_t pinned_pages;
	struct nicam_queue queue;
	struct nicam_answers answers;
	struct nicam_segment __rcu *segments[NICAM_SEGMENTS];
	struct bpf_prog *handlers[NICAM_HANDLER_SLOTS]; /* An entry is set once. */
};

/* Returns an ERR_PTR() on failure. */
struct nicam_port *nicam_port_create(struct net *net);
int nicam_port_start(struct nicam_port *port, const struct nicam_ioc_start *request);
int nicam_port_map(struct nicam_port *port, struct vm_area_struct *vma);
void nicam_port_wake(struct nicam_port *port);
void nicam_port_destroy(struct nicam_port *port);

static inline bool nicam_port_is_started(struct nicam_port *port)
{
	/* Pairs with nicam_port_start(). */
	return smp_load_acquire(&port->started);
}

#endif
