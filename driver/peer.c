// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The table of those whom a port serves. */
#include <linux/nospec.h>
#include <linux/slab.h>
#include <net/ipv6.h>

#include "firmware/board.h"
#include "peer.h"
#include "port.h"

static bool path_is_valid(const struct sock *sk, const struct in6_addr *local,
			  const struct in6_addr *remote)
{
	if (ipv6_addr_v4mapped(remote)) {
		__be32 address = remote->s6_addr32[3];

		return !ipv6_only_sock(sk) && (ipv6_addr_v4mapped(local) || ipv6_addr_any(local)) &&
		       address && !ipv4_is_multicast(address) && !ipv4_is_lbcast(address);
	}
	return READ_ONCE(sk->sk_family) == AF_INET6 && !ipv6_addr_v4mapped(local) &&
	       !ipv6_addr_any(remote) && !ipv6_addr_is_multicast(remote);
}

/* The firmware relies on a peer's frames to fit the port's slots. */
static bool request_is_valid(const struct nicam_port *port, const struct nicam_ioc_peer *request)
{
	return request->index < port->peer_count && request->index_there < NICAM_PEERS_MAX &&
	       nicam_frame_size_is_valid(request->frame_size, port->state->frame_size) &&
	       request->remote.port && !request->reserved && !request->remote.reserved &&
	       !request->local.reserved;
}

static int publish(struct nicam_port *port, u32 index, struct nicam_driver_peer *peer)
{
	struct nicam_driver_peer **entry =
		&port->peers[array_index_nospec(index, port->peer_count)];

	lockdep_assert_held(&port->mutex);
	if (*entry)
		return -EEXIST;
	/* Pairs with nicam_peer_find(). */
	smp_store_release(entry, peer);
	return 0;
}

int nicam_peer_add(struct nicam_port *port, const struct nicam_ioc_peer *request)
{
	struct nicam_driver_peer *peer;
	struct in6_addr local, remote;
	int err;

	memcpy(&local, request->local.ip, sizeof(local));
	memcpy(&remote, request->remote.ip, sizeof(remote));
	if (!request_is_valid(port, request) || !path_is_valid(port->socket->sk, &local, &remote))
		return -EINVAL;

	err = nicam_charge_add(&port->charge, sizeof(*peer));
	if (err)
		return err;
	peer = kzalloc(sizeof(*peer), GFP_KERNEL_ACCOUNT);
	if (!peer) {
		err = -ENOMEM;
		goto err_charge;
	}
	peer->local = local;
	peer->remote = remote;
	peer->unsegmented = true;
	nicam_peer_init(&peer->rx, request->key, request->index_there, request->frame_size,
			&request->remote);
	nicam_tx_peer_init(&peer->tx, &peer->rx, request->index);
	peer->rx.live = 1;

	mutex_lock(&port->mutex);
	err = publish(port, request->index, peer);
	mutex_unlock(&port->mutex);
	if (!err)
		return 0;
	kfree(peer);
err_charge:
	nicam_charge_drop(&port->charge, sizeof(*peer));
	return err;
}

struct nicam_driver_peer *nicam_peer_find(struct nicam_port *port, u32 index)
{
	if (index >= port->peer_count)
		return NULL;
	/* Pairs with publish(). */
	return smp_load_acquire(&port->peers[array_index_nospec(index, port->peer_count)]);
}

void nicam_peer_free_all(struct nicam_port *port)
{
	for (u32 index = 0; index < port->peer_count; index++)
		kfree(port->peers[index]);
}

struct nicam_peer *nicam_board_peer(struct nicam_port *port, struct nicam_rx *rx, u32 index)
{
	struct nicam_driver_peer *peer = nicam_peer_find(port, index);

	return peer ? &peer->rx : NULL;
}
