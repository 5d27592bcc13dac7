// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The user's UDP socket, and the hook through which its frames reach the port. */
#include <linux/file.h>
#include <linux/net.h>
#include <linux/udp.h>
#include <net/sock.h>

#include "compat.h"
#include "port.h"
#include "run.h"
#include "socket.h"
#include "xmit.h"

/* Any value but 0 turns the hook on, and UDP itself gives this one no meaning. */
#define ENCAP_TYPE 0xff

enum {
	HOOK_CONSUMED,
	HOOK_TO_SOCKET
};

/* UDP has checked the checksum and the IPsec policy, and holds the RCU read lock. */
static int hook(struct sock *sk, struct sk_buff *skb)
{
	struct nicam_port *port = rcu_dereference_sk_user_data(sk);

	if (!port)
		return HOOK_TO_SOCKET;
	/*
	 * veth and loopback deliver once our send has ended. A tc action can do
	 * so from inside it, while this CPU's workspace or a queue's lock is held.
	 */
	if (unlikely(nicam_xmit_is_active())) {
		kfree_skb(skb);
		return HOOK_CONSUMED;
	}
	if (nicam_run_receive(port, skb))
		return HOOK_TO_SOCKET;
	consume_skb(skb);
	return HOOK_CONSUMED;
}

static bool is_udp(const struct sock *sk)
{
	return (sk->sk_family == AF_INET || sk->sk_family == AF_INET6) &&
	       sk->sk_type == SOCK_DGRAM && sk->sk_protocol == IPPROTO_UDP;
}

/* Other owners of sk_user_data take one lock or the other, so this takes both. */
static int attach(struct nicam_port *port, struct socket *socket)
{
	struct sock *sk = socket->sk;
	int err = 0;

	lock_sock(sk);
	write_lock_bh(&sk->sk_callback_lock);
	if (!inet_sk(sk)->inet_num) {
		err = -EINVAL;
	} else if (sk->sk_user_data || READ_ONCE(udp_sk(sk)->encap_type)) {
		err = -EBUSY;
	} else {
		port->socket = socket;
		rcu_assign_sk_user_data(sk, port);
		WRITE_ONCE(udp_sk(sk)->encap_rcv, hook);
		WRITE_ONCE(udp_sk(sk)->encap_type, ENCAP_TYPE);
	}
	write_unlock_bh(&sk->sk_callback_lock);
	/* Covers both families, counts a socket once, and is undone when UDP destroys it. */
	if (!err)
		nicam_udp_encap_enable(socket);
	release_sock(sk);
	return err;
}

int nicam_socket_adopt(struct nicam_port *port, int fd)
{
	struct socket *socket;
	int err;

	lockdep_assert_held(&port->mutex);
	socket = sockfd_lookup(fd, &err);
	if (!socket)
		return err == -ENOTSOCK ? -EINVAL : err;

	if (is_udp(socket->sk) && net_eq(sock_net(socket->sk), port->net))
		err = attach(port, socket);
	else
		err = -EINVAL;
	if (err)
		sockfd_put(socket);
	return err;
}

/* The socket is still the user's, who may have given it to another protocol since. */
void nicam_socket_detach(struct nicam_port *port)
{
	struct sock *sk = port->socket->sk;

	lock_sock(sk);
	write_lock_bh(&sk->sk_callback_lock);
	cmpxchg(&udp_sk(sk)->encap_rcv, hook, NULL);
	if (READ_ONCE(udp_sk(sk)->encap_type) == ENCAP_TYPE)
		WRITE_ONCE(udp_sk(sk)->encap_type, 0);
	write_unlock_bh(&sk->sk_callback_lock);
	release_sock(sk);

	/* Our claim outlasts the hook, which must never find the next owner's pointer there. */
	synchronize_net();

	write_lock_bh(&sk->sk_callback_lock);
	if (sk->sk_user_data == port)
		rcu_assign_sk_user_data(sk, NULL);
	write_unlock_bh(&sk->sk_callback_lock);
}

void nicam_socket_put(struct nicam_port *port)
{
	sockfd_put(port->socket);
}
