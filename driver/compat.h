/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What differs between the kernels from 6.1 on. */
#ifndef NICAM_COMPAT_H
#define NICAM_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/version.h>
#include <net/udp_tunnel.h>

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 3
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}
#endif

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 13
/* A macro, since some stable releases have a function of this name. */
#define hrtimer_setup nicam_hrtimer_setup
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* The argument's type changed in the middle of several stable series. */
static inline void nicam_udp_encap_enable(struct socket *socket)
{
	const bool takes_sk = __same_type(&udp_tunnel_encap_enable, void (*)(struct sock *));

	udp_tunnel_encap_enable(takes_sk ? (void *)socket->sk : (void *)socket);
}

#endif
